"""Finding and adding an import's queries, and settling their splits."""

import hashlib
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from annotations.importing.revising import QUERY_DETAILS, revise_rows
from annotations.importing.splits import normalised, split_by_hash, twin_key
from annotations.importing.staging import Staging
from annotations.models import Query
from formats import limits
from formats.problems import BadFile, quote
from projects.db.bulk import chunks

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
        self._hidden: dict[str, int] = {}
        self._stated: dict[tuple[int, str], Any] = {}
        self._before: dict[int, dict[str, Any]] = {}
        self._kept_splits: set[int] = set()
        self.by_pk: dict[int, Entry] = {}
        stored = staging.project.queries.values("pk", "source", "split", *QUERY_DETAILS)
        for row in stored.iterator(5000):
            if row["source"] in staging.published:
                self._remember(entry := Entry(**row))
                self.by_pk[entry.pk] = entry
            else:
                self._hidden[row["query_id"]] = row["pk"]

    def add(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Takes a batch's queries. Gives the `query_pk` for each `query_id` and `query` in it."""
        entries = [
            self._entry(row["query_id"], row["query"], row["line"]) for row in rows.iter_rows(named=True)
        ]
        self._write([entry for entry in {id(entry): entry for entry in entries}.values() if not entry.pk])
        for entry, row in zip(entries, rows.iter_rows(named=True), strict=True):
            self._take_details(entry, row)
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
        if entry is None and query_id and query_id not in self._hidden:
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
            raise BadFile(f"{clash} A changed query needs a new id. {PREFIX_HINT}", line=line)
        return entry

    def _remember(self, entry: Entry) -> None:
        self._by_id[entry.query_id] = entry
        if entry.text:
            self._by_text.setdefault(entry.text, []).append(entry)

    def _write(self, entries: list[Entry]) -> None:
        adopted = [entry for entry in entries if entry.query_id in self._hidden]
        fresh = [entry for entry in entries if entry.query_id not in self._hidden]
        rows = [(entry.query_id,) for entry in fresh]
        pks = self._staging.insert_for_keys(Query, ["query_id"], rows, project=self._staging.project)
        self._staging.adopt(Query, adopted_pks := [self._hidden[entry.query_id] for entry in adopted])
        for entry, pk in zip(fresh + adopted, pks + adopted_pks, strict=True):
            entry.pk = pk
            self.by_pk[pk] = entry
        self._staging.counts["queries"] += len(entries)

    def is_new(self, pk: int) -> bool:
        """Whether this import made the row, so that nothing older can point at it."""
        entry = self.by_pk[pk]
        return entry.source is None and self._hidden.get(entry.query_id) != pk

    def _take_details(self, entry: Entry, row: dict[str, Any]) -> None:
        for name in ("context", "group", "split"):
            if (value := row[name]) is None:
                continue
            if (stated := self._stated.setdefault((entry.pk, name), value)) != value:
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
        if entry.source is not None and getattr(entry, name) != value:
            self._before.setdefault(entry.pk, entry.details())
        setattr(entry, name, value)

    def finish(self) -> list[tuple[Entry, dict[str, Any]]]:
        """Settles the new queries. Gives the published ones that change, each with its old details."""
        new = [entry for entry in self.by_pk.values() if entry.source is None]
        changed = [(self.by_pk[pk], before) for pk, before in self._before.items()]
        for entry in new + [entry for entry, _ in changed]:
            entry.twin_key = twin_key(entry.query_id, entry.text, entry.context, entry.group)
        self._rely_on_earlier_changes({before["query_id"] for _, before in changed})
        every = self.by_pk.values()
        sides = {split: {one.twin_key for one in every if one.split == split} for split in ("train", "test")}
        for entry in new:
            of_twin = next((split for split, keys in sides.items() if entry.twin_key in keys), None)
            by_hash = split_by_hash(entry.twin_key, self._staging.project.test_share)
            entry.split = entry.split or of_twin or by_hash
        for chunk in () if self._staging.source.dry_run else chunks(new):
            revise_rows(Query, {entry.pk: {**entry.details(), "split": entry.split} for entry in chunk})
        self._staging.counts["held_out_queries"] = sum(entry.split == "test" for entry in new)
        self._staging.counts["changed_queries"] = len(changed)
        if self._kept_splits:
            self._staging.notes.append(
                f"A query's split is for good, so {len(self._kept_splits):,} kept the one that they had."
            )
        if leaked := sum(entry.split == "test" and entry.twin_key in sides["train"] for entry in new):
            self._staging.notes.append(
                f"Held-out queries with a twin in training are left out of reports: {leaked:,}."
            )
        return changed

    def _rely_on_earlier_changes(self, query_ids: set[str]) -> None:
        """Withdrawing those imports first would restore old details over the new ones."""
        changes = self._staging.project.imports.values_list("pk", "ledger__queries") if query_ids else []
        self._staging.rely_on([pk for pk, changed in changes if query_ids.intersection(changed or ())])


def _id_from(text: str) -> str:
    return text if len(text) <= limits.ID_CHARACTERS else hashlib.sha256(text.encode()).hexdigest()[:20]
