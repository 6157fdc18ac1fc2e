import os
import re
import subprocess
from pathlib import Path

from tests.conftest import skip_if_missing
from tests.harness import find_program

MANUAL = Path(__file__).parents[2] / "docs" / "api.md"


def test_the_manuals_commands_lead_from_an_empty_server_to_a_ranking(new_site):
    site = new_site
    with skip_if_missing():
        for program in ("curl", "jq"):
            find_program(program, install=program)
    site.serve()
    script = "\n".join(re.findall(r"```sh\n(.*?)```", MANUAL.read_text(), re.DOTALL))
    result = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script],
        env={**os.environ, "SERVER": site.url, "PASSWORD": site.admin_password(), "no_proxy": "127.0.0.1"},
        cwd=site.folder,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    assert f"That prints `{result.stdout.splitlines()[-1]}`." in MANUAL.read_text()
