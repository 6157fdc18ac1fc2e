"""A Quepid book: its candidates, and then its ratings."""

from collections.abc import Iterator
from typing import Any

from . import objects
from .json_rows import Row, array_rows
from .problems import BadFile
from .records import Table
from .text import Text


def read(name: str, text: Text, same_text: Text) -> list[Table]:
    candidates = objects.frames(_candidates(text))
    ratings = objects.frames(_ratings(same_text))
    return [
        Table(name, "quepid", candidates, text.fraction_read, unit="pair", kind="candidates"),
        Table(
            f"{name} (judgements)",
            "quepid",
            ratings,
            text.fraction_read,
            unit="pair",
            kind="grades",
            may_be_empty=True,
        ),
    ]


def _pairs(text: Text) -> Iterator[tuple[int, int, dict[str, Any], dict[str, Any]]]:
    for number, size, pair in array_rows(text):
        if not isinstance(pair, dict):
            raise BadFile("Each of query_doc_pairs must be an object.", line=number)
        yield number, size, pair, {"query_text": pair.get("query_text"), "doc_id": pair.get("doc_id")}


def _candidates(text: Text) -> Iterator[Row]:
    for number, size, pair, names in _pairs(text):
        fields = pair.get("document_fields") or {}
        if isinstance(fields, str):
            fields = objects.parse_json(fields, number, "document_fields")
        if not isinstance(fields, dict):
            raise BadFile("The fields must be an object.", line=number, column="document_fields")
        details = {key: pair.get(key) for key in ("position", "information_need")}
        yield number, size, {**names, **details, "document_fields": fields}


def _ratings(text: Text) -> Iterator[Row]:
    for number, size, pair, names in _pairs(text):
        for judgement in objects.members(pair, "judgements", number):
            answer = {
                "rating": None if judgement.get("unrateable") else judgement.get("rating"),
                "choice": "cant_judge" if judgement.get("unrateable") else None,
                "user_email": judgement.get("user_email"),
                "explanation": judgement.get("explanation"),
            }
            yield number, size, {**names, **answer}
