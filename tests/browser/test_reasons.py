import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.training.shop import DOCUMENTS, add_shop, import_rows, train


@pytest.fixture
def check_page(page):
    def check():
        page.wait_for_load_state()
        for scheme, width in ("dark", 360), ("light", 1280):
            page.emulate_media(color_scheme=scheme)
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            assert [found["id"] for found in Axe().run(page).response["violations"]] == []

    return check


def test_an_engineer_sees_why_tries_a_query_and_reads_one_answer(
    live_server, project, engineer, page, sign_in, run_jobs, check_page
):
    add_shop(project)
    query = {"query_id": "odd", "query": "a grey sofa", "split": "test"}
    rows = [{**query, "doc_id": doc_id, "rank": place} for place, doc_id in enumerate(DOCUMENTS, 1)]
    import_rows(project, [{**row, "grade": 3 * (row["doc_id"] == "red-lamp")} for row in rows])
    train(project)
    sign_in(live_server.url, "engineer")

    def try_query(text):
        page.get_by_label("Query to try").fill(text)
        with page.expect_navigation():
            page.get_by_role("button", name="Try it").click()

    page.goto(f"{live_server.url}/p/shop/models/1/")
    page.get_by_role("link", name="Try a query").click()
    try_query("A grey sofa")
    expect(page.locator(".wrong-pair")).to_contain_text("Grey sofa")
    expect(page.locator(".wrong-pair .reasons")).to_contain_text("Query words in title")
    assert page.locator("#result-1 .good rect").first.bounding_box()["width"] > 5
    check_page()
    page.locator(".buried").get_by_role("link", name="Red lamp").click()
    expect(page.locator(":target")).to_contain_text("Red lamp")
    expect(page.locator(":target .bad rect").first).to_be_in_viewport()

    try_query("<b>blue</b> chairs")
    page.get_by_role("heading", name="Indexing the documents").wait_for()
    run_jobs()
    page.get_by_role("heading", name="The built-in search").wait_for()
    expect(page.locator("#result-1")).to_contain_text("Blue chair")
    expect(page.get_by_label("Query to try")).to_have_value("<b>blue</b> chairs")
    check_page()

    page.get_by_role("link", name="Learning curve").click()
    page.get_by_text("A worker is finding out").wait_for()
    run_jobs()
    page.get_by_text("The band is its 95% interval").wait_for()
    answer = page.locator("div.notice").inner_text()
    check_page()
    page.get_by_role("link", name="Overview").click()
    expect(page.locator("section", has_text="Would more judgments help?")).to_contain_text(answer)

    page.get_by_role("link", name="Training", exact=True).click()
    expect(page.get_by_role("radio")).to_have_count(3)
    expect(page.get_by_label("Seed")).to_be_hidden()
