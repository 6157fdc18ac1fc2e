"""Backing up a live server, restoring it, and moving it from SQLite to PostgreSQL."""

import threading
import uuid
import zipfile
from contextlib import contextmanager

import pytest

from tests.building import write_letor
from tests.harness import Site, wait_for


def answer_one(api, comment):
    (assignment,) = api.post("assignments/", json={"count": 1}).json()["assignments"]
    answer = {"assignment": assignment["id"], "choice": "left", "key": str(uuid.uuid4()), "comment": comment}
    api.post("judgments/", json=answer).raise_for_status()


@contextmanager
def judging(api):
    """Answers all the while. Gives the list of the comments that have been acknowledged."""
    acknowledged, stop = [], threading.Event()

    def judge():
        while not stop.wait(0.1):
            answer_one(api, comment := f"answer {len(acknowledged)}")
            acknowledged.append(comment)

    (thread := threading.Thread(target=judge)).start()
    try:
        wait_for(lambda: len(acknowledged) >= 3, "the first answers")
        yield acknowledged
        assert thread.is_alive(), "An answer failed."
    finally:
        stop.set()
        thread.join()


def rows(api):
    return api.get("exports/judgments/", params={"format": "jsonl"}).raise_for_status().text.splitlines()


@pytest.mark.parametrize(
    ("source", "target"), [("sqlite", "sqlite"), ("postgresql", "postgresql"), ("sqlite", "postgresql")]
)
def test_a_backup_made_while_people_judge_restores_to_a_working_server(
    migrate_site, tmp_path, source, target
):
    def installation(name, database):
        return migrate_site(Site(tmp_path / name, TIEBREAK_WEB_PROCESSES="1"), database)

    backup = tmp_path / "backup.zip"
    with installation("old", source) as old:
        old.run("ingest", "shop", write_letor(tmp_path / "shop.txt", queries=60))
        old.run("train", "shop", "--model", "ranknet")
        token = old.token("engineer", "shop", "engineer")
        old.serve()
        api = old.api("shop", token)
        with judging(old.api("shop", token)) as acknowledged:
            before = rows(api)
            old.run("backup", backup)
        assert len(rows(api)) == 480 + len(acknowledged) > len(before)
        after, ranked = rows(api), api.post("rank/", json={"query_id": "3"}).raise_for_status().json()
    assert backup.stat().st_mode & 0o077 == 0

    with installation("new", target) as new:
        new.run("restore", backup)
        assert "would destroy" in new.run("restore", backup, check=False).stderr
        new.serve()
        api = new.api("shop", token)
        restored = rows(api)
        assert restored == after[: len(restored)]
        assert len(restored) >= len(before)
        assert api.post("rank/", json={"query_id": "3"}).json() == ranked
        answer_one(api, "on the new server")
        assert "on the new server" in rows(api)[-1]


def test_what_is_not_a_whole_backup_restores_nothing(new_site):
    site = new_site
    with zipfile.ZipFile(site.folder / "other.zip", "w") as zipped:
        zipped.writestr("tiebreak.pgdump", "")
    (site.folder / "half.zip").write_bytes((site.folder / "other.zip").read_bytes()[:40])
    assert "not a whole backup" in site.run("restore", "half.zip", check=False).stderr
    assert "Set DATABASE_URL" in site.run("restore", "other.zip", check=False).stderr
    assert "nothing to back up" in site.run("backup", "empty.zip", check=False).stderr


def test_an_archive_carries_a_project_from_sqlite_to_postgresql_and_back(site, migrate_site, tmp_path):
    site.run("ingest", "shop", write_letor(tmp_path / "shop.txt"))
    site.run("train", "shop", "--model", "ranknet")
    site.run("export", "shop", "archive", "--output", tmp_path / "there.zip")
    other = migrate_site(Site(tmp_path / "other"), "postgresql")
    other.run("unarchive", tmp_path / "there.zip")
    other.run("export", "shop", "archive", "--output", tmp_path / "back.zip")
    site.run("unarchive", tmp_path / "back.zip", "--project", "back")

    def contents(where, slug):
        judgments = where.run("export", slug, "judgments").stdout.splitlines()
        return [line.partition(",")[2] for line in judgments], where.run("export", slug, "run").stdout

    assert contents(site, "back") == contents(site, "shop")
    assert other.run("export", "shop", "letor").stdout == site.run("export", "shop", "letor").stdout
