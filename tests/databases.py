"""A pytest plugin that gives each test of a database one case for each kind that `--database` names.

Each pytest process migrates each kind once. All of them share one PostgreSQL server.
"""

import os
import runpy
import shutil
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cache
from importlib.util import find_spec
from unittest.mock import patch

import pytest
from django.contrib.contenttypes.models import ContentType
from django.core.management import call_command
from django.db import connections
from django.db.utils import ConnectionHandler

from tests import harness

KINDS = ["sqlite", "postgresql"]
# Nothing that the shared server holds has to outlive a crash.
NOT_DURABLE = "-c fsync=off -c synchronous_commit=off -c full_page_writes=off"


def pytest_addoption(parser):
    parser.addoption("--database", choices=[*KINDS, "both"], default="sqlite", help="default: sqlite")


def pytest_generate_tests(metafunc):
    """Browser tests are about the pages, and stay on SQLite. A test may also name its own kinds."""
    test, fixtures = metafunc.definition, set(metafunc.fixturenames)
    uses_database = fixtures & {"db", "transactional_db"} or test.get_closest_marker("django_db")
    names_its_own = any("database" in mark.args[0] for mark in test.iter_markers("parametrize"))
    if uses_database and not names_its_own and not fixtures & {"page", "site"}:
        chosen = metafunc.config.getoption("database")
        metafunc.parametrize("database", KINDS if chosen == "both" else [chosen])


@cache
def _start_postgres(config):
    server = harness.Postgres(NOT_DURABLE)
    config.add_cleanup(server.close)
    return server


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node):
    """Under xdist the main process owns the server. If it is not installed, the tests that need it say so."""
    with suppress(harness.MissingProgram):
        node.workerinput["postgres_port"] = _start_postgres(node.config).port


@pytest.fixture(scope="session")
def postgres(pytestconfig):
    if port := getattr(pytestconfig, "workerinput", {}).get("postgres_port"):
        return harness.RunningPostgres(port)
    with harness.skip_if_missing():
        return _start_postgres(pytestconfig)


@pytest.fixture(autouse=True)
def database():
    """The kind of database, unless the test is parametrized with one."""
    return "sqlite"


def connection_to(url):
    """With the options that the product's settings give it."""
    with patch.dict(os.environ, DATABASE_URL=url):
        return ConnectionHandler(runpy.run_path(find_spec("rankproj.settings").origin)["DATABASES"])[
            "default"
        ]


@contextmanager
def as_default(connection):
    """For this thread, and for those that start meanwhile."""

    def switch(to):
        connections["default"], connections.settings["default"] = to, to.settings_dict
        ContentType.objects.clear_cache()

    usual = connections["default"]
    switch(connection)
    try:
        yield
    finally:
        switch(usual)


@pytest.fixture(scope="session")
def migrated_database(request, tmp_path_factory, django_db_blocker):
    """Gives the URL of a new database of a kind, with today's tables."""

    def new(kind, copy_of=None):
        if kind == "postgresql":
            return request.getfixturevalue("postgres").new_database(copy_of or "template1")
        path = tmp_path_factory.mktemp("database") / "tiebreak.sqlite3"
        if copy_of:
            shutil.copy(copy_of.removeprefix("sqlite:///"), path)
        return f"sqlite:///{path}"

    @cache
    def template(kind):
        connection = connection_to(url := new(kind))
        with django_db_blocker.unblock(), as_default(connection):
            call_command("migrate", verbosity=0, skip_checks=True)
            connection.close()
        return url

    return lambda kind: new(kind, copy_of=template(kind))


@pytest.fixture(scope="session")
def shared_connection(migrated_database):
    return cache(lambda kind: connection_to(migrated_database(kind)))


@pytest.fixture
def django_db_setup(database, shared_connection, django_test_environment):
    """Takes the place of pytest-django's, which knows one database."""
    with as_default(shared_connection(database)):
        yield


@pytest.fixture
def open_database(django_db_blocker):
    """Makes the database at a URL the default one, for a test that replaces tables, as restoring does."""
    with django_db_blocker.unblock(), ExitStack() as stack:
        yield lambda url: stack.enter_context(as_default(stack.enter_context(closing(connection_to(url)))))
