import subprocess
import sys
from pathlib import Path

from tests.building import write_letor


def test_the_schema_is_valid_and_complete(site):
    site.run("spectacular", "--validate", "--fail-on-warn", "--file", site.folder / "schema.yml")


def test_generated_requests_find_no_server_error_and_no_hang(site_on_each_database):
    site = site_on_each_database
    site.run("ingest", "shop", write_letor(site.folder / "shop.txt"))
    site.run("train", "shop", "--model", "ranknet")
    token = site.token("admin", "shop", "admin")
    site.serve("--no-worker")
    (site.folder / "schemathesis.toml").write_text('[parameters]\n"path.slug" = "shop"\n')
    result = subprocess.run(
        [
            *(Path(sys.executable).with_name("schemathesis"), "run", f"{site.url}/api/v1/schema/"),
            *("--header", f"Authorization: Token {token}", "--request-timeout", "60"),
            *("--checks", "not_a_server_error,response_schema_conformance", "--phases", "coverage,fuzzing"),
            *("--max-examples", "10", "--seed", "1", "--suppress-health-check", "all", "--no-color"),
            # These would take away the access that the rest of the run needs.
            *("--exclude-name-regex", r"^(DELETE|PATCH) .*/(tokens|members)/\{"),
        ],
        cwd=site.folder,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout[-12000:]
