// An open duel's page follows the answers as they arrive.

const PAUSE_MS = 4000;

let shown = document.getElementById("duel");
while ("open" in shown.dataset) {
  await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
  if (document.hidden) continue;
  const page = await fetch(location.href).then((response) => response.text()).catch(() => "");
  const newer = new DOMParser().parseFromString(page, "text/html").getElementById("duel");
  if (newer && newer.dataset.state !== shown.dataset.state) {
    shown.replaceWith(newer);
    shown = newer;
  }
}
