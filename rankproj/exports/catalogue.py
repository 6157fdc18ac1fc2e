"""Every export. The command, the API and the page all ask for one through `open_export`."""

from collections.abc import Callable, Generator, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from django.db import connection
from rest_framework import serializers

from annotations.data import judgment_rows
from annotations.models import Query
from projects.db.snapshots import snapshot
from projects.models import Project
from projects.web import tables
from projects.web.errors import Refusal
from rankproj.exports import contents, grades, pairs, rankings
from rankproj.exports.orders import Order
from training.serving.exports import FORMATS as MODEL_FORMATS

MEDIA_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "jsonl": "application/x-ndjson",
    "txt": "text/plain; charset=utf-8",
    "json": "application/json",
    "onnx": "application/octet-stream",
}


@dataclass(frozen=True)
class Export:
    name: str
    title: str
    description: str
    # The first is the default.
    formats: tuple[str, ...]
    write: Callable[[Order], Iterator[bytes]]
    options: tuple[str, ...] = ("split",)


def _write_judgments(order: Order) -> Iterator[bytes]:
    read = judgment_rows.counted_judgments if order.counted else judgment_rows.all_judgments
    return tables.write_table(judgment_rows.COLUMNS, read(order.project, order.split), order.format)


EXPORTS = {
    export.name: export
    for export in [
        Export(
            "judgments",
            "Judgments",
            "Every answer as it was given, with who gave it and when. Corrected answers are included.",
            tables.FORMATS,
            _write_judgments,
            ("split", "counted"),
        ),
        Export(
            "pairs",
            "Pairs with soft targets",
            "What a model learns from: the probability that left beats right, and its weight in answers.",
            tables.FORMATS,
            pairs.write_pairs,
        ),
        Export(
            "grades",
            "Consensus grades",
            "Each candidate's mean grade, or the grade from 0 to 3 that its query's preferences imply.",
            tables.FORMATS,
            grades.write_grades,
        ),
        Export(
            "queries",
            "Queries",
            "Each query with its split, context, group and tags.",
            tables.FORMATS,
            lambda order: contents.write_queries(order.project, order.split, order.format),
        ),
        Export(
            "candidates",
            "Candidates",
            "Each candidate with its current fields and its imported features.",
            ("jsonl",),
            lambda order: contents.write_candidates(order.project, order.split),
        ),
        Export(
            "qrels",
            "TREC qrels",
            "Consensus grades, rounded, for trec_eval and similar tools.",
            ("txt",),
            grades.write_qrels,
        ),
        Export(
            "quepid",
            "Quepid ratings",
            "Consensus grades, rounded, to import into a Quepid case.",
            ("csv",),
            grades.write_quepid,
        ),
        Export(
            "letor",
            "LETOR",
            "Consensus grades with every feature, for RankLib, XGBoost and scikit-learn.",
            ("txt",),
            grades.write_letor,
        ),
        Export(
            "trl",
            "Preferences for TRL",
            "A prompt with a chosen and a rejected text. The file's name counts the ties left out.",
            ("jsonl",),
            pairs.write_trl,
        ),
        Export(
            "run",
            "TREC run",
            "The order that a model, or any other ranking, gives to each query's candidates.",
            ("txt",),
            rankings.write_run,
            ("split", "model", "ranking"),
        ),
        Export(
            "model",
            "Model",
            "A trained model, for rankmath, an ONNX runtime or a search engine.",
            tuple(MODEL_FORMATS),
            rankings.write_model,
            ("model",),
        ),
    ]
}


class ExportOptionsSerializer(serializers.Serializer):
    format = serializers.CharField(required=False, max_length=50, help_text="By default the export's first.")
    split = serializers.ChoiceField(Query.Split.values, required=False, help_text="By default both.")
    counted = serializers.BooleanField(
        required=False, help_text="For judgments: only the answers that count."
    )
    model = serializers.IntegerField(
        required=False,
        min_value=1,
        max_value=2**31 - 1,
        help_text="A model's number. By default the promoted one.",
    )
    ranking = serializers.CharField(
        required=False, max_length=200, help_text="For a run: any ranking, by name."
    )


@dataclass(frozen=True)
class Stream:
    """Close `chunks` when done with it: until then it holds a snapshot of the database."""

    chunks: Generator[bytes, None, None]
    filename: str
    media_type: str
    notes: list[str]


def open_export(project: Project, name: str, options: Mapping[str, Any]) -> Stream:
    """Makes the first bytes at once, so that whatever can be refused is refused before any are sent."""
    if (export := EXPORTS.get(name)) is None:
        message = f"There is no export “{name[:50]}”. The exports are: {', '.join(EXPORTS)}."
        raise Refusal(message, code="not_found", status=404)
    order = _order(project, export, options)
    chunks = _chunks(export, order)
    next(chunks)
    known = order.format in MEDIA_TYPES
    parts = [project.slug, name, *order.name_parts, order.split, None if known else order.format]
    suffix = order.format if known else "json"
    return Stream(chunks, f"{'-'.join(filter(None, parts))}.{suffix}", MEDIA_TYPES[suffix], order.notes)


def _order(project: Project, export: Export, options: Mapping[str, Any]) -> Order:
    serializer = ExportOptionsSerializer(data={name: v for name, v in options.items() if v not in (None, "")})
    if not serializer.is_valid():
        name, problems = next(iter(serializer.errors.items()))
        raise Refusal(f"{name}: {problems[0]}", code="invalid")
    asked = dict(serializer.validated_data)
    format = asked.pop("format", export.formats[0]).lower()
    if format not in export.formats:
        raise Refusal(f"The {export.name} export comes as {' or '.join(export.formats)}, not as “{format}”.")
    for option, value in asked.items():
        if value and option not in export.options:
            raise Refusal(f"The {export.name} export takes no “{option}”.")
    return Order(project, format, **asked)


def _chunks(export: Export, order: Order) -> Generator[bytes, None, None]:
    with snapshot(connection):
        chunks = filter(None, export.write(order))
        first = next(chunks, b"")
        yield b""
        yield first
        yield from chunks
