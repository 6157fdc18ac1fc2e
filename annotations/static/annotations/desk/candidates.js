// Candidates as elements. Their HTML is made safe by the server.

import { setup } from "./server.js";

const segmenter = new Intl.Segmenter(undefined, { granularity: "word" });
const zoomDialog = document.getElementById("zoom");
// Highlighting these would mark half of any English text.
const COMMON = new Set(
  `a about an and are as at be by can did do does for from has have how i in is it my of on or should that the their
  there this to was were what when where which who why will with you`.split(/\s+/),
);

const folded = (word) => word.toLowerCase().normalize("NFD").replace(/\p{M}/gu, "").replace(/(?<=...)s$/, "");
const wordsOf = (text) => [...segmenter.segment(text)].filter(({ isWordLike }) => isWordLike);

function highlight(root, terms) {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  const texts = [];
  while (walker.nextNode()) if (!walker.currentNode.parentElement.matches(".field-name")) texts.push(walker.currentNode);
  for (const text of texts) {
    for (const { segment, index } of wordsOf(text.data).reverse()) {
      if (!terms.has(folded(segment))) continue;
      const range = new Range();
      range.setStart(text, index);
      range.setEnd(text, index + segment.length);
      range.surroundContents(document.createElement("mark"));
    }
  }
}

function showAsBroken(image) {
  const notice = document.createElement("span");
  notice.className = "broken-image";
  notice.textContent = `This image could not be loaded${image.alt ? `: ${image.alt}` : ""}`;
  (image.closest(".zoomable") ?? image).replaceWith(notice);
}

function zoom(image) {
  zoomDialog.querySelector("img")?.remove();
  zoomDialog.append(image.cloneNode());
  zoomDialog.showModal();
}

function setUpImage(image) {
  if (!image.getAttribute("src")) return showAsBroken(image);
  image.addEventListener("error", () => showAsBroken(image));
  if (image.closest("a")) return;
  const button = document.createElement("button");
  button.className = "zoomable";
  button.ariaLabel = `Enlarge ${image.alt || "the image"}`;
  button.addEventListener("click", () => zoom(image));
  image.replaceWith(button);
  button.append(image);
}

/** Images start loading as soon as this is called. */
export function elementOf(html) {
  const element = document.createElement("div");
  element.className = "document";
  element.innerHTML = html;
  element.querySelectorAll("img").forEach(setUpImage);
  return element;
}

/** Adds the assignment's `elements`. Call `finish` before showing them. */
export function prepare(assignment) {
  const card = { ...assignment, elements: {}, highlighted: !setup.highlight };
  for (const side of ["left", "right"]) card.elements[side] = elementOf(assignment[side]?.html ?? "");
  // A task each, so that a key press never waits behind a whole batch.
  setTimeout(() => finish(card));
  return card;
}

export function finish(card) {
  if (card.highlighted) return;
  card.highlighted = true;
  const words = wordsOf(card.query.text).filter(({ segment }) => !COMMON.has(segment.toLowerCase()));
  const terms = new Set(words.map(({ segment }) => folded(segment)));
  if (terms.size) Object.values(card.elements).forEach((element) => highlight(element, terms));
}

/** Its title, or its first words. */
export function summaryOf(element) {
  const text = (element.querySelector(".document-title") ?? element).textContent.trim();
  return text.length > 90 ? `${text.slice(0, 90)}…` : text || "(image)";
}

zoomDialog.addEventListener("click", () => zoomDialog.close());
