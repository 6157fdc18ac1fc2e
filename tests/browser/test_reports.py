from axe_playwright_python.sync_playwright import Axe

from tests.building import add_graded_queries
from training.runs.starting import start_run


def test_an_engineer_follows_a_regression_from_the_report_to_its_candidates(
    live_server, project, engineer, page, sign_in, run_jobs
):
    add_graded_queries(project, queries=45)
    start_run(project, {"kind": "ranknet"})
    run_jobs()
    sign_in(live_server.url, "engineer")

    def check_page():
        page.wait_for_load_state()
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert [found["id"] for found in Axe().run(page).response["violations"]] == []

    page.goto(f"{live_server.url}/p/shop/evaluation/")
    page.get_by_role("link", name="Best single feature").click()
    page.get_by_role("heading", name="Largest regressions").wait_for()
    check_page()
    with page.expect_navigation():
        page.get_by_label("Against").select_option(label="Chance")
    page.get_by_text("Model 1 is better than chance").wait_for()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download CSV").click()
    assert "Model 1 is better than chance" in download.value.path().read_text()
    page.get_by_role("link", name="All queries").click()
    page.locator(".query-cell a").first.click()
    page.locator(".reasons rect").first.wait_for()
    check_page()
