from playwright.sync_api import expect

from tests.building import write_letor

# Three votes on a training query, by someone whom the admin will exclude.
CARELESS_VOTES = """
from annotations.models import Candidate
from projects.models import Project
from tests.building import add_judgment

first, *others = Candidate.objects.filter(query__split="train").order_by("query", "pk")[:4]
for other in others:
    add_judgment(Project.objects.get(), first, other, 1.0, by="careless")
"""


def test_from_an_exclusion_through_retraining_to_declining_the_new_model(site, page, sign_in, tmp_path):
    site.run("ingest", "shop", write_letor(tmp_path / "shop.txt", queries=80))
    site.python(CARELESS_VOTES)
    site.run("train", "shop", "--model", "pointwise", "--scaling", "fixed", "--seed", "1234")
    site.serve()
    sign_in(site.url, "admin", site.admin_password())
    shop, step = f"{site.url}/p/shop", page.locator(".next-step")

    page.goto(f"{shop}/agreement/annotators/")
    page.get_by_role("button", name="Exclude").click()
    page.get_by_role("button", name="Include").wait_for()
    page.goto(f"{shop}/agreement/")
    expect(page.get_by_text("1 annotator is excluded, with 3 of the 643 judgments.")).to_be_visible()

    page.goto(f"{shop}/overview/")
    expect(step).to_contain_text("Model 1 learned from careless, whose answers are now excluded.")
    step.get_by_role("button", name="Retrain").click()
    page.get_by_role("heading", name="Model 2", level=1).wait_for()
    api = site.api("shop", site.token("reader", "shop", "engineer"))
    second, first = api.get("models/").json()["results"]
    assert second["options"] == first["options"]

    page.goto(f"{shop}/evaluation/")
    expect(page.get_by_text("Model 1 answers ranking requests")).to_be_visible()
    page.goto(f"{shop}/overview/")
    expect(step).to_contain_text("Promote model 2 in place of model 1")
    step.get_by_role("button", name="Decline model 2").click()
    expect(page.get_by_text("Model 2 is declined.")).to_be_visible()
    expect(step).not_to_contain_text("Promote")
