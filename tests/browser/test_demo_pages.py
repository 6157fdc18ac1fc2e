from urllib.parse import parse_qs, urlsplit

from django.contrib.auth.models import User
from django.urls import resolve

from rankproj.demo import add_demo
from tests.conftest import PASSWORD

PHONE = {"width": 360, "height": 740}


def test_every_page_of_the_demo_fits_a_phone_and_has_sound_links(live_server, page, sign_in, run_jobs):
    add_demo()
    User.objects.create_superuser("admin", password=PASSWORD)
    sign_in(live_server.url, "admin")
    page.set_viewport_size(PHONE)

    waiting, widths, repeating = [page.url], {}, set()
    while waiting:
        url = waiting.pop()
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

    assert {"side-by-side", "comparison", "training"} < widths.keys()
    assert [name for name, width in widths.items() if width > PHONE["width"]] == []
    assert repeating == set()


def _repeats_a_parameter(url):
    return any(len(values) > 1 for values in parse_qs(urlsplit(url).query, keep_blank_values=True).values())


def _fetched(page, url):
    response = page.request.get(url)
    assert response.ok, url
    return response
