"""What each release stored opens with today's code, whole, and work goes on. `make.py` made the files.

If one of these fails, mend the code or add a migration. Never change what a release stored or said.
"""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from django.core.management import CommandError, call_command

from rankmath import Ranker
from tests.databases import KINDS
from tests.released.portrait import Api, portrait, run_jobs, without_ids

RELEASES = sorted(path.parent.parent for path in Path(__file__).parent.glob("*/sqlite/said.json"))

pytestmark = pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)


def command(*arguments):
    call_command(*arguments, stdout=(printed := io.StringIO()))
    return printed.getvalue().strip()


def said_in(folder):
    return json.loads((folder / "said.json").read_text())


def assert_still(now, then, where="the project"):
    """Today's code may say more, but nothing else."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert key in now, f"{where} has lost {key}"
            assert_still(now[key], value, f"{where} / {key}")
    elif isinstance(then, list):
        assert len(now) == len(then), where
        for position, pair in enumerate(zip(now, then, strict=True)):
            assert_still(*pair, f"{where} / {position}")
    else:
        assert now == (pytest.approx(then, abs=1e-6) if isinstance(then, float) else then), where


def check_and_go_on_judging(said, slug, tokens):
    admin, first = Api(slug, tokens["owner"]), Api(slug, tokens["first"])
    assert_still(portrait(admin), said["projects"][slug])

    before, held = len(admin.exported("judgments")), said["held"][slug]["first"]
    assert_still(first.take(len(held)), without_ids(held), "what was held")
    taken = first.take(len(held) + 3)
    assert len(taken) == len(held) + 3
    for assignment in taken:
        grades = dict.fromkeys(assignment["to_grade"], 1)
        first.answer(assignment, **{"grades": grades} if grades else {"choice": "left_slightly"})
    answers = sum(len(assignment["to_grade"]) or 1 for assignment in taken)
    assert len(admin.exported("judgments")) == before + answers


def go_on_training(tokens):
    admin = Api("shop", tokens["owner"])
    assert json.loads(command("report", "shop", "--model", "1", "--json"))["ndcg"] > 0.8
    assert admin.get("agreement/")["preferences"]["judgments"] > 0
    admin.post("runs/", kind="ranknet", scaling="fixed")
    run_jobs()
    assert [model[0] for model in admin.listed("models/", "number")] == [1, 2, 3, 4]
    assert json.loads(command("report", "shop", "--json"))["ndcg"] > 0.8


def check_whole_server(said):
    tokens = said["tokens"]
    for slug in ("graded", "shop"):
        check_and_go_on_judging(said, slug, tokens)
    Api("shop", tokens["second"]).answer(said["held"]["shop"]["second"][0], choice="tie")
    run_jobs()
    assert ["waiting.jsonl", "published"] in Api("shop", tokens["owner"]).listed("imports/", "name", "status")
    go_on_training(tokens)


def test_a_data_folder_opens(release, open_database, tmp_path, settings):
    zipfile.ZipFile(release / "sqlite" / "data-folder.zip").extractall(tmp_path)
    settings.MEDIA_ROOT = tmp_path / "files"
    open_database(f"sqlite:///{tmp_path}/tiebreak.sqlite3")
    # Any command migrates.
    command("export", "shop", "queries", "--output", tmp_path / "queries.csv")
    check_whole_server(said_in(release / "sqlite"))


@pytest.mark.parametrize(
    ("made_on", "database"), [("sqlite", "sqlite"), ("sqlite", "postgresql"), ("postgresql", "postgresql")]
)
def test_a_backup_is_restored(release, made_on, database, open_database, migrated_database):
    open_database(migrated_database(database))
    command("restore", release / made_on / "backup.zip")
    check_whole_server(said_in(release / made_on))


@pytest.mark.parametrize(("made_on", "database"), [KINDS, KINDS[::-1]])
def test_an_archive_is_imported(release, made_on, database, open_database, migrated_database):
    open_database(migrated_database(database))
    command("unarchive", release / made_on / "archive.zip")
    tokens = {
        name: command("adduser", name, "--project", "shop", "--role", role, "--token")
        for name, role in [("owner", "admin"), ("first", "annotator")]
    }
    check_and_go_on_judging(said_in(release / made_on), "shop", tokens)
    go_on_training(tokens)


def test_a_damaged_archive_is_refused_and_leaves_nothing(
    release, open_database, migrated_database, tmp_path, settings
):
    open_database(migrated_database("sqlite"))
    with zipfile.ZipFile(release / "sqlite" / "archive.zip") as old:
        members = {name: old.read(name) for name in old.namelist()}
    with zipfile.ZipFile(tmp_path / "damaged.zip", "w") as new:
        for name, content in members.items():
            new.writestr(name, content[:-9] if name.endswith("judgment.jsonl") else content)
    with pytest.raises(CommandError, match=r"^This archive is damaged"):
        command("unarchive", tmp_path / "damaged.zip")
    with pytest.raises(CommandError, match="There is no project"):
        command("report", "shop")
    assert not list((settings.DATA_DIR / "unarchiving").rglob("*.sqlite3"))


@pytest.mark.parametrize("number", ["1", "2"])
def test_a_downloaded_model_gives_the_same_scores(release, number):
    predicted = said_in(release / "sqlite")["predicted"][number]
    ranker = Ranker.from_json((release / "sqlite" / f"model-{number}.json").read_text())
    assert len(set(predicted["scores"])) > 1
    assert ranker.predict(np.array(predicted["features"])) == pytest.approx(predicted["scores"])
