import re
from concurrent.futures import ThreadPoolExecutor

import httpx

from tests.forms import token_in
from tests.harness import sign_in_over_http

CLICKS = 8


def test_clicks_that_reach_several_processes_at_once_are_acted_on_once(site_on_each_database):
    site = site_on_each_database
    site.env["TIEBREAK_WEB_PROCESSES"] = "2"
    site.serve()
    with httpx.Client(base_url=site.url, timeout=120, trust_env=False) as browser:
        sign_in_over_http(browser, "admin", site.admin_password())

        def click(fields):
            sent = {"csrfmiddlewaretoken": token_in(browser.get("/account/")), **fields}
            with ThreadPoolExecutor(CLICKS) as threads:
                return list(threads.map(lambda _: browser.post("/account/", data=sent), range(CLICKS)))

        secrets = {re.search(r"tb_\w+", reply.text)[0] for reply in click({"name": "nightly"})}
        assert (len(secrets), browser.get("/account/").text.count("/revoke/")) == (1, 1)

        # Hashing takes long enough that the others have to wait for the first.
        new = "another long password"
        replies = click({"current_password": site.admin_password(), "new_password": new, "again": new})
        assert len({(reply.headers["Location"], reply.cookies["sessionid"]) for reply in replies}) == 1
        assert "Your password is changed" in browser.get("/account/").text
