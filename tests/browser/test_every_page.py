from itertools import combinations
from urllib.parse import parse_qs, urlsplit

import pytest
from django.contrib.auth.models import User
from django.urls import resolve

from projects.models import Project
from rankproj.demo import add_demo
from tests.conftest import PASSWORD
from tests.training.shop import import_rows, train

PHONE = {"width": 360, "height": 740}
# As hashes, addresses and compound words are, it is too wide for a phone and has nowhere to break.
LONG = "0123456789abcdef" * 4


def add_long_names():
    candidates, votes = [], []
    for number in range(30):
        query = {"query_id": f"{LONG}{number}", "query": f"{LONG}{number}"}
        ids = [f"{LONG}{number}x{place}" for place in range(3)]
        candidates += [
            {**query, "doc_id": doc_id, "title": doc_id, "rank": 3 - place, f"f{LONG}": place}
            for place, doc_id in enumerate(ids)
        ]
        votes += [
            {**query, "left": a, "right": b, "choice": choice, "annotator": f"{LONG}{by}", "comment": LONG}
            for a, b in combinations(ids, 2)
            for by, choice in enumerate(["left", "left", "left", "right"])
        ]
    project = Project.objects.create(slug="long", name=LONG)
    import_rows(project, candidates, votes)
    train(project)


@pytest.mark.parametrize("add_project", [add_demo, add_long_names])
def test_every_page_fits_a_phone_and_has_sound_links(live_server, page, sign_in, run_jobs, add_project):
    add_project()
    User.objects.create_superuser("admin", password=PASSWORD)
    sign_in(live_server.url, "admin")
    page.set_viewport_size(PHONE)

    waiting, widths, repeating = [page.url], {}, set()
    while waiting:
        url = waiting.pop(0)
        name = resolve(urlsplit(url).path).url_name
        if name in widths or "text/html" not in _fetched(page, url).headers["content-type"]:
            continue
        run_jobs()
        page.goto(url)
        page.locator("main details").evaluate_all("all => all.forEach(one => one.open = true)")
        widths[name] = page.evaluate("document.documentElement.scrollWidth")
        links = page.locator("a[href]").evaluate_all("all => all.map(link => link.href)")
        waiting += [link for link in links if link.startswith(f"{live_server.url}/p/")]
        repeating.update(filter(_repeats_a_parameter, links))

    assert {"side-by-side", "comparison", "model"} < widths.keys()
    assert [name for name, width in widths.items() if width > PHONE["width"]] == []
    assert repeating == set()


def _repeats_a_parameter(url):
    return any(len(values) > 1 for values in parse_qs(urlsplit(url).query, keep_blank_values=True).values())


def _fetched(page, url):
    response = page.request.get(url)
    assert response.ok, url
    return response
