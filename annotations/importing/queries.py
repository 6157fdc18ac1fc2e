"""Finding and adding an import's queries, and settling their splits."""

import hashlib
import uuid
from dataclasses import dataclass, field
from typing import Any

import orjson
import polars as pl

from annotations.importing.revising import QUERY_DETAILS, revise_rows
from annotations.importing.revival import WithdrawnQueries
from annotations.importing.splits import normalised, split_by_hash, twin_key
from annotations.importing.staging import Staging
from annotations.models import Query
from formats import limits
from formats.problems import BadFile, quote
from projects.db.bulk import chunks

_DRAFTED = ("query_id", "text", "context", "group", "tags", "twin_key", "split")
PREFIX_HINT = (
    "If two files each number their own queries, import them one at a time, each with a query prefix."
)


@dataclass(slots=True)
class Entry:
    query_id: str
    text: str = ""
    context: str = ""
    group: str = ""
    tags: list[str] = field(default_factory=list)
    twin_key: str = ""
    split: str = ""
    pk: int = 0
    # The import that published it, or None for one that is new.
    source: int | None = None

    def details(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in QUERY_DETAILS}


class Queries:
    """Holds every query of the project in memory: there are twenty or more candidates to each."""

    def __init__(self, staging: Staging) -> None:
        self._staging = staging
        self._by_id: dict[str, Entry] = {}
        self._by_text: dict[str, list[Entry]] = {}
        self._withdrawn = WithdrawnQueries(staging)
        self._stated: dict[tuple[int, str], Any] = {}
        self._before: dict[int, dict[str, Any]] = {}
        self._kept_splits: set[int] = set()
        # Of new rows that have not changed since they were written: the split that they were written with.
        self._written: dict[int, str] = {}
        self.by_pk: dict[int, Entry] = {}
        stored = Query.objects.filter(project=staging.project, source__in=staging.published)
        for row in stored.values("pk", "source", "split", *QUERY_DETAILS).iterator(5000):
            self._remember(entry := Entry(**row))
            self.by_pk[entry.pk] = entry
        # What is to be set as the import is published.
        self.revisions: dict[int, dict[str, Any]] = {}

    def add(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Takes a batch's queries. Gives the `query_pk` for each `query_id` and `query` in it."""
        records = rows.to_dicts()
        entries = [self._entry(row["query_id"], row["query"], row["line"]) for row in records]
        new = {entry.query_id: entry for entry in entries if not entry.pk}
        for entry, row in zip(entries, records, strict=True):
            self._take_details(entry, row)
        self._write(list(new.values()))
        self._staging.rely_on({entry.source for entry in entries})
        pks = pl.Series("query_pk", [entry.pk for entry in entries], pl.Int64)
        return rows.select("query_id", "query", pks).unique()

    def _entry(self, query_id: str | None, text: str | None, line: int) -> Entry:
        same_text = self._by_text.get(text or "", [])
        if query_id is None and len(same_text) > 1:
            ids = " and ".join(quote(entry.query_id) for entry in same_text[:2])
            raise BadFile(f"The queries {ids} both have this text. Add a query_id column.", line=line)
        if query_id is None and same_text:
            return same_text[0]
        entry = self._by_id.get(query_id or _id_from(text or ""))
        if entry is None and query_id:
            # An earlier file named it by its text alone.
            entry = next((entry for entry in same_text if entry.query_id == _id_from(entry.text)), None)
            if entry:
                del self._by_id[entry.query_id]
                self._change(entry, "query_id", query_id)
                self._by_id[query_id] = entry
        if entry is None:
            self._remember(entry := Entry(query_id or _id_from(text or ""), text or ""))
        elif text and not entry.text:
            self._change(entry, "text", text)
            self._by_text.setdefault(text, []).append(entry)
        elif query_id and text and text != entry.text and normalised(text) != normalised(entry.text):
            clash = f"The query {quote(query_id)} is {quote(entry.text)}, and here it is {quote(text)}."
            advice = "A changed query needs a new id, unless you first withdraw the imports that have it."
            raise BadFile(f"{clash} {advice} {PREFIX_HINT}", line=line)
        return entry

    def _remember(self, entry: Entry) -> None:
        self._by_id[entry.query_id] = entry
        if entry.text:
            self._by_text.setdefault(entry.text, []).append(entry)

    def _write(self, entries: list[Entry]) -> None:
        withdrawn, staging = self._withdrawn, self._staging
        if withdrawn.ids:
            # A query that keeps its id comes first, before a twin can take its row.
            for entry in sorted(entries, key=lambda entry: not withdrawn.has(entry.query_id, entry.text)):
                entry.pk = withdrawn.revive(entry.query_id, entry.text, entry.context)
            staging.revive(Query, [entry.pk for entry in entries if entry.pk])
        fresh = [entry for entry in entries if not entry.pk]
        rows = [self._first_draft(entry) for entry in fresh]
        pks = staging.insert_for_keys(Query, _DRAFTED, rows, project=staging.project)
        for entry, pk, (*_, split) in zip(fresh, pks, rows, strict=True):
            entry.pk, self._written[pk] = pk, split
        self.by_pk |= {entry.pk: entry for entry in entries}
        staging.counts["queries"] += len(entries)

    def _first_draft(self, entry: Entry) -> tuple[str, ...]:
        """The row as far as it is known. Most stay so, and need not be written again."""
        entry.twin_key = twin_key(entry.query_id, entry.text, entry.context, entry.group)
        split = entry.split or split_by_hash(entry.twin_key, self._staging.project.test_share)
        # An id that a withdrawn query holds is free only once this import is published.
        query_id = uuid.uuid4().hex if entry.query_id in self._withdrawn.ids else entry.query_id
        tags = orjson.dumps(entry.tags).decode()
        return query_id, entry.text, entry.context, entry.group, tags, entry.twin_key, split

    def is_new(self, pk: int) -> bool:
        """Whether this import made the row, so that nothing older can point at it."""
        return self.by_pk[pk].source is None and pk not in self._withdrawn.revived

    def _take_details(self, entry: Entry, row: dict[str, Any]) -> None:
        for name in ("context", "group", "split"):
            if (value := row[name]) is None:
                continue
            if (stated := self._stated.setdefault((id(entry), name), value)) != value:
                cause = f"The query {quote(entry.query_id)} has the {name} {quote(stated)}"
                raise BadFile(
                    f"{cause}, and here {quote(value)}. Two queries need two ids.", line=row["line"]
                )
            if name != "split" or entry.source is None:
                self._change(entry, name, value)
            elif value != entry.split:
                self._kept_splits.add(entry.pk)
        if row["tags"]:
            self._change(entry, "tags", list(dict.fromkeys([*entry.tags, *row["tags"]])))

    def _change(self, entry: Entry, name: str, value: Any) -> None:
        if getattr(entry, name) == value:
            return
        if entry.source is not None:
            self._before.setdefault(entry.pk, entry.details())
        self._written.pop(entry.pk, None)
        setattr(entry, name, value)

    def finish(self) -> list[tuple[Entry, dict[str, Any]]]:
        """Settles the new queries. Gives the published ones that change, each with its old details."""
        new = [entry for entry in self.by_pk.values() if entry.source is None]
        changed = [(self.by_pk[pk], before) for pk, before in self._before.items()]
        for entry in new + [entry for entry, _ in changed]:
            if entry.pk not in self._written:
                entry.twin_key = twin_key(entry.query_id, entry.text, entry.context, entry.group)
        self._rely_on_earlier_changes({before["query_id"] for _, before in changed})
        every = self.by_pk.values()
        sides = {split: {one.twin_key for one in every if one.split == split} for split in ("train", "test")}
        for entry in new:
            of_twin = next((split for split, keys in sides.items() if entry.twin_key in keys), None)
            by_hash = split_by_hash(entry.twin_key, self._staging.project.test_share)
            entry.split = entry.split or of_twin or by_hash
        self._store(new + [entry for entry, _ in changed])
        self._staging.counts["held_out_queries"] = sum(entry.split == "test" for entry in new)
        self._staging.counts["changed_queries"] = len(changed)
        if self._kept_splits:
            self._staging.notes.append(
                f"A query's split is for good, so {len(self._kept_splits):,} kept the one that they had."
            )
        if leaked := sum(entry.split == "test" and entry.twin_key in sides["train"] for entry in new):
            self._staging.notes.append(
                f"Held-out queries that repeat a training query are left out of reports: {leaked:,}."
            )
        return changed

    def _store(self, entries: list[Entry]) -> None:
        """Rows that only this import has seen are written now, which keeps the publishing step short."""
        at_once: dict[int, dict[str, Any]] = {}
        for entry in entries:
            is_free = self.is_new(entry.pk) and entry.query_id not in self._withdrawn.ids
            if not is_free or self._written.get(entry.pk) != entry.split:
                (at_once if is_free else self.revisions)[entry.pk] = entry.details() | {"split": entry.split}
        for pks in () if self._staging.source.dry_run else chunks(list(at_once)):
            revise_rows(Query, {pk: at_once[pk] for pk in pks})

    def _rely_on_earlier_changes(self, query_ids: set[str]) -> None:
        """Withdrawing those imports first would restore old details over the new ones."""
        changes = self._staging.project.imports.values_list("pk", "ledger__queries") if query_ids else []
        self._staging.rely_on([pk for pk, changed in changes if query_ids.intersection(changed or ())])


def _id_from(text: str) -> str:
    return text if len(text) <= limits.ID_CHARACTERS else hashlib.sha256(text.encode()).hexdigest()[:20]
