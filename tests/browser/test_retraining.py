from playwright.sync_api import expect

from tests.building import write_letor


def test_retraining_through_the_worker_then_promoting_and_rolling_back(site, page, sign_in, tmp_path):
    site.run("ingest", "shop", write_letor(tmp_path / "shop.txt"))
    site.run("train", "shop", "--model", "pointwise")
    site.serve()
    sign_in(site.url, "admin", site.admin_password())
    page.goto(f"{site.url}/p/shop/training/")
    # The promoted model is of a kind that is usually folded away.
    expect(page.get_by_label("pointwise")).to_be_visible()
    page.get_by_text("Other models and options").click()
    expect(page.get_by_role("radio")).to_have_count(3)
    page.get_by_label("Linear (ranknet)").check()
    page.get_by_role("button", name="Retrain").click()

    page.get_by_role("heading", name="Model 2", level=1).wait_for()
    expect(page.get_by_role("region", name="Trials")).to_contain_text("Chosen")
    page.get_by_role("button", name="Promote").click()
    expect(page.get_by_text("Model 2 answers ranking requests.")).to_be_visible()
    page.get_by_role("button", name="Roll back to model 1").click()
    expect(page.get_by_text("Model 1 answers ranking requests.")).to_be_visible()
