import uuid

import numpy as np
from playwright.sync_api import expect

from tests.evaluation.duels.arena import SIZE, relevance, truthful


def write_run(path, noise, rng):
    with path.open("w") as run:
        for query, place in np.ndindex(60, SIZE):
            doc_id = f"d{place:03}"
            print(query, "Q0", doc_id, 0, relevance(doc_id) + noise * rng.normal(), path.stem, file=run)
    return path


def test_two_runs_get_a_verdict_from_one_button_on_a_page_that_follows_the_answers(site, page, sign_in):
    rng = np.random.default_rng(0)
    runs = [write_run(site.folder / f"{name}.run", noise, rng) for name, noise in [("old", 5), ("new", 0.3)]]
    site.run("ingest", "shop", *runs)
    api = site.api("shop", site.token("simulated", "shop", "annotator"))
    site.serve()
    sign_in(site.url, "admin", site.admin_password())
    page.goto(f"{site.url}/p/shop/overview/")
    page.get_by_role("button", name="Start the duel").click()
    expect(page.get_by_text("It is too early to say.")).to_be_visible()

    for _ in range(4):
        assignments = api.post("assignments/", json={"count": 20}).json()["assignments"]
        answers = [
            {"assignment": one["id"], "key": str(uuid.uuid4()), **truthful(one)} for one in assignments
        ]
        api.post("judgments/", json=answers).raise_for_status()
    expect(page.get_by_role("heading", name="“new” is better than “old”.")).to_be_visible(timeout=60_000)
    page.get_by_role("link", name="Evaluation").click()
    page.get_by_role("link", name="Systems").click()
    expect(page.get_by_role("rowheader", name="new").first).to_be_visible()
