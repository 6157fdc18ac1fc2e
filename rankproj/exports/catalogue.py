"""Every export. The command, the API and the page all ask for one through `open_export`."""

import math
from collections.abc import Callable, Generator, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from django.db import connection
from rest_framework import serializers

from annotations.data import judgment_rows
from annotations.data.changes import Unscored, unshelve
from annotations.models import Query
from projects.db.snapshots import snapshot
from projects.errors import Refusal
from projects.models import Project
from projects.web import tables
from rankproj.exports import contents, features, grades, pairs, rankings
from rankproj.exports.emptiness import NO_GRADES, NO_PAIRS, why_empty
from rankproj.exports.orders import Order
from training.runs.model_numbers import model_number_field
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
    of_judgments: bool = True
    # Why it is empty, where queries, candidates and judgments are all there.
    when_empty: str = NO_GRADES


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
            when_empty="none of the answers counts.",
        ),
        Export(
            "pairs",
            "Pairs with soft targets",
            "What a model learns from: the probability that left beats right, and its weight in answers.",
            tables.FORMATS,
            pairs.write_pairs,
            when_empty=NO_PAIRS,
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
            of_judgments=False,
        ),
        Export(
            "candidates",
            "Candidates",
            "Each candidate with its current fields and its imported features.",
            ("jsonl",),
            lambda order: contents.write_candidates(order.project, order.split),
            of_judgments=False,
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
            "workbench",
            "Search Relevance Workbench",
            "Consensus grades as a judgment list for OpenSearch.",
            ("json",),
            grades.write_workbench,
        ),
        Export(
            "letor",
            "LETOR",
            "Consensus grades, rounded, with every feature, for XGBoost, RankLib and scikit-learn.",
            ("txt",),
            features.write_letor,
        ),
        Export(
            "lightgbm",
            "LightGBM",
            "The same grades and features as a table of numbers, for LightGBM or a data frame.",
            ("csv",),
            features.write_lightgbm,
        ),
        Export(
            "trl",
            "Preferences for TRL",
            "A prompt with a chosen and a rejected text, and the probability that the chosen one wins.",
            ("jsonl",),
            pairs.write_trl,
            ("split", "min_margin"),
            when_empty="no pair with text has a winner, by the margin that was asked for.",
        ),
        Export(
            "run",
            "TREC run",
            "The order that a model, or any other ranking, gives to each query's candidates.",
            ("txt",),
            rankings.write_run,
            ("split", "model", "ranking"),
            of_judgments=False,
            when_empty="the ranking scores none of these candidates.",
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
    model = model_number_field("the promoted one")
    ranking = serializers.CharField(
        required=False, max_length=200, help_text="For a run: any ranking, by name."
    )
    min_margin = serializers.FloatField(
        required=False,
        min_value=0,
        max_value=1,
        help_text="For trl: the least lead of chosen over rejected. 0.2 keeps 60 to 40 and stronger.",
    )

    def validate_min_margin(self, margin: float) -> float:
        if math.isnan(margin):
            raise serializers.ValidationError("A valid number is required.")
        return margin


@dataclass(frozen=True)
class Stream:
    """Close `chunks` when done with it: until then it holds a snapshot of the database."""

    chunks: Generator[bytes, None, None]
    filename: str
    media_type: str
    notes: list[str]
    # Where it holds nothing. The notes say so too.
    why_empty: str


def open_export(project: Project, name: str, options: Mapping[str, Any]) -> Stream:
    """Makes the first bytes at once, so that whatever can be refused is refused before any are sent."""
    if (export := EXPORTS.get(name)) is None:
        message = f"There is no export “{name[:50]}”. The exports are: {', '.join(EXPORTS)}."
        raise Refusal(message, code="not_found", status=404)
    order = _order(project, export, options)
    chunks = _chunks(export, order)
    try:
        next(chunks)
    except Unscored as unscored:
        # Nothing could be written inside the export's snapshot.
        unshelve(unscored.ranking)
        raise
    if order.why_empty:
        order.notes.append(order.why_empty)
        order.name_parts.append("empty")
    known = order.format in MEDIA_TYPES
    parts = [project.slug, name, *order.name_parts, order.split, None if known else order.format]
    suffix = order.format if known else "json"
    filename = f"{'-'.join(filter(None, parts))}.{suffix}"
    return Stream(chunks, filename, MEDIA_TYPES[suffix], order.notes, order.why_empty)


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
        if not (first.partition(b"\n")[2] if order.format == "csv" else first):
            order.why_empty = why_empty(order, of_judgments=export.of_judgments, otherwise=export.when_empty)
        yield b""
        yield first
        yield from chunks
