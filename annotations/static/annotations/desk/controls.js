// The answer buttons, and the keys that press any button with a `data-key`.

import { GLANCE_MS } from "./attention.js";
import * as panes from "./panes.js";

const answers = document.getElementById("answers");

export const LETTERS = { left: "A", right: "B" };
const CHOICES = {
  better: { left: "A is better", tie: "Equally good", right: "B is better" },
  how_much: {
    left: "A is much better",
    left_slightly: "A is a bit better",
    tie: "Equally good",
    right_slightly: "B is a bit better",
    right: "B is much better",
  },
};
const OTHER_CHOICES = { neither: "Neither is relevant", cant_judge: "Can’t judge" };
const SAME_KEY = { Backspace: "u" };
const ARROWS = { ArrowLeft: "left", ArrowRight: "right" };

export function wordsFor(card, { choice, grades }) {
  if (choice) return CHOICES[card.asking]?.[choice] ?? OTHER_CHOICES[choice];
  return card.to_grade.map((side) => `${LETTERS[side]}: ${grades[side]}`).join(", ");
}

function showKey(button) {
  const key = button.dataset.key;
  const hint = document.createElement("kbd");
  hint.textContent = key === "Escape" ? "Esc" : key.toUpperCase();
  hint.ariaHidden = true;
  button.ariaKeyShortcuts = key;
  button.append(hint);
}

function answerButton(label, data) {
  const button = document.createElement("button");
  button.append(label);
  Object.assign(button.dataset, data);
  return button;
}

function gradeButtons(card, side) {
  const group = document.createElement("div");
  group.className = "desk-grades";
  group.role = "group";
  group.ariaLabel = `Grade for ${LETTERS[side]}`;
  group.dataset.side = side;
  const letter = Object.assign(document.createElement("span"), { className: "desk-letter", textContent: LETTERS[side] });
  group.append(letter);
  if (!card.to_grade.includes(side)) group.append("Only for comparison");
  else for (let grade = 0; grade <= card.top_grade; grade++) group.append(answerButton(grade, { side, grade }));
  return group;
}

/** Leaves the buttons alone if they would be the same, so that focus stays where it is. */
export function drawAnswers(card) {
  const layout = [card.asking, card.top_grade, ...card.to_grade, !card.right].join();
  if (answers.dataset.layout === layout) return;
  answers.dataset.layout = layout;
  if (answers.contains(document.activeElement)) panes.focus();
  if (card.asking === "grade") {
    const sides = Object.keys(LETTERS).filter((side) => card[side]);
    return answers.replaceChildren(...sides.map((side) => gradeButtons(card, side)));
  }
  const choices = Object.entries(CHOICES[card.asking]);
  answers.replaceChildren(...choices.map(([choice, label], at) => answerButton(label, { choice, key: at + 1 })));
  answers.querySelectorAll("button").forEach(showKey);
}

/** Marks the grades given so far, and gives the digit keys to the side whose turn it is. */
export function markGrades(grades, turn) {
  for (const group of answers.querySelectorAll(".desk-grades")) group.classList.toggle("turn", group.dataset.side === turn);
  for (const button of answers.querySelectorAll("[data-grade]")) {
    const { side, grade } = button.dataset;
    button.ariaPressed = grades[side] === Number(grade);
    if (side === turn) button.dataset.key = button.ariaKeyShortcuts = grade;
    else {
      delete button.dataset.key;
      button.ariaKeyShortcuts = null;
    }
  }
}

// Where a layout has no Latin letters, or needs Shift for digits, a key's place stands in for its name.
function nameOf({ key, code }) {
  if (/^[a-z0-9]$/i.test(key)) return key.toLowerCase();
  if (key.length === 1) return code.match(/^(?:Key|Digit)(.)$/)?.[1].toLowerCase();
  return SAME_KEY[key] ?? key;
}

// The arrows scroll a wide block of code that has the focus.
const sideOf = (event) => !event.target.matches("pre") && ARROWS[event.key];

function buttonFor(event) {
  const side = sideOf(event);
  if (side) return answers.querySelector(`[data-choice=${side}]`);
  return [...document.querySelectorAll("[data-key]")].find(({ dataset }) => dataset.key === nameOf(event));
}

let lastPress = {};

/** Goes by the key or button that was touched, since a digit moves on to the next side's button. */
function isDoubleTap(touched, { timeStamp }) {
  if (touched === lastPress.touched && timeStamp - lastPress.timeStamp < GLANCE_MS) return true;
  lastPress = { touched, timeStamp };
  return false;
}

/** Calls `onPress(button, event)` for a click on a control, or for its key. */
export function listen(onPress) {
  document.querySelectorAll("button[data-key]").forEach(showKey);

  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    // A held Enter would click the focused button again and again.
    if (event.repeat && event.key === "Enter") return event.preventDefault();
    if (event.target.matches("input") || document.querySelector("dialog[open]")) return;
    // In a narrow window people press an arrow to see a side, not to choose it.
    if (panes.narrow.matches && sideOf(event)) {
      event.preventDefault();
      return panes.reveal(sideOf(event));
    }
    const button = buttonFor(event);
    if (!button?.checkVisibility()) return;
    event.preventDefault();
    if (!event.repeat && !button.disabled && !isDoubleTap(event.key, event)) onPress(button, event);
  });

  document.querySelector(".desk-bar").addEventListener("click", (event) => {
    const button = event.target.closest("button");
    if (!button) return;
    // After a mouse click, the space bar should scroll and not press the button again.
    if (event.detail) panes.focus();
    if (!isDoubleTap(button, event)) onPress(button, event);
  });
}

export function flash(button) {
  if (matchMedia("(prefers-reduced-motion: reduce)").matches) return;
  button.animate({ boxShadow: ["0 0 0 4px var(--accent)", "0 0 0 0 transparent"] }, 350);
}
