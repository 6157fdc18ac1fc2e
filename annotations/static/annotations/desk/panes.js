// The two boxes that hold A and B. A narrow window may have room for only one, so this knows which have been in sight.

const stage = document.getElementById("stage");
const pair = document.getElementById("pair");
const panes = { left: document.getElementById("left"), right: document.getElementById("right") };
// The same width as in desk.css, below which each pane scrolls by itself.
export const narrow = matchMedia("(max-width: 700px)");
// About a pane's letter and its first line.
const LEAST_HEIGHT = 60;

let seen = new Set();

function isInSight(side) {
  const [box, frame] = [panes[side], stage].map((one) => one.getBoundingClientRect());
  const width = Math.min(box.right, frame.right) - Math.max(box.left, frame.left);
  const height = Math.min(box.bottom, frame.bottom) - Math.max(box.top, frame.top);
  return width > box.width / 2 && height > Math.min(box.height / 2, LEAST_HEIGHT);
}

function noteSeen() {
  for (const side of Object.keys(panes)) if (!seen.has(side) && isInSight(side)) seen.add(side);
}

/** Call it for each new pair. */
export function reset({ seenBefore, pastInstructions }) {
  seen = new Set(seenBefore ? Object.keys(panes) : []);
  for (const scroller of [stage, pair, panes.left, panes.right]) scroller.scrollTo(0, 0);
  if (pastInstructions && (narrow.matches || !isInSight("left"))) pair.scrollIntoView({ block: "start" });
  noteSeen();
  if ([document.body, stage, panes.left, panes.right].includes(document.activeElement)) focus();
}

/** The first of these sides that the annotator cannot have seen. */
export function firstUnseen(sides) {
  noteSeen();
  return sides.find((side) => !panes[side].hidden && !seen.has(side));
}

export function reveal(side) {
  if (panes[side].hidden) return;
  if (!isInSight(side)) panes[side].scrollIntoView({ block: "nearest", inline: "start" });
  seen.add(side);
  if (narrow.matches) focus(side);
}

/** Lets the keys scroll the candidates. */
export function focus(side = Object.keys(panes).find(isInSight)) {
  (narrow.matches && side ? panes[side] : stage).focus({ preventScroll: true });
}

function letTabReachPanes() {
  for (const pane of Object.values(panes)) {
    if (narrow.matches) pane.tabIndex = 0;
    else pane.removeAttribute("tabindex");
  }
}

letTabReachPanes();
narrow.addEventListener("change", letTabReachPanes);
stage.addEventListener("scroll", noteSeen, { capture: true, passive: true });
