"""What the user says about a file, where its headers and values do not say it themselves."""

import codecs
import re
import unicodedata
from dataclasses import asdict, dataclass, field
from typing import Any

from . import limits

# Those that a user can ask for.
FORMATS = {
    "csv": "CSV or TSV",
    "json": "JSON",
    "jsonl": "JSON Lines",
    "parquet": "Parquet",
    "xlsx": "Excel workbook",
    "letor": "LETOR, SVMlight or RankLib",
    "qrels": "TREC qrels",
    "run": "TREC run",
    "topics": "TREC topics",
    "quepid": "Quepid book",
    "quepid-case": "Quepid case",
    "label-studio": "Label Studio export",
    "workbench": "Search Relevance Workbench list",
    "rank-eval": "_rank_eval request",
    "solr": "Solr response",
    "elasticsearch": "Elasticsearch or OpenSearch response",
    "ubi": "User Behavior Insights",
}
# The rest are told by their headers, in any format of table.
FORMAT_NAMES = FORMATS | {
    "beir": "BEIR",
    "esci": "Amazon ESCI examples",
    "quepid-csv": "Quepid CSV",
    "mturk": "Mechanical Turk results",
    "arena": "arena battles",
    "trl": "TRL data",
}
KINDS = ("queries", "documents", "candidates", "grades", "preferences", "clicks")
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
    "left_system": "system that made the left document",
    "right_system": "system that made the right document",
    "choice": "answer",
    "annotator_answers": "one annotator's answers",
    "probability": "probability that left wins",
    "steps": "steps of the scale (3 or 5)",
    "annotator": "annotator",
    "annotator_kind": "person or model",
    "given_at": "time of the answer",
    "seconds": "seconds spent",
    "comment": "annotator's comment",
    "reason": "why it was asked",
    "search_id": "id of one search",
    "position": "position in the results",
    "clicked": "clicked",
    "added_to_cart": "added to the cart",
    "purchased": "purchased",
    "ignore": "ignored",
}
# Several columns may have one of these roles.
REPEATABLE_ROLES = {"field", "hidden", "feature", "left_text", "right_text", "annotator_answers", "ignore"}
# Ids in qrels, runs and LETOR cannot hold a space or a hash, so our exports write these.
STAND_INS = {" ": "␣", "#": "♯"}
DECIMAL_MARKS = {"point": ".", "comma": ","}
SEPARATORS = {"tab": "\t", "semicolon": ";", "pipe": "|", "comma": ",", "space": " "}
# The options that take one of a few words, each with its name in a message.
WORDS = {
    "format": ("format", list(FORMATS)),
    "kind": ("kind of table", list(KINDS)),
    "separator": ("separator", list(SEPARATORS)),
    "decimal": ("decimal mark", list(DECIMAL_MARKS)),
    "dates": ("way to write dates", ["day-first", "month-first"]),
    "winner": ("side", ["left", "right"]),
    "split": ("split", ["train", "test"]),
    "annotator_kind": ("kind of annotator", ["person", "model"]),
}
NO_HEADER = 0
LAST_HEADER_ROW = 1000


@dataclass(frozen=True)
class Mapping:
    """`columns` gives a header its role; `values` replaces an answer, grade or split by one that we know."""

    columns: dict[str, str] = field(default_factory=dict)
    values: dict[str, str] = field(default_factory=dict)
    format: str = ""
    kind: str = ""
    encoding: str = ""
    separator: str = ""
    # Counted from 1, or NO_HEADER.
    header_row: int | None = None
    decimal: str = ""
    dates: str = ""
    # Only the rows that have this value in this column.
    keep: dict[str, str] = field(default_factory=dict)
    # Columns of lists, whose every item becomes a row.
    unfold: list[str] = field(default_factory=list)
    # For rows that do not say.
    winner: str = ""
    query: str = ""
    split: str = ""
    annotator: str = ""
    annotator_kind: str = ""
    # For LETOR files that each number their queries from 1: keep them apart, or confirm the match.
    query_prefix: str = ""
    same_queries: bool = False
    # Any of the above for one file or sheet alone, by its name.
    files: dict[str, dict[str, Any]] = field(default_factory=dict)

    def of(self, name: str) -> "Mapping":
        """What is said of one table."""
        said = asdict(self)
        for file, part in self.files.items():
            if means_file(file, name):
                said = merged(said, part)
        for option in "columns", "values", "keep":
            said[option] = {key: value for key, value in said[option].items() if value}
        del said["files"]
        return Mapping(**said)

    def __post_init__(self) -> None:
        for part in self.files.values():
            Mapping(**part)
        for role in filter(None, self.columns.values()):
            _check("column role", role, list(ROLES))
        for option, (what, words) in WORDS.items():
            _check(what, getattr(self, option) or words[0], words)
        if not NO_HEADER <= (self.header_row or 0) <= LAST_HEADER_ROW:
            raise ValueError(f"The header's row is from 1 to {LAST_HEADER_ROW:,}, or 0 if there is none.")
        if max(len(self.annotator), len(self.query_prefix)) > limits.NAME_CHARACTERS:
            raise ValueError(
                f"An annotator's name and a prefix may have {limits.NAME_CHARACTERS} characters."
            )
        pairs = [*self.columns.items(), *self.values.items(), *self.keep.items()]
        texts = [self.annotator, self.query_prefix, self.query, *self.unfold, *self.files]
        if "\0" in "".join(texts + [name + value for name, value in pairs]):
            raise ValueError("A mapping cannot hold a NUL character.")
        try:
            codecs.lookup(self.encoding or "utf-8")
            "".encode(self.encoding or "utf-8")
        except (LookupError, ValueError):
            raise ValueError(f'"{self.encoding}" is not a text encoding.') from None


def merged(said: dict[str, Any], more: dict[str, Any]) -> dict[str, Any]:
    """Two parts of a mapping as one. Where they differ, the second wins."""
    return said | {
        key: merged(said.get(key, {}), value) if isinstance(value, dict) else value
        for key, value in more.items()
    }


def means_file(given: str, name: str) -> bool:
    """Whether a name that the user gave is that of a table, or of the workbook or zip that holds it."""
    is_part = name.startswith((f"{given} (", f"{given}/"))
    return is_part or f"/{name}".endswith(f"/{given}") or given.endswith(f"/{name}")


def _check(what: str, value: str, allowed: list[str]) -> None:
    if value not in allowed:
        raise ValueError(f'"{value}" is not a {what}. Use one of: {", ".join(allowed)}.')


def plain(name: str) -> str:
    """A header or an answer without its case, spacing and punctuation: `Query ID` is `queryid`."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())
