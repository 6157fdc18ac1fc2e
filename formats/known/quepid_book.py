"""A Quepid book: its candidates, and then its ratings."""

from collections.abc import Iterator
from typing import Any

from .. import objects
from ..json_rows import Row, objects_at
from ..problems import BadFile
from ..records import Table
from .signatures import TextFile

_PAIRS = "query_doc_pairs.*"


def matches(file: TextFile) -> bool:
    is_a_bare_list = {"*.query_text", "*.doc_id"} <= file.paths and {
        "*.judgements",
        "*.document_fields",
    } & file.paths
    return _PAIRS in file.paths or bool(is_a_bare_list)


def read(file: TextFile) -> list[Table]:
    path = "*" if "*" in file.paths else _PAIRS
    candidates = file.table_of(
        "quepid", _candidates(objects_at(file.text, path)), unit="pair", kind="candidates"
    )
    rows = _ratings(objects_at(file.open_again(), path))
    ratings = file.table_of("quepid", rows, unit="pair", kind="grades", may_be_empty=True)
    ratings.name = f"{file.name} (judgements)"
    return [candidates, ratings]


def _names(pair: dict[str, Any]) -> dict[str, Any]:
    return {"query_text": pair.get("query_text"), "doc_id": pair.get("doc_id")}


def _candidates(pairs: Iterator[Row]) -> Iterator[Row]:
    for number, size, pair in pairs:
        fields = pair.get("document_fields") or {}
        if isinstance(fields, str):
            fields = objects.parse_json(fields, number, "document_fields")
        if not isinstance(fields, dict):
            raise BadFile("The fields must be an object.", line=number, column="document_fields")
        details = {key: pair.get(key) for key in ("position", "information_need")}
        yield number, size, {**_names(pair), **details, "document_fields": fields}


def _ratings(pairs: Iterator[Row]) -> Iterator[Row]:
    for number, size, pair in pairs:
        for judgement in objects.members(pair, "judgements", number):
            answer = {
                "rating": None if judgement.get("unrateable") else judgement.get("rating"),
                "choice": "cant_judge" if judgement.get("unrateable") else None,
                "user_email": judgement.get("user_email"),
                "explanation": judgement.get("explanation"),
            }
            yield number, size, {**_names(pair), **answer}
