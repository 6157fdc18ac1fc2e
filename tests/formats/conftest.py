import json
from dataclasses import dataclass

import polars as pl
import pytest

from formats.files import Files
from formats.mapping import Mapping
from formats.problems import BadFile
from formats.unpacking import Source


@dataclass
class Reading:
    """Everything that some files hold, as plain values."""

    batches: list
    tables: list

    def rows(self, part, *columns):
        rows = pl.concat(getattr(batch, part) for batch in self.batches).select(columns or pl.exclude("line"))
        return rows.to_series().to_list() if len(columns) == 1 else rows.rows()

    def contents(self, part="candidates"):
        return [content and json.loads(content) for content in self.rows(part, "content")]

    def features(self):
        return [
            {name: value for name, value in zip(batch.feature_names, row, strict=True) if value == value}
            for batch in self.batches
            if batch.features is not None
            for row in batch.features.tolist()
        ]

    def records(self):
        queries = set(self.rows("queries", "query_id", "query", "split"))
        return queries, self.rows("candidates"), self.rows("judgments"), self.features()

    @property
    def kind(self):
        return self.tables[0]["kind"]

    @property
    def roles(self):
        return {column["header"]: column["role"] for column in self.tables[0]["columns"]}


@pytest.fixture(scope="session")
def read(tmp_path_factory):
    """Reads one file's content, or a dict of them by name."""
    folder = tmp_path_factory.mktemp("files")

    def read(content, **mapping):
        sources = []
        for name, data in (content if isinstance(content, dict) else {"data": content}).items():
            path = folder / str(len(sources))
            path.write_bytes(data.encode() if isinstance(data, str) else data)
            sources.append(Source(name, path))
        files = Files(sources, Mapping(**mapping))
        return Reading([batch for reader in files.readers() for batch in reader.batches()], files.describe())

    return read


@pytest.fixture(scope="session")
def refusal(read):
    def refusal(content, **mapping):
        with pytest.raises(BadFile) as caught:
            read(content, **mapping)
        return str(caught.value)

    return refusal


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr("formats.text.BLOCK_CHARACTERS", 40)
    monkeypatch.setattr("formats.records.BATCH_ROWS", 2)
