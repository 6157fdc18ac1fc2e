// The pairs that wait their turn, loaded and drawn ahead of time.

import { prepare } from "./candidates.js";
import { backoff, call, setClock, setup } from "./server.js";

// Taking many at once keeps a query's streak of pairs with one person.
const TAKE = 10;
const LOW = 4;
const ASK_AGAIN_MS = { ready: 500, planning: 200, with_others: 5000, done: 15000 };

export class Deck {
  cards = [];
  // Why the server last had nothing more; "loading" until it has said.
  outlook = "loading";
  failure = null;
  #instructionsVersion;
  #renewAt = Infinity;
  #failures = 0;
  #asking = false;
  #askOnceMore = false;
  #timer;

  /**
   * `inUse` gives the ids of assignments that are on screen, or answered and unsent.
   * `watchLapses` is called before each request, and gives a function for the ids that have lapsed.
   */
  constructor({ inUse, isIdle, watchLapses, onChange, onInstructions }) {
    Object.assign(this, { inUse, isIdle, watchLapses, onChange, onInstructions });
    addEventListener("online", () => this.refill());
  }

  draw() {
    const card = this.cards.shift();
    if (!card) this.outlook = "loading";
    // After the caller has put the card on screen, so that it counts as in use.
    if (this.cards.length <= LOW) queueMicrotask(() => this.refill());
    return card;
  }

  remove(ids) {
    this.cards = this.cards.filter(({ id }) => !ids.includes(id));
  }

  /** Call it on any sign of work. Leases run out only for people who have left. */
  keepLease() {
    if (Date.now() > this.#renewAt && !this.failure && !this.#asking) this.refill();
  }

  async refill() {
    this.#askOnceMore = this.#asking;
    if (this.#asking) return;
    this.#asking = true;
    clearTimeout(this.#timer);
    try {
      const onLapsed = this.watchLapses();
      const lease = await call(setup.assignments, this.#request());
      this.#receive(lease);
      onLapsed(lease.lapsed);
      this.failure = null;
      this.#failures = 0;
    } catch (failure) {
      this.failure = failure;
      if (failure.kind === "removed") Object.assign(this, { cards: [], outlook: "removed" });
    }
    this.#asking = false;
    if (this.failure) this.#askIn(backoff(this.#failures++));
    else if (!this.cards.length && this.isIdle()) this.#askIn(ASK_AGAIN_MS[this.outlook]);
    else if (this.#askOnceMore) this.#askIn(0);
    this.onChange();
  }

  // A tab that nobody looks at must not take pairs from those who are working.
  #askIn(ms) {
    this.#timer = setTimeout(() => (document.hidden ? this.#askIn(1000) : this.refill()), ms);
  }

  #have() {
    return [...new Set([...this.cards.map(({ id }) => id), ...this.inUse()])];
  }

  #request() {
    const count = this.cards.length <= LOW ? TAKE : 0;
    return { count, have: this.#have(), html: true, instructions_version: this.#instructionsVersion };
  }

  #receive({ assignments, lapsed, outlook, now, lease_seconds, instructions }) {
    setClock(now);
    this.remove(lapsed);
    const have = this.#have();
    this.cards.push(...assignments.filter(({ id }) => !have.includes(id)).map(prepare));
    this.outlook = outlook;
    this.#renewAt = Date.now() + (lease_seconds * 1000) / 4;
    if (instructions) {
      this.#instructionsVersion = instructions.version;
      this.onInstructions(instructions);
    }
  }
}
