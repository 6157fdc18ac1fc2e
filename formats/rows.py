"""Tables whose rows a caller has in hand, read as the tables of files are."""

from collections.abc import Generator, Iterable
from typing import Any

from . import objects
from .batches import Reader
from .columns import KnownFields
from .mapping import Mapping
from .records import Table

# Each table's rows by the table's name. A row holds values by header, as a line of JSON Lines would.
Tables = dict[str, Iterable[dict[str, Any]]]


class RowTables:
    """Reads each table once, in the order given, so its rows may be made as they are needed."""

    def __init__(self, tables: Tables, mapping: Mapping, known: KnownFields) -> None:
        self._tables, self._mapping, self._known = tables, mapping, known
        self._readers: list[Reader] = []

    def readers(self) -> Generator[Reader, None, None]:
        for name, rows in self._tables.items():
            sized = ((number, len(repr(row)), row) for number, row in enumerate(rows, 1))
            table = Table(name, "json", objects.frames(sized), unit="row", may_be_empty=True)
            self._readers.append(Reader(table, self._mapping, self._known))
            yield self._readers[-1]

    def fraction_read(self) -> float:
        return (len(self._readers) - 1) / len(self._tables)

    def describe(self) -> list[dict[str, Any]]:
        return [reader.describe() for reader in self._readers]
