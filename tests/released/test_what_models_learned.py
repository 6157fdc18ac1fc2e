"""A model of the first release is not scored on its training queries either."""

import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

from annotations.index import load_index
from annotations.shaping import could_have_shaped
from projects.commands import migrate_if_needed
from projects.models import Project
from tests.released.test_released_data import RELEASES


def test_a_model_knows_queries_that_changed_sides_before_the_upgrade(open_database, tmp_path, settings):
    zipfile.ZipFile(Path(RELEASES[0], "sqlite", "data-folder.zip")).extractall(tmp_path)
    with closing(sqlite3.connect(tmp_path / "tiebreak.sqlite3")) as database, database:
        held_out = {pk for (pk,) in database.execute("SELECT id FROM annotations_query WHERE split = 'test'")}
        database.execute("UPDATE annotations_query SET split = 'test'")
    settings.MEDIA_ROOT = tmp_path / "files"
    open_database(f"sqlite:///{tmp_path}/tiebreak.sqlite3")
    migrate_if_needed()

    project = Project.objects.get(slug="shop")
    index = load_index(project)
    for model in project.model_versions.all():
        shaped = set(index.query_pks[could_have_shaped(index, [model.ranking])].tolist())
        assert len(shaped) == model.pair_set.summary["queries"] and not shaped & held_out
    for baseline in project.rankings.filter(kind="baseline", ready=True):
        assert could_have_shaped(index, [baseline]).any()
