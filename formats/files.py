"""The way in: a reader for every table in some files, one at a time."""

import tempfile
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from .batches import Reader
from .columns import KnownFields
from .formats import open_tables, with_group_sizes
from .mapping import Mapping, plain
from .problems import BadFile, quote
from .unpacking import Source, unpack


class Files:
    """Reads documents first, and tables that name queries by text alone last, whatever the files' order."""

    def __init__(self, sources: Sequence[Source], mapping: Mapping, known: KnownFields | None = None) -> None:
        self._sources, self._mapping, self._known = sources, mapping, known or KnownFields()
        self._descriptions: dict[tuple[Source, int], dict[str, Any]] = {}
        self._size = self._size_read = self._size_in_hand = 0
        self._in_hand: Reader | None = None

    def readers(self) -> Generator[Reader, None, None]:
        with tempfile.TemporaryDirectory(prefix="tiebreak-") as scratch:
            files = with_group_sizes(unpack(self._sources, Path(scratch)))
            self._size = sum(source.path.stat().st_size for source in files)
            order = list(files)
            if len(files) > 1:
                order.sort(key=lambda source: self._glance(source, files[source]))
            for source in order:
                self._size_in_hand = source.path.stat().st_size
                with self._open(source, files[source]) as readers:
                    self._check_mapping()
                    for self._in_hand in sorted(readers, key=Reader.turn):
                        yield self._in_hand
                self._size_read += self._size_in_hand

    def fraction_read(self) -> float:
        in_hand = self._in_hand.table.fraction_read() if self._in_hand else 0
        return min((self._size_read + self._size_in_hand * in_hand) / max(self._size, 1), 1)

    def describe(self) -> list[dict[str, Any]]:
        """What was understood of each table, once the readers have ended or been closed."""
        return list(self._descriptions.values())

    def _glance(self, source: Source, group_sizes: Source | None) -> int:
        with self._open(source, group_sizes, KnownFields()) as readers:
            return min(reader.turn() for reader in readers)

    @contextmanager
    def _open(
        self, source: Source, group_sizes: Source | None, known: KnownFields | None = None
    ) -> Iterator[list[Reader]]:
        with ExitStack() as opened:
            tables = open_tables(source, group_sizes, self._mapping, opened)
            readers = [Reader(table, self._mapping, known or self._known) for table in tables]
            self._describe(source, readers)
            opened.callback(self._describe, source, readers)
            yield readers

    def _describe(self, source: Source, readers: list[Reader]) -> None:
        self._descriptions.update(
            {(source, place): reader.describe() for place, reader in enumerate(readers)}
        )

    def _check_mapping(self) -> None:
        found = {plain(column["header"]) for table in self.describe() for column in table["columns"]}
        for header in self._mapping.columns:
            if plain(header) not in found:
                raise BadFile(f"The mapping names a column {quote(header)}, and no file has one.")
