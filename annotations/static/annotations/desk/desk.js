// What each press does. Nothing here waits for the server.

import { Attention } from "./attention.js";
import { LETTERS, flash, listen, markGrades, wordsFor } from "./controls.js";
import { Deck } from "./deck.js";
import { draftFor, keepDraft } from "./drafts.js";
import { History } from "./history.js";
import { Outbox } from "./outbox.js";
import * as panes from "./panes.js";
import * as view from "./view.js";

const comment = view.element("comment");

// The card on screen, the grades given on it so far, and whether it has an answer already.
let current = null;
let grades = {};
let correcting = false;
let answered = 0;
// Assignments whose answers the server may not have had when it last told which ones are held.
let answeredMeanwhile = new Set();

const outbox = new Outbox({ onChange: showStatus, onMayHaveLapsed: () => deck.refill(), onAnsweredElsewhere: dropAnswered });
const history = new History(outbox);
const deck = new Deck({
  inUse: () => [...(current ? [current.id] : []), ...outbox.waiting.map(({ assignment }) => assignment)],
  isIdle: () => !current,
  watchLapses,
  onInstructions: view.showInstructions,
  onChange() {
    if (deck.outlook === "removed") current = null;
    if (!current && deck.cards.length) next();
    else if (!current) view.showPause(deck.outlook);
    showStatus();
  },
});
const attention = new Attention(() => deck.keepLease());

function showStatus() {
  const { waiting, refused } = outbox;
  view.showStatus({ answered, unsent: waiting.length + refused.length, refused, failure: outbox.failure ?? deck.failure });
}

function noteDraft() {
  if (current && !correcting) keepDraft(current, comment.value);
}

function show(card, options = {}) {
  current = card;
  correcting = Boolean(options.correcting);
  view.showCard(card, options);
  noteDraft();
  setGrades({});
  attention.restart();
}

function next(remark = "") {
  current = null;
  const card = deck.draw();
  if (card) show(card, { remark, comment: draftFor(card) });
  else view.showPause(deck.outlook);
}

/** Leaves the card on screen for an earlier one, and comes back to it afterwards. */
function revisit(card, options) {
  if (current && !correcting) deck.cards.unshift(current);
  deck.remove([card.id]);
  show(card, { ...options, seenBefore: true });
}

function dropAnswered(id) {
  deck.remove([id]);
  if (current?.id === id) next();
}

/** An answered card is not held either, so the reply says nothing of one that an answer was on its way for. */
function watchLapses() {
  answeredMeanwhile = new Set(outbox.waiting.map(({ assignment }) => assignment));
  return (lapsed) => {
    if (!current || correcting || answeredMeanwhile.has(current.id) || !lapsed.includes(current.id)) return;
    next("The last pair changed or was taken");
  };
}

function setGrades(given) {
  grades = given;
  const turn = current.to_grade.find((side) => !(side in grades));
  markGrades(grades, turn);
  view.showTurn(turn);
  return turn;
}

function answer(given) {
  const whole = { ...given, comment: comment.value.trim().toWellFormed() };
  if (!correcting) answered++;
  keepDraft(current, "");
  history.add(current, whole);
  outbox.add({ assignment: current.id, ...whole, active_ms: attention.activeMs });
  next();
}

function grade(side, value) {
  const turn = setGrades({ ...grades, [side]: value });
  if (!turn) return answer({ grades });
  view.announce(`${LETTERS[side]}: ${value}. Now grade ${LETTERS[turn]}.`);
  if (panes.firstUnseen([turn])) bringIntoSight(turn);
}

function bringIntoSight(side) {
  panes.reveal(side);
  attention.awaitGlance();
}

/** Nothing is judged unseen: the press shows what was missed, and does not answer. */
function showsUnseen({ choice, side }) {
  const unseen = choice !== "cant_judge" && panes.firstUnseen(side ? [side] : Object.keys(LETTERS));
  if (!unseen) return false;
  const remark = `Look at ${LETTERS[unseen]}, then answer`;
  view.showRemark(remark);
  view.announce(remark);
  bringIntoSight(unseen);
  return true;
}

async function undo() {
  if (current && Object.keys(grades).length) return setGrades({});
  if (correcting) return next();
  const last = await history.takeLast();
  if (!last) return view.announce("There is nothing to undo.");
  const { card, answer: undone } = last;
  const earlier = history.answerTo(card);
  answeredMeanwhile.add(card.id);
  outbox.add({ assignment: card.id, ...(earlier ?? { choice: "undo" }) });
  if (earlier) {
    const remark = `Back to your earlier answer: ${wordsFor(card, earlier)}`;
    return revisit(card, { remark, comment: undone.comment || earlier.comment, correcting: true });
  }
  answered = Math.max(answered - 1, 0);
  revisit(card, { remark: `Undone: ${wordsFor(card, undone)}`, comment: undone.comment });
  showStatus();
}

function correct({ card, answer }) {
  revisit(card, { remark: `You answered: ${wordsFor(card, answer)}`, comment: answer.comment, correcting: true });
  panes.focus();
}

function openComment() {
  comment.hidden = false;
  comment.focus();
}

const TOOLS = {
  undo,
  cancel: () => next(),
  "add-comment": openComment,
  "open-recent": () => history.open(correct),
  "toggle-instructions": view.toggleInstructions,
};

listen((button, event) => {
  if (button.id in TOOLS) return TOOLS[button.id]();
  if (!current || !attention.hadSeen(event) || showsUnseen(button.dataset)) return;
  flash(button);
  const { choice, side } = button.dataset;
  if (choice) answer({ choice });
  else grade(side, Number(button.dataset.grade));
});

comment.addEventListener("input", noteDraft);
comment.addEventListener("keydown", (event) => {
  if (["Enter", "Escape"].includes(event.key) && !event.isComposing) panes.focus();
});
view.element("discard").addEventListener("click", () => outbox.discardRefused());

// What was left unsent goes first, so that the server does not hand those pairs out again.
await outbox.send();
deck.refill();
