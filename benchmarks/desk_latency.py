"""The desk in Chromium: from a key press to the next pair painted, and the size of the first load."""

import argparse
import math
import statistics
import tempfile

from playwright.sync_api import Browser, sync_playwright

from benchmarks.judging import PASSWORD, SLUG, inside, new_site
from tests.browser.desk import Desk
from tests.harness import Site, find_chromium

# A message posted from an animation frame arrives once that frame has been painted. Until the next pair is
# there, it waits a frame more, so a desk that had run out of pairs would be charged for the wait.
STOPWATCH = """
window.times = [];
addEventListener("keydown", (event) => {
  const shown = () => document.getElementById("pair").dataset.assignment;
  const before = shown();
  const check = () => {
    if (!shown() || shown() === before) return requestAnimationFrame(check);
    const channel = new MessageChannel();
    channel.port1.onmessage = () => times.push(performance.now() - event.timeStamp);
    channel.port2.postMessage(null);
  };
  requestAnimationFrame(check);
}, true);
"""


def measure(browser: Browser, site: Site, delay_ms: int, presses: int) -> tuple[list[float], int]:
    """The times in order of size, and the bytes that a first visit takes, its first pairs included."""
    page = browser.new_context(viewport={"width": 1280, "height": 800}).new_page()
    page.goto(site.url)
    page.get_by_label("Username").fill("annotator0")
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Sign out").wait_for()
    page.goto("about:blank")

    network, sizes = page.context.new_cdp_session(page), []
    network.send("Network.enable")
    network.send("Network.clearBrowserCache")
    unlimited = {"offline": False, "downloadThroughput": -1, "uploadThroughput": -1}
    network.send("Network.emulateNetworkConditions", {"latency": delay_ms, **unlimited})
    network.on("Network.loadingFinished", lambda loaded: sizes.append(loaded["encodedDataLength"]))
    page.add_init_script(STOPWATCH)
    page.goto(f"{site.url}/p/{SLUG}/judge/", wait_until="networkidle")
    desk = Desk(page)
    desk.look()
    first_load = sum(sizes)

    for press in range(presses):
        desk.answer("123"[press % 3])
    desk.look()
    desk.wait_until_saved()
    times = sorted(page.evaluate("times"))
    if page.locator("#answered").inner_text() != f"{presses:,} answered" or len(times) != presses:
        raise RuntimeError("Not every press answered a pair.")
    page.context.close()
    return times, first_load


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=100_000)
    parser.add_argument("--presses", type=int, default=60)
    parser.add_argument(
        "--delays", type=int, nargs="+", default=[0, 200], help="added to each request, in ms"
    )
    options = parser.parse_args()

    print(f"{options.pairs:,} queued pairs; {options.presses} presses, as quickly as the desk takes them.\n")
    print("| Added delay | Median ms | 95th percentile | Slowest | First load |\n|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder, new_site(folder) as site, sync_playwright() as playwright:
        inside(site, f"build({options.pairs}, 1)")
        site.serve()
        browser = playwright.chromium.launch(executable_path=find_chromium())
        for delay in options.delays:
            times, first_load = measure(browser, site, delay, options.presses)
            figures = (statistics.median(times), times[math.ceil(0.95 * len(times)) - 1], times[-1])
            cells = [f"{delay} ms", *(f"{figure:.1f}" for figure in figures), f"{first_load / 1000:.0f} kB"]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
