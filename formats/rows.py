"""Tables whose rows a caller has in hand, read as the tables of files are."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from itertools import chain, islice
from typing import Any

from . import objects
from .batches import Reader
from .columns import KnownFields
from .files import check_mapping
from .known import label_studio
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
            reader = Reader(_table(name, iter(rows)), self._mapping, self._known)
            self._readers.append(reader)
            with closing(reader):
                if len(self._tables) == 1 and reader.columns.all:
                    check_mapping(self._mapping, [reader])
                yield reader

    def fraction_read(self) -> float:
        return (len(self._readers) - 1) / len(self._tables)

    def describe(self) -> list[dict[str, Any]]:
        return [reader.describe() for reader in self._readers]


def _table(name: str, rows: Iterator[dict[str, Any]]) -> Table:
    first = list(islice(rows, 1))
    sized = ((number, len(repr(row)), row) for number, row in enumerate(chain(first, rows), 1))
    if first and label_studio.is_task(first[0]):
        return label_studio.of_tasks(name, sized)
    return Table(name, "json", objects.frames(sized), unit="row", may_be_empty=True)
