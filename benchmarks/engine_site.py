"""A real engine that holds the films, and a throwaway project with their queries and grades."""

import gzip
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import django
import orjson
from django.core.management import call_command

from tests import real_engines


@contextmanager
def movies_in(kind: str, folder: Path) -> Iterator[Any]:
    """Gives the project's `Engine`, as proposed. TEST_OPENSEARCH or TEST_SOLR names one that is running."""
    scratch = real_engines.new_folder()
    try:
        address = os.environ.get(f"TEST_{kind.upper()}") or real_engines.STARTERS[kind](
            scratch, java_options="-Xms1g -Xmx1g"
        )
        index = f"movies-{uuid.uuid4().hex[:8]}"
        with gzip.open(folder / "corpus.jsonl.gz") as lines:
            real_engines.make_index(kind, address, index, [orjson.loads(line) for line in lines])
        os.environ.update(
            TIEBREAK_DATA_DIR=str(scratch),
            TIEBREAK_SERVER_LIVE=f"{kind} {address}",
            DATABASE_URL="",
            REDIS_URL="",
            DJANGO_SETTINGS_MODULE="rankproj.settings",
        )
        django.setup()
        call_command("ingest", "movies", str(folder / "judgments.tsv.gz"))
        # These need Django to be set up.
        from connectors.engines.setup import add_engine
        from projects.models import Project

        yield add_engine(Project.objects.get(), "live", index=index)
    finally:
        real_engines.stop(scratch)
