// Puts the desk's state on the page.

import { elementOf, finish, summaryOf } from "./candidates.js";
import { LETTERS, drawAnswers } from "./controls.js";
import { withStorage } from "./outbox.js";
import * as panes from "./panes.js";
import { setup } from "./server.js";

export const element = (id) => document.getElementById(id);

const PROMPTS = { better: "Which is better for this query?", how_much: "Which is better for this query, and by how much?" };
const WAITING = ["Getting your next pairs…", ""];
const PAUSES = {
  done: ["All done", "There is nothing left for you to judge. New pairs will appear here by themselves."],
  with_others: ["The rest is with others right now", "If they leave any unanswered, those will appear here by themselves."],
  removed: ["You are no longer in this project", "You have been removed from it, or it has been deleted. If that is a mistake, ask its admin."],
};
const TROUBLES = {
  offline: "The server cannot be reached. Your answers are kept in this browser, and will be sent when it is back.",
  "signed-out": "You have been signed out. Your answers are kept in this browser, and will be sent once you sign in.",
  "other-user": `Someone else has signed in with this browser. This desk is still ${setup.username}’s: its answers are kept here, and will be sent once ${setup.username} signs in again.`,
  removed: "Your unsent answers are kept in this browser, in case you are added again.",
};
const LONG_CHARACTERS = 900;
const INSTRUCTIONS_CLOSED = `tiebreak/${setup.owner}/instructions-closed`;

let lastQuery;
// New instructions stay in view for one pair. After that they must not push every pair out of sight.
let pastInstructions = false;

// Rewriting the same text would have a screen reader say it again.
function setText(id, text) {
  if (element(id).textContent !== text) element(id).textContent = text;
}

export function announce(text) {
  element("announcer").textContent = text;
}

function setAnswerable(answerable) {
  for (const id of ["query", "pair", "answers", "neither", "cant-judge", "add-comment"]) element(id).hidden = !answerable;
  element("pause").hidden = answerable;
  element("undo").hidden = element("open-recent").hidden = false;
}

export function showRemark(remark) {
  setText("revisiting", remark);
  element("revisiting").hidden = !remark;
}

function showQuery(card) {
  const isNew = card.query.id !== lastQuery;
  const hadAnother = lastQuery !== undefined;
  lastQuery = card.query.id;
  setText("prompt", PROMPTS[card.asking] ?? `Grade each from 0 (not relevant) to ${card.top_grade} (perfect).`);
  setText("query-text", card.query.text || `Query ${card.query.id}`);
  setText("query-context", card.query.context);
  element("new-query").hidden = !(isNew && hadAnother);
  element("query").classList.toggle("changed", isNew && hadAnother);
  if (isNew) {
    const words = element("query-words");
    words.scrollTop = 0;
    if (words.scrollHeight > words.clientHeight) words.tabIndex = 0;
    else words.removeAttribute("tabindex");
  }
  return isNew;
}

export function showCard(card, { remark = "", comment = "", correcting = false, seenBefore = false }) {
  finish(card);
  setAnswerable(true);
  drawAnswers(card);
  for (const side of Object.keys(LETTERS)) {
    element(side).querySelector(".document").replaceWith(card.elements[side]);
    element(side).hidden = !card[side];
    element(side).classList.toggle("reference", card.asking === "grade" && !card.to_grade.includes(side));
  }
  element("pair").dataset.assignment = card.id;
  element("pair").classList.toggle("long", element("pair").textContent.length > LONG_CHARACTERS);
  element("comment").value = comment;
  element("comment").hidden = !comment;
  element("cancel").hidden = !correcting;
  showRemark(remark);
  const isNewQuery = showQuery(card);
  panes.reset({ seenBefore, pastInstructions });
  pastInstructions = true;

  const candidates = Object.entries(LETTERS).map(([side, letter]) => `${letter}: ${summaryOf(card.elements[side])}.`);
  announce([remark, isNewQuery ? `New query: ${element("query-text").textContent}.` : "", ...candidates].join(" "));
}

export function showTurn(turn) {
  for (const side of Object.keys(LETTERS)) element(side).classList.toggle("turn", side === turn);
}

export function showPause(outlook) {
  setAnswerable(false);
  element("comment").hidden = element("cancel").hidden = true;
  element("undo").hidden = element("open-recent").hidden = outlook === "removed";
  delete element("pair").dataset.assignment;
  const [title, text] = PAUSES[outlook] ?? WAITING;
  setText("pause-title", title);
  setText("pause-text", text);
  element("pause-advice")?.toggleAttribute("hidden", outlook !== "done");
}

export function showStatus({ answered, unsent, refused, failure }) {
  setText("answered", answered ? `${answered.toLocaleString()} answered` : "");
  setText("unsent", unsent ? `${unsent} unsent` : "All saved");
  element("unsent").classList.toggle("late", Boolean(unsent && (failure || refused.length)));
  const refusal = refused.length ? `The server did not accept ${refused.length} of your answers. ${refused[0].reason}` : "";
  let trouble = failure ? (TROUBLES[failure.kind] ?? failure.message) : refusal;
  if (failure?.kind === "removed" && !unsent) trouble = "";
  setText("trouble-text", trouble);
  element("trouble").hidden = !trouble;
  element("sign-in").hidden = !["signed-out", "other-user"].includes(failure?.kind);
  element("discard").hidden = Boolean(failure) || !refusal;
}

/** They stay open until closed, and open again when they change. */
export function showInstructions({ version, html }) {
  const details = element("instructions");
  details.querySelector(".document").replaceWith(elementOf(html));
  details.hidden = !html;
  pastInstructions = false;
  details.open = withStorage((storage) => storage[INSTRUCTIONS_CLOSED]) !== String(version);
  details.ontoggle = () => withStorage((storage) => (storage[INSTRUCTIONS_CLOSED] = details.open ? "" : version));
}

export function toggleInstructions() {
  element("instructions").open = !element("instructions").open;
  element("stage").scrollTop = 0;
}
