"""The way in: a reader for every table in some files, one at a time."""

import tempfile
from collections.abc import Generator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from . import headers
from .batches import Reader
from .columns import KnownFields
from .mapping import Mapping, means_file
from .opening import open_tables, with_group_sizes
from .problems import BadFile, listed, quote
from .records import Table
from .unpacking import Source, unpack


class Files:
    """Looks at every table before any is read, and reads them in their turn, whatever the files' order."""

    def __init__(self, sources: Sequence[Source], mapping: Mapping, known: KnownFields | None = None) -> None:
        self._sources, self._mapping, self._known = sources, mapping, known or KnownFields()
        # Each with its share of its file's size.
        self._sizes: dict[Reader, float] = {}
        self._size_read = 0.0
        self._in_hand: Reader | None = None

    def readers(self) -> Generator[Reader, None, None]:
        with tempfile.TemporaryDirectory(prefix="tiebreak-") as scratch, ExitStack() as opened:
            for source, group_sizes in with_group_sizes(unpack(self._sources, Path(scratch))).items():
                tables = self._tables(source, group_sizes, opened)
                for table in tables:
                    reader = opened.enter_context(closing(Reader(table, self._mapping, self._known)))
                    self._sizes[reader] = source.path.stat().st_size / len(tables)
            self._sizes = dict(sorted(self._sizes.items(), key=lambda pair: pair[0].turn()))
            check_mapping(self._mapping, list(self._sizes))
            for reader in self._sizes:
                reader.check()
            for reader, size in self._sizes.items():
                self._in_hand = reader
                yield reader
                self._size_read += size

    def fraction_read(self) -> float:
        in_hand = self._sizes[self._in_hand] * self._in_hand.fraction_read() if self._in_hand else 0
        return min((self._size_read + in_hand) / max(sum(self._sizes.values()), 1), 1)

    def describe(self) -> list[dict[str, Any]]:
        """What was understood of each table so far."""
        return [reader.describe() for reader in self._sizes]

    def _tables(self, source: Source, group_sizes: Source | None, opened: ExitStack) -> list[Table]:
        """A file that cannot be opened is a table too, so that the user can say how to read it."""
        try:
            return open_tables(source, group_sizes, self._mapping, opened)
        except BadFile as problem:
            return [Table(source.name, "", iter(()), doubt=problem)]


def check_mapping(mapping: Mapping, readers: list[Reader]) -> None:
    """Refuses a name that nothing has, which is a slip that would otherwise change nothing."""
    for reader in readers:
        reader.check_opened()
    parts = [(readers, mapping)]
    for file, said in mapping.files.items():
        if not (meant := [reader for reader in readers if means_file(file, reader.table.name)]):
            names = listed([reader.table.name for reader in readers])
            raise BadFile(f"The mapping names a file {quote(file)}, and there is only {names}.")
        parts.append((meant, Mapping(**said)))
    for meant, part in parts:
        if not all(reader.has_met_all_columns() for reader in meant):
            continue
        found = [header for reader in meant for header in reader.columns.all]
        for name, said_of_it in (part.columns | part.keep).items():
            if said_of_it and not headers.mapped(found, {name: name}):
                raise BadFile(
                    f"The mapping names a column {quote(name)}. The columns are {listed(found, 12)}."
                )
