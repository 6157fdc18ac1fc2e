"""Drives the desk as an annotator would, for tests and benchmarks."""

from playwright.sync_api import expect

# The desk takes a press that comes sooner than 300 ms after a new pair for a double tap.
GLANCE = "new Promise((done) => requestAnimationFrame(() => setTimeout(done, 350)))"
PATIENCE_MS = 60_000


class Desk:
    def __init__(self, page):
        self.page = page

    def look(self):
        """Waits for a pair, reads it for a moment, and gives its assignment's id."""
        shown = self.page.locator("#pair[data-assignment]")
        shown.wait_for()
        self.page.evaluate(GLANCE)
        return int(shown.get_attribute("data-assignment"))

    def answer(self, *keys):
        assignment = self.look()
        for key in keys:
            self.page.keyboard.press(key)
        return assignment

    def double_tap(self, key):
        """From inside the page, where a busy machine cannot draw the two presses apart."""
        assignment = self.look()
        self.page.evaluate(
            """(key) => [1, 2].map(() => new KeyboardEvent("keydown", {key, bubbles: true}))
                .forEach((press) => document.activeElement.dispatchEvent(press))""",
            key,
        )
        return assignment

    def expect_status(self, text):
        expect(self.page.locator("#unsent")).to_have_text(text, timeout=PATIENCE_MS)

    def wait_until_saved(self):
        self.expect_status("All saved")
