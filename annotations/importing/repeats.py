"""Telling an import's new judgments from those that the project already has.

A judgment with a time is known by it. One without is judged with the rest of its table:
- An annotator's last row about an item counts, unless their answer stands so already.
- Votes that name nobody each count, unless the table holds all of an earlier table's, as a growing log does.
- Nothing counts in a table that was imported before, unless it changes a mind back.
"""

import zlib
from collections import Counter

import numpy as np
import polars as pl
from django.db.models import Count, F, Q
from numpy.typing import NDArray

from annotations.importing.staging import Staging
from annotations.models import Judgment
from formats.lookup import ABSENT, Keys, Lookup, keys_of, mix
from projects.db.bulk import chunks

TIME = pl.Datetime("us", "UTC")
_ANSWER = ["annotator", "left", "right", "kind", "value", "neither"]
_STORED = pl.Schema(
    {
        **dict.fromkeys(("source", "annotator", "left", "right", "kind", "neither"), pl.Int64()),
        **dict.fromkeys(("given_at", "stated_at", "created_at"), TIME),
        **dict.fromkeys(("annotator__name", "annotator__imported_name"), pl.String()),
        "value": pl.Float64(),
    }
)
_AT_THE_DESK = 0
Chosen = NDArray[np.bool_]


class Repeats:
    def __init__(self, staging: Staging) -> None:
        self._staging = staging
        self._models = list(staging.project.annotators.filter(is_model=True).values_list("pk", flat=True))
        # The import that each timed answer came with, and how often each answer is stored.
        self._timed, self._answers = Lookup(), Lookup()
        # By item: the latest answer, and the import that it came with.
        self._latest, self._sources = Lookup(), Lookup()
        # Votes with no annotator and no time, by their table: its import, its time, and whether of grades.
        self._tables: dict[tuple[object, ...], Counter[int]] = {}
        self._imports_by_digest: dict[str, int] = {}
        self._last_digests: dict[str, str] = {}
        published = staging.project.imports.filter(pk__in=staging.published).order_by("published_at")
        for pk, name, digests, named in published.values_list("pk", "name", "ledger__tables", "ledger__read"):
            self._imports_by_digest |= dict.fromkeys(digests or (), pk)
            self._last_digests |= named or dict.fromkeys([name], digests[0] if digests else "")
        # For the ledger: the digests of tables that are new, and of every table by its name.
        self.new_digests: list[str] = []
        self.digests: dict[str, str] = {}

    def start_table(self, name: str, *, of_candidates: bool) -> None:
        self._name, self._of_candidates = name, of_candidates
        self._digest = self._size = 0
        self._timed_in_table = Lookup()

    def load(self, query_pks: list[int]) -> pl.DataFrame:
        """Reads what is stored about these queries. Gives the answers whose stated time lay ahead."""
        stored = Judgment.objects.published(self._staging.project).order_by("given_at", "pk")
        ahead = [_STORED.to_frame()]
        for chunk in chunks(query_pks, 500):
            values = list(stored.filter(query__in=chunk).values_list(*_STORED))
            rows = pl.DataFrame(values, _STORED, orient="row")
            self._remember(rows.with_columns(pl.col("source").fill_null(_AT_THE_DESK)))
            ahead.append(rows.drop_nulls("stated_at"))
        return pl.concat(ahead)

    def _remember(self, rows: pl.DataFrame) -> None:
        # An export has the name that pages show, and the user's own file the name that it gave.
        timed = rows.with_columns(given_at=pl.coalesce("stated_at", "given_at"), name="annotator__name")
        renamed = timed.filter(pl.col("annotator__imported_name") != pl.col("name"))
        exported = rows.drop_nulls("stated_at").with_columns(name="annotator__name")
        for known in timed, renamed.with_columns(name="annotator__imported_name"), exported:
            self._timed.add(_timed_keys(known), known["source"])
        answers = keys_of(rows.select(_ANSWER))
        self._answers.add(answers)
        self._latest.add(self._items(rows), answers)
        self._sources.add(self._items(rows), rows["source"])
        is_untimed = (pl.col("given_at") == pl.col("created_at")) & pl.col("stated_at").is_null()
        votes = rows.with_columns(answer=answers).filter(is_untimed, pl.col("annotator").is_null())
        for table, own in votes.group_by("source", "created_at", pl.col("right").is_null()):
            self._tables.setdefault(table, Counter()).update(own["answer"])

    def see(self, records: pl.DataFrame) -> None:
        """Takes each batch of the table, as it was read."""
        self._digest += _digest(records)
        self._size += len(records)

    def without_timed_repeats(self, rows: pl.DataFrame) -> pl.DataFrame:
        """`rows` have their annotator's `name`."""
        if rows["given_at"].null_count() == len(rows):
            return rows
        keys = _timed_keys(rows)
        sources = self._timed.get(keys)
        known = sources != ABSENT
        known[known] = self._timed_in_table.tally(keys[known]) < self._timed.count(keys[known])
        self._staging.rely_on(np.unique(sources[known]).tolist())
        return rows.filter(~known)

    def in_doubt(self, rows: pl.DataFrame) -> Chosen:
        """The rows that must wait for the end of their table."""
        return rows["given_at"].is_null().to_numpy() & (self._latest.get(self._items(rows)) != ABSENT)

    def came_in_this_import(self) -> bool:
        digest = self._table_digest()
        return digest in self.digests.values() if self._size > 1 else digest == self.digests.get(self._name)

    def finish_table(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Takes all the rows that were in doubt, and gives the new ones."""
        digest, answers = self._table_digest(), keys_of(rows.select(_ANSWER))
        named = rows["annotator"].is_not_null().to_numpy()
        stands = self._latest.get(self._items(rows)) == answers.astype(np.int64)
        earlier = None if self._staging.source.all_new else self._imports_by_digest.get(digest)
        last_of_its_name = self._last_digests.get(self._name)
        same_file = earlier is not None and last_of_its_name == digest
        # A lone vote is too little to know a table by.
        same_votes = same_file or (earlier is not None and self._size > 1)
        # Nor is it an old table if it is a file's next version, or takes back every correction since.
        same_answers = same_file or (same_votes and not last_of_its_name and stands.any())

        new = np.zeros(len(rows), bool)
        if not same_answers:
            new[named] = self._new_answers(rows.filter(named), answers[named], stands[named])
        if not same_votes:
            new[~named] = self._new_votes(answers[~named])
        self._staging.rely_on([earlier, *np.unique(self._sources.get(self._items(rows)[~new])).tolist()])
        is_last = pl.Series(self._items(rows)).is_last_distinct().to_numpy()
        if overruled := int((named & is_last & ~stands & ~new).sum()):
            self._staging.notes.append(
                f"Answers that were imported before and have been corrected since stay so: {overruled:,}."
            )
        self.digests[self._name] = digest
        if earlier is None or new.any():
            self.new_digests.append(digest)
        return rows.filter(new)

    def _items(self, rows: pl.DataFrame) -> Keys:
        """A model's answers to the two orders of a pair both count."""
        if not self._models:
            return item_keys(rows)
        by_model = rows["annotator"].is_in(self._models).fill_null(False).to_numpy()
        return np.where(by_model, keys_of(rows.select("annotator", "left", "right")), item_keys(rows))

    def _table_digest(self) -> str:
        return f"{self._digest % 2**64:016x}"

    def _new_answers(self, rows: pl.DataFrame, answers: Keys, stands: Chosen) -> Chosen:
        items = self._items(rows)
        unseen = Lookup().tally(answers) >= self._answers.count(answers)
        # An old row of a file is no reason to undo what its author has said at the desk since.
        may_overrule = (self._sources.get(items) != _AT_THE_DESK) | self._staging.source.all_new
        is_last = pl.Series(items).is_last_distinct().to_numpy()
        return unseen | (is_last & ((~stands & may_overrule) | np.isin(items, items[unseen])))

    def _new_votes(self, answers: Keys) -> Chosen:
        stored, before = self._answers.count(answers), Lookup().tally(answers)
        if self._of_candidates:
            # A grade in a table of candidates describes the candidate, and comes with each new version.
            return before >= stored
        if self._staging.source.all_new or self._size == 1 or not stored.any():
            return np.ones(len(answers), bool)
        repeated = self._votes_of_earlier_tables(Counter(answers.tolist()))
        new = before >= np.array([repeated[answer] for answer in answers.tolist()])
        if repeated:
            self._staging.notes.append(
                f"{self._name} holds all of an earlier table's votes with no annotator and no time, "
                f"so those do not count again: {repeated.total():,}."
            )
        if alike := int((new & (before < stored)).sum()):
            self._staging.notes.append(
                f"Judgments with no annotator and no time each count, and {alike:,} of these "
                "equal ones that the project had. If they are the same, withdraw this import."
            )
        return new

    def _votes_of_earlier_tables(self, given: Counter[int]) -> Counter[int]:
        """Of each earlier table, oldest first, whose votes are all among those that are left."""
        votes = Judgment.objects.visible(self._staging.project)
        untimed = votes.filter(annotator=None, stated_at=None, given_at=F("created_at"))
        tables = untimed.annotate(of_grades=Q(right=None)).values_list("source", "created_at", "of_grades")
        repeated: Counter[int] = Counter()
        for *table, size in sorted(tables.annotate(Count("pk"))):
            own = self._tables.get(tuple(table), Counter())
            if own.total() == size and all(repeated[vote] + own[vote] <= given[vote] for vote in own):
                repeated.update(own)
                self._staging.rely_on(table[:1])
        return repeated


def item_keys(rows: pl.DataFrame) -> Keys:
    """An annotator's pair, whichever way round, or their candidate."""
    low, high = pl.min_horizontal("left", "right"), pl.max_horizontal("left", "right")
    return keys_of(rows.select("annotator", low=low, high=high))


def _timed_keys(rows: pl.DataFrame) -> Keys:
    return keys_of(rows.select("name", *_ANSWER[1:], "given_at"))


def _digest(records: pl.DataFrame) -> int:
    """The same for the same judgments, in any order, format and process."""
    names = ("left", "right", "outcome", "value", "annotator", "annotator_kind", "given_at")
    parts = [
        pl.coalesce("query_id", "query"),
        *(pl.col(name).cast(pl.String).fill_null("") for name in names),
    ]
    lines = records.select(pl.concat_str(parts, separator="\0").cast(pl.Binary)).to_series().to_list()
    return int(mix(np.fromiter(map(zlib.crc32, lines), np.uint64, len(lines)) + np.uint64(1)).sum())
