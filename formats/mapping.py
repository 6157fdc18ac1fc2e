"""What the user says about a file, where its headers and values do not say it themselves."""

import codecs
import re
import unicodedata
from dataclasses import dataclass, field

from . import limits

FORMATS = {
    "csv": "CSV or TSV",
    "json": "JSON",
    "jsonl": "JSON Lines",
    "parquet": "Parquet",
    "xlsx": "Excel workbook",
    "letor": "LETOR, SVMlight or RankLib",
    "qrels": "TREC qrels",
    "run": "TREC run",
    "quepid": "Quepid book",
    "label-studio": "Label Studio export",
}
KINDS = ("queries", "documents", "candidates", "grades", "preferences")
ROLES = {
    "query_id": "query id",
    "query": "query text",
    "context": "query context",
    "group": "query group",
    "tags": "query tags",
    "split": "train or test",
    "doc_id": "document id",
    "field": "shown to annotators",
    "hidden": "kept, not shown",
    "feature": "feature",
    "rank": "imported rank",
    "system": "system that made the candidate",
    "grade": "grade",
    "left": "left document id",
    "right": "right document id",
    "left_text": "left document text",
    "right_text": "right document text",
    "choice": "answer",
    "probability": "probability that left wins",
    "steps": "steps of the scale (3 or 5)",
    "annotator": "annotator",
    "annotator_kind": "person or model",
    "given_at": "time of the answer",
    "seconds": "seconds spent",
    "comment": "annotator's comment",
    "reason": "why it was asked",
    "ignore": "ignored",
}
# Several columns may have one of these roles.
REPEATABLE_ROLES = {"field", "hidden", "feature", "left_text", "right_text", "ignore"}
# Ids in qrels, runs and LETOR cannot hold a space or a hash, so our exports write these.
STAND_INS = {" ": "␣", "#": "♯"}
DECIMAL_MARKS = {"point": ".", "comma": ","}


@dataclass(frozen=True)
class Mapping:
    """`columns` gives a header its role; `values` replaces an answer, grade or split by one that we know."""

    columns: dict[str, str] = field(default_factory=dict)
    values: dict[str, str] = field(default_factory=dict)
    format: str = ""
    kind: str = ""
    encoding: str = ""
    decimal: str = ""
    # For rows that do not say.
    split: str = ""
    annotator: str = ""
    annotator_kind: str = ""
    # For LETOR files that each number their queries from 1: keep them apart, or confirm the match.
    query_prefix: str = ""
    same_queries: bool = False

    def __post_init__(self) -> None:
        for role in self.columns.values():
            _check("column role", role, list(ROLES))
        _check("format", self.format or "csv", list(FORMATS))
        _check("kind of table", self.kind or KINDS[0], list(KINDS))
        _check("decimal mark", self.decimal or "point", list(DECIMAL_MARKS))
        _check("split", self.split or "train", ["train", "test"])
        _check("kind of annotator", self.annotator_kind or "person", ["person", "model"])
        if max(len(self.annotator), len(self.query_prefix)) > limits.NAME_CHARACTERS:
            raise ValueError(
                f"An annotator's name and a prefix may have {limits.NAME_CHARACTERS} characters."
            )
        if "\0" in "".join(
            [self.annotator, self.query_prefix, *self.columns, *self.values, *self.values.values()]
        ):
            raise ValueError("A mapping cannot hold a NUL character.")
        try:
            codecs.lookup(self.encoding or "utf-8")
            "".encode(self.encoding or "utf-8")
        except (LookupError, ValueError):
            raise ValueError(f'"{self.encoding}" is not a text encoding.') from None


def _check(what: str, value: str, allowed: list[str]) -> None:
    if value not in allowed:
        raise ValueError(f'"{value}" is not a {what}. Use one of: {", ".join(allowed)}.')


def plain(name: str) -> str:
    """A header or an answer without its case, spacing and punctuation: `Query ID` is `queryid`."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())
