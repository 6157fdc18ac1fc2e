// The browser's part in every form. The server's is in projects/web/repeated_forms.py and refused_forms.py.

const EDITS = `edits on ${location.pathname}`;
const NEVER_KEPT = ["hidden", "password", "file"];

// The server takes equal requests for repeats. Someone who goes back to a page and presses again means it.
const newMark = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
let pageView = newMark();
addEventListener("pageshow", ({ persisted }) => {
  if (persisted) pageView = newMark();
});
document.addEventListener("formdata", ({ target, formData }) => {
  if (target.method === "post") formData.set("page_view", pageView);
});

// The second half of a double click may land on the next page, where another button has taken the place.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("button")?.form?.method === "post") event.preventDefault();
});

const isTicked = (control) => ["checkbox", "radio"].includes(control.type);
const controlsOf = (form) =>
  [...form.elements].filter((one) => one.matches("input, select, textarea") && !NEVER_KEPT.includes(one.type));

// Controls that the server drew with what was typed, in its reply to the form.
const sentBefore = new WeakSet();

function isEdited(control) {
  if (sentBefore.has(control)) return true;
  if (control.options) return [...control.options].some((option) => option.selected !== option.defaultSelected);
  return isTicked(control) ? control.checked !== control.defaultChecked : control.value !== control.defaultValue;
}

function restore(control, values) {
  if (control.options) for (const option of control.options) option.selected = values.includes(option.value);
  else if (isTicked(control)) control.checked = values.includes(control.value);
  else control.value = values[0] ?? "";
  if (isEdited(control)) control.closest("details")?.setAttribute("open", "");
}

// Only edits are kept, so that restoring them undoes nothing that someone else has changed meanwhile.
document.addEventListener("submit", ({ target: form }) => {
  const sent = new FormData(form);
  const edits = controlsOf(form).filter(isEdited).map(({ name }) => [name, sent.getAll(name)]);
  sessionStorage.setItem(EDITS, JSON.stringify({ action: form.getAttribute("action"), edits }));
});

function takeUpEdits({ action, edits }) {
  const refusal = document.querySelector("[data-message=error]");
  const isTheReply = performance.getEntriesByType("navigation")[0].redirectCount === 0;
  const valuesOf = new Map(edits);
  let isUnsaved = false;
  for (const form of [...document.forms].filter((one) => one.getAttribute("action") === action)) {
    const drawn = new FormData(form);
    for (const control of controlsOf(form).filter(({ name }) => valuesOf.has(name))) {
      const values = valuesOf.get(control.name);
      if (refusal) restore(control, values);
      else if (isTheReply && `${drawn.getAll(control.name)}` === `${values}`) sentBefore.add(control);
      isUnsaved ||= form.method === "post" && isEdited(control);
    }
  }
  if (refusal && isUnsaved) refusal.append(" What you entered is still in the form, and is not saved.");
}

const kept = sessionStorage.getItem(EDITS);
sessionStorage.removeItem(EDITS);
if (kept) takeUpEdits(JSON.parse(kept));
