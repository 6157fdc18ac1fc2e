"""New primary keys for an archive's rows, in the same order as the old, since the newest row often wins."""

from typing import Any

import numpy as np
from django.db import connection, transaction
from numpy.typing import ArrayLike, NDArray

from annotations.index import Positions

# No row has this id. An id that pointed at nothing must not come to point at another project's row.
NO_ROW = 0


class NewIds:
    def __init__(self) -> None:
        self._old: dict[Any, NDArray[np.int64]] = {}
        self._new: dict[Any, NDArray[np.int64]] = {}
        self._positions: dict[Any, Positions] = {}

    def add(self, model: Any, old: ArrayLike, new: ArrayLike) -> None:
        self._old[model] = np.asarray(old, np.int64)
        self._new[model] = np.append(np.asarray(new, np.int64), NO_ROW)
        self._positions[model] = Positions(self._old[model])

    def of(self, model: Any, old: ArrayLike) -> NDArray[np.int64]:
        return self._new[model][self._positions[model](old)]

    def last_up_to(self, model: Any, old: int) -> int:
        """The new id of the last row whose old id was at most `old`."""
        return int(self._new[model][np.searchsorted(self._old[model], old, side="right") - 1])


def reserve_ids(model: Any, count: int) -> NDArray[np.int64]:
    """Rising ids that the database will give to no other row."""
    table = model._meta.db_table
    with transaction.atomic(), connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("SELECT pg_get_serial_sequence(%s, 'id')", [table])
            sequence = cursor.fetchone()[0]
            cursor.execute("SELECT ARRAY(SELECT nextval(%s) FROM generate_series(1, %s))", [sequence, count])
            return np.sort(np.array(cursor.fetchone()[0], np.int64))
        cursor.execute("SELECT seq FROM sqlite_sequence WHERE name = %s", [table])
        (last,) = cursor.fetchone() or (0,)
        cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
        cursor.execute("INSERT INTO sqlite_sequence (name, seq) VALUES (%s, %s)", [table, last + count])
        return np.arange(last + 1, last + count + 1)
