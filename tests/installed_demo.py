"""Runs an installed `tiebreak` and opens its demo: `python -m tests.installed_demo PROGRAM FOLDER`."""

import re
import sys

import httpx

from tests.harness import Site, sign_in_over_http


def check_demo(program, folder):
    with Site(folder, program) as site:
        site.serve("--demo")
        with httpx.Client(base_url=site.url, follow_redirects=True, timeout=60, trust_env=False) as client:
            sign_in_over_http(client, "admin", site.admin_password())
            slug = client.get("/api/v1/projects/").json()["results"][0]["slug"]
            overview = client.get(f"/p/{slug}/").raise_for_status().text
            pages = set(re.findall(rf'href="(/p/{slug}/[a-z]*/?)"', overview))
            html = "".join(client.get(page).raise_for_status().text for page in pages)
            assets = set(re.findall(r'(?:src|href)="(/static/[^"]+|/chart\.svg[^"]+)"', html))
            assert len(pages) >= 8 and len(assets) >= 4, (pages, assets)
            for asset in assets:
                client.get(asset).raise_for_status()
    print(f"The installed demo served {len(pages)} pages and {len(assets)} files.")


if __name__ == "__main__":
    check_demo(*sys.argv[1:])
