// The annotator's own answers, newest first, for undoing and correcting.

import { prepare, summaryOf } from "./candidates.js";
import { wordsFor } from "./controls.js";
import { call, setup } from "./server.js";

const KEPT = 20;
const dialog = document.getElementById("recent");
const list = document.getElementById("recent-list");
const note = document.getElementById("recent-note");

function line(className, text) {
  return Object.assign(document.createElement("span"), { className, textContent: text, dir: "auto" });
}

/** Only what it takes to give the answer again. */
const bare = ({ choice, grades, comment }) => (choice ? { choice, comment } : { grades, comment });

export class History {
  // Each is {card, answer}. A card that was corrected has several.
  entries = [];
  #undone = new Set();
  #hasEarlier = false;

  constructor(outbox) {
    this.outbox = outbox;
  }

  add(card, answer) {
    this.entries.unshift({ card, answer });
    const kept = new Set(this.#standing().map((entry) => entry.card.id));
    this.entries = this.entries.filter((entry) => kept.has(entry.card.id));
  }

  answerTo(card) {
    return this.entries.find((entry) => entry.card.id === card.id)?.answer;
  }

  #standing() {
    return this.entries.filter(({ card, answer }) => answer === this.answerTo(card)).slice(0, KEPT);
  }

  async takeLast() {
    if (!this.entries.length) await this.#loadEarlier();
    const last = this.entries.shift();
    if (last) this.#undone.add(last.card.id);
    return last;
  }

  async open(onPick) {
    this.#draw(onPick);
    dialog.showModal();
    list.querySelector("button")?.focus();
    if (this.#hasEarlier) return;
    await this.#loadEarlier();
    this.#draw(onPick);
    if (!dialog.contains(document.activeElement) || document.activeElement.form) list.querySelector("button")?.focus();
  }

  /** Adds the answers from before this page was loaded. */
  async #loadEarlier() {
    const earlier = await call(`${setup.recent}?html=true`).catch(() => null);
    this.#hasEarlier = Boolean(earlier);
    for (const { assignment, corrected, ...stored } of earlier?.results ?? []) {
      if (this.#undone.has(assignment.id) || this.answerTo(assignment)) continue;
      const given = [...corrected, stored, ...this.outbox.waiting.filter((unsent) => unsent.assignment === assignment.id)];
      const sinceUndo = given.slice(given.findLastIndex(({ choice }) => choice === "undo") + 1);
      const card = prepare(assignment);
      this.entries.push(...sinceUndo.reverse().map((answer) => ({ card, answer: bare(answer) })));
    }
  }

  #draw(onPick) {
    const unsent = new Set(this.outbox.waiting.map(({ assignment }) => assignment));
    const items = this.#standing().map((entry) => {
      const { card, answer } = entry;
      const button = document.createElement("button");
      button.append(
        line("recent-query", card.query.text || card.query.id),
        line("badge accent", wordsFor(card, answer) + (unsent.has(card.id) ? " · unsent" : "")),
        line("recent-side", `A: ${summaryOf(card.elements.left)}`),
        line("recent-side", card.right ? `B: ${summaryOf(card.elements.right)}` : ""),
      );
      button.addEventListener("click", () => {
        dialog.close();
        onPick(entry);
      });
      const item = document.createElement("li");
      item.append(button);
      return item;
    });
    list.replaceChildren(...items);
    note.textContent = items.length ? "" : "Your answers will be listed here.";
  }
}

list.addEventListener("keydown", (event) => {
  const neighbour = { ArrowDown: "nextElementSibling", ArrowUp: "previousElementSibling" }[event.key];
  if (!neighbour) return;
  event.preventDefault();
  event.target.closest("li")[neighbour]?.firstChild.focus();
});
