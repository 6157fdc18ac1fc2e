import json

from playwright.sync_api import expect

from tests.browser.desk import PATIENCE_MS, Desk

THINGS = ["desk", "chair", "shelf", "lamp"]
WOODS = ["oak", "pine", "teak"]


def write_candidates(path):
    """Each query has one candidate that matches it, and two that don't."""
    rows = [
        f"{wood} {thing},{title},{'test' if wood == 'teak' else 'train'}\n"
        for wood in WOODS
        for thing in THINGS
        for title in (f"Solid {wood} {thing}", "Wool rug in grey", "Glass vase")
    ]
    path.write_text("query,title,split\n" + "".join(rows))
    return path


def answer_sensibly(desk):
    desk.look()
    left, right = ("Solid" in card.inner_text() for card in desk.page.locator("#pair section").all())
    desk.page.keyboard.press("1" if left else "3" if right else "2")


def test_judging_by_keyboard_then_retraining_then_reading_the_report(site, page, sign_in, tmp_path):
    site.run("ingest", "shop", write_candidates(tmp_path / "shop.csv"))
    site.serve()
    sign_in(site.url, "admin", site.admin_password())
    page.goto(f"{site.url}/p/shop/judge/")
    desk, pairs = Desk(page), 3 * len(THINGS) * len(WOODS)
    for done in range(pairs):
        if done == 5:
            # The server restarts under the annotator, who has pairs loaded and goes on.
            site.close()
            answer_sensibly(desk)
            site.serve()
        else:
            answer_sensibly(desk)
    desk.wait_until_saved()
    expect(page.get_by_text("All done")).to_be_visible(timeout=PATIENCE_MS)
    assert len(site.run("export", "shop", "judgments", "--format", "jsonl").stdout.splitlines()) == pairs

    page.get_by_role("link", name="Training").click()
    page.get_by_role("button", name="Train", exact=True).click()
    page.get_by_role("link", name="Full report").click()

    report = json.loads(site.run("report", "shop", "--json").stdout)
    assert (report["queries"], round(report["ndcg"], 2)) == (len(THINGS), 1)
    expect(page.locator(".stat", has_text="Preference NDCG@10")).to_contain_text(f"{report['ndcg']:.3f}")
    expect(page.locator(".stat", has_text="Chance")).to_contain_text(f"{report['chance']:.3f}")
