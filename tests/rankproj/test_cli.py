from pathlib import Path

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
