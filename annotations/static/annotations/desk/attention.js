// How long someone has been looking at what is on screen.

// Sooner than this, a press is the second half of a double tap: nobody has read anything yet.
export const GLANCE_MS = 300;
// A longer gap with no sign of life counts only this much.
const IDLE_MS = 60000;

export class Attention {
  #active = 0;
  #lastSign = performance.now();
  #paintedAt = Infinity;
  #frame;

  constructor(onActivity) {
    for (const type of ["keydown", "pointerdown", "pointermove", "wheel", "scroll"]) {
      const noticed = () => {
        this.#tick();
        onActivity();
      };
      addEventListener(type, noticed, { capture: true, passive: true });
    }
    document.addEventListener("visibilitychange", () => {
      if (document.hidden) this.#tick();
      else this.#lastSign = performance.now();
    });
  }

  /** Call it when something new is put on screen. */
  restart() {
    this.#active = 0;
    this.#lastSign = performance.now();
    this.awaitGlance();
  }

  /** Call it when what is on screen moves. */
  awaitGlance() {
    this.#paintedAt = Infinity;
    cancelAnimationFrame(this.#frame);
    this.#frame = requestAnimationFrame(() => (this.#paintedAt = performance.now()));
  }

  /** Goes by when the press happened, so one that waited behind a busy page still counts as early. */
  hadSeen(event) {
    return event.timeStamp - this.#paintedAt >= GLANCE_MS;
  }

  get activeMs() {
    this.#tick();
    return Math.round(this.#active);
  }

  #tick() {
    const now = performance.now();
    this.#active += Math.min(now - this.#lastSign, IDLE_MS);
    this.#lastSign = now;
  }
}
