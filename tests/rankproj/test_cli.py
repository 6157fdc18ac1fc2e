from pathlib import Path

import pytest

from rankproj.cli import LISTED_COMMANDS


def test_the_help_lists_every_command_of_ours(site):
    ours = {path.stem for path in Path(__file__).parents[2].glob("[a-z]*/management/commands/[a-z]*.py")}
    assert ours == set(LISTED_COMMANDS) - {"changepassword"}
    assert all(f"\n  {name} " in site.run("--help").stdout for name in ("ingest", "serve"))


def test_a_failure_is_one_message_and_a_status(site):
    result = site.run("report", "missing", check=False)
    assert (result.returncode, result.stdout, len(result.stderr.splitlines())) == (1, "", 1)
    assert "There is no project “missing”" in result.stderr


def test_a_terminal_that_knows_only_ascii_still_gets_the_report(site, tmp_path):
    (path := tmp_path / "shop.csv").write_text("query,doc_id,Größe\noak desk,1,large\n", encoding="utf-8")
    site.env["PYTHONIOENCODING"] = "ascii"
    assert r"Gr\xf6\xdfe" in site.run("ingest", "shop", path).stdout


@pytest.mark.parametrize(
    "typed", ["--help", "--version", "serve --help", "help train", "changepassword -h", "sevre", "ingest"]
)
def test_asking_for_help_or_mistyping_leaves_nothing_behind(site, tmp_path, typed):
    site.env["TIEBREAK_DATA_DIR"] = str(folder := tmp_path / "unused")
    result = site.run(*typed.split(), check=False)
    assert "Traceback" not in result.stderr
    assert not folder.exists()


def test_a_worker_knows_every_kind_of_job_that_a_page_can_queue(site):
    script = """
from projects.jobs.kinds import job_kinds
known_to_a_worker = set(job_kinds())
import rankproj.urls
print(set(job_kinds()) - known_to_a_worker)
"""
    site.env["TIEBREAK_DATA_DIR"] += "-new"
    assert site.run("shell", "--no-imports", "-c", script).stdout == "set()\n"
    assert Path(site.env["TIEBREAK_DATA_DIR"]).is_dir()
