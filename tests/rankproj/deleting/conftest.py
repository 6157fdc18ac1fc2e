import uuid
from pathlib import Path

import pytest
from django.apps import apps
from django.conf import settings
from django.db import connection


@pytest.fixture
def db(transactional_db):
    """Wiping SQLite's files needs real commits. Most builds of it leave deleted rows as they are."""
    if connection.vendor == "sqlite":
        connection.cursor().execute("PRAGMA secure_delete = OFF")


def every_row():
    return {
        model._meta.label: sorted(map(repr, model._base_manager.values_list()))
        for model in apps.get_models(include_auto_created=True)
    }


def stored_paths():
    return {path for path in Path(settings.MEDIA_ROOT).rglob("*") if path.is_file()}


def places_of(word):
    """The tables and files in which it can be found."""
    paths = stored_paths()
    if connection.vendor == "sqlite":
        database = Path(connection.settings_dict["NAME"])
        paths |= set(database.parent.iterdir())
    tables = [name for name, rows in every_row().items() if word in "".join(rows)]
    return tables + [path.name for path in paths if word.encode() in path.read_bytes()]


def judge(client, count, held=0, comment="", slug="shop"):
    api = f"/api/v1/projects/{slug}/"
    for one in client.post(f"{api}assignments/", {"count": count + held}).json()["assignments"][:count]:
        answer = {"assignment": one["id"], "choice": "left", "key": uuid.uuid4(), "comment": comment}
        assert client.post(f"{api}judgments/", answer).status_code == 201
