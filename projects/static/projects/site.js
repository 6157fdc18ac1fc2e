// Behaviour that any page can ask for with a data attribute.

const WEEK_MS = 7 * 24 * 3600 * 1000;

async function follow(panel) {
  const url = panel.dataset.job;
  const bar = panel.querySelector("progress");
  const status = panel.querySelector("[role=status]");
  panel.querySelector("button").addEventListener("click", ({ target }) => {
    target.disabled = true;
    const headers = { "X-CSRFToken": panel.querySelector("[name=csrfmiddlewaretoken]").value };
    fetch(`${url}cancel/`, { method: "POST", headers });
  });
  for (let pause = 250; ; pause = Math.min(pause * 1.1, 2000)) {
    await new Promise((resolve) => setTimeout(resolve, pause));
    const response = await fetch(url).catch(() => null);
    if (!response || response.status >= 500) {
      status.textContent = "The server does not answer. Still trying.";
      continue;
    }
    const job = await response.json();
    if (!["queued", "running"].includes(job.status)) return location.reload();
    bar.value = Math.max(bar.value, job.progress);
    if (job.message) status.textContent = job.message;
  }
}

document.querySelectorAll("[data-job]").forEach(follow);
for (const tab of document.querySelectorAll(".tabs [aria-current]")) {
  tab.parentElement.scrollLeft = tab.getBoundingClientRect().left - innerWidth / 3;
}

/** The desk keeps unsent answers in the browser's storage, and they cannot go while their author is signed out. */
function unsentWarning(user) {
  const names = Object.keys(localStorage).filter((name) => name.startsWith("tiebreak/") && name.includes(`/${user}/answer/`));
  // Older ones may be for a project that is gone, and would warn for ever.
  const count = names.filter((name) => Date.now() - Date.parse(JSON.parse(localStorage[name]).given_at) < WEEK_MS).length;
  return count && `${count} of your answers ${count > 1 ? "have" : "has"} not been sent. Nothing is sent until you next open Judge in this browser. Sign out anyway?`;
}

document.addEventListener("submit", (event) => {
  const { confirm: asked, signOut } = event.submitter?.dataset ?? {};
  const question = signOut ? unsentWarning(signOut) : asked;
  if (question && !confirm(question)) event.preventDefault();
});

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-submit-on-change]")) target.form.requestSubmit();
});

document.addEventListener("click", async ({ target }) => {
  if (!target.matches("[data-copy]")) return;
  const source = document.getElementById(target.dataset.copy);
  getSelection().selectAllChildren(source);
  // The clipboard needs HTTPS or localhost; elsewhere the text is left selected.
  if (!navigator.clipboard) return;
  await navigator.clipboard.writeText(source.textContent.trim());
  target.textContent = "Copied";
});
