"""Small files in the shapes that people have, through the command and through the upload page."""

import re
import shlex
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

import pytest
from django.core.files.base import ContentFile
from django.core.management import CommandError, call_command

from annotations.models import Annotator, Candidate, Document, Field, Import, Judgment

FOLDER = Path(__file__).parent / "cases"
GERMAN = {"Suchbegriff": "query", "Artikel": "doc_id"}
SIX_GRADES = [0, 0, 1, 1, 3, 3]


@dataclass
class Case:
    """`remedies` start the labels of those that the user takes. `columns` and `values` fill in a template."""

    files: str
    right: dict
    remedies: list = field(default_factory=list)
    columns: dict = field(default_factory=dict)
    values: dict = field(default_factory=dict)


def titles(first, second):
    return {"titles": {first, second}, "candidates": 12}


CASES = [
    Case("answer-key-beside-chosen/*", {"winners": {"Right": 5}}),
    Case("rater-columns/*", {"features": ["bm25"], "annotators": 0}, ["Ignore them"]),
    Case("rater-columns/*", {"features": ["bm25"], "annotators": 3}, ["Each is one annotator's"]),
    Case("quepid-judge-columns/*", {"judgments": 13, "annotators": 3, "features": []}),
    Case("ranking-lines/*", {"ranked": 6, "candidates": 6, "judgments": 0}, ["There is no header, and"]),
    Case("subtopic-qrels/*", {"by_document": {"d1": 1, "d2": 0, "d3": 1}, "judgments": 3}),
    Case("mturk-rejected/*", {"values": [1] * 4, "annotators": 2, "note": "rejected: 2"}),
    Case("negative-grades/*", {"by_document": {"b": 2, "c": 0, "d": 1, "e": 0}}),
    Case("star-rating/*", {"features": ["price", "rating"], "judgments": 0}, ["It is the document's own"]),
    Case("quepid-case/*", {"queries": 2, "values": SIX_GRADES}),
    Case(
        "arena-battles/*",
        {
            "texts": 5,
            "systems": {"alpha-7b": 5, "beta-9b": 5},
            "in_order": [(1, False), (0, False), (0.5, False), (0.5, True), (1, False)],
        },
    ),
    Case("triples/*", {"winners": {"Good": 5}}),
    Case("winner-loser/*", {"winners": {"d1": 2, "d2": 1, "d4": 1, "d5": 1}, "shown": []}),
    Case("esci/*", {"values": [0, 0, 1, 2, 3, 3], "features": []}),
    Case("header-row/*.csv", {"candidates": 24}, columns=GERMAN),
    Case("header-row/*.xlsx", {"candidates": 24}, columns={"Suchbegriff": "query", "Artikel-Nr.": "doc_id"}),
    Case(
        "unknown-headers/*",
        {"candidates": 24, "features": ["Preis"], "shown": ["Bezeichnung"]},
        columns=GERMAN,
    ),
    Case("no-header/queries.tsv", {"texts": 5}, ["There is no header, and the columns are: query id"]),
    Case(
        "no-header/*",
        {"texts": 6, "shared_documents": 5, "winners": {"A": 5}, "shown": ["text"]},
        [
            f"There is no header, and the columns are: {start}"
            for start in ("document id", "query id", "query text")
        ],
    ),
    Case("tsv-with-a-quote/*", {"shared_documents": 5}),
    Case("row-id/*", {"doc_ids": {f"50000{n}" for n in range(1, 6)}, "features": [], "judgments": 6}),
    Case("code-pages/turkish.csv", titles("Sağlam meşe mutfak masası", "Işıklı okuma lambası")),
    Case("code-pages/polish.csv", titles("Solidny stół dębowy do kuchni", "Żółta lampa stołowa z abażurem")),
    Case("code-pages/russian.csv", titles("Массивный дубовый стол для кухни", "Настольная лампа")),
    Case("code-pages/japanese.csv", titles("丈夫な樫の木の机です", "読書用のランプ")),
    Case("quepid-detailed/*", {"ranked": 6, "features": ["price"], "shown": ["Title"], "judgments": 5}),
    Case("system-name/*", {"shown": ["result"], "features": [], "candidates": 6}),
    Case("quepid-unrated/*", {"queries": 3, "values": SIX_GRADES}),
    Case(
        "late-repeat/*",
        {"values": [1, 2, 2, 2, 2, 2], "candidates": 5},
        values={"Exact": "2", "Partial": "1"},
    ),
    Case("dates/day-first.csv", {"judgments": 6, "first_time": datetime(2024, 3, 14, 9, 30, tzinfo=UTC)}),
    Case("dates/year-first.csv", {"judgments": 6, "first_time": datetime(2024, 3, 14, 9, 30, tzinfo=UTC)}),
    Case("implicit-prompt/*", {"texts": 5, "candidates": 10, "winners": {"Good": 5}}),
    Case("search-relevance/*", {"texts": 2, "values": SIX_GRADES}),
    Case("rank-eval/*", {"texts": 2, "values": SIX_GRADES}),
    Case("trec-topics/*", {"texts": 2}),
    Case("list-label/*", {"values": SIX_GRADES}, values={"Perfect": "3", "Related": "1", "Off topic": "0"}),
]


def outcome(view):
    """All that a case may ask about."""
    judgments = list(Judgment.objects.select_related("left__query").order_by("given_at", "pk"))
    won = (judgment.left for judgment in judgments if judgment.right_id and judgment.value == 1)
    winners = (view.contents.get((one.query.query_id, one.doc_id), {}).get("text", one.doc_id) for one in won)
    return {
        "queries": len(view.texts),
        "texts": len(set(filter(None, view.texts.values()))),
        "candidates": len(view.candidates),
        "doc_ids": {doc_id for _, doc_id in view.candidates},
        "shared_documents": Document.objects.filter(query=None).count(),
        "titles": {content.get("title", "").rpartition(" ")[0] for content in view.contents.values()},
        "systems": Counter(Candidate.objects.values_list("system", flat=True)),
        "ranked": len(view.rankings.get("imported rank", ())),
        "features": sorted(Field.objects.filter(type="number", feature=True).values_list("name", flat=True)),
        "shown": sorted(Field.objects.filter(shown=True).values_list("name", flat=True)),
        "annotators": Annotator.objects.exclude(imported_name=None).exclude(imported_name="").count(),
        "judgments": len(judgments),
        "values": sorted(judgment.value for judgment in judgments),
        "in_order": [(judgment.value, judgment.neither) for judgment in judgments],
        "by_document": {judgment.left.doc_id: judgment.value for judgment in judgments},
        "winners": Counter(winner.split()[0] for winner in winners),
        "first_time": judgments and judgments[0].given_at,
    }


def check(case, view):
    source, right = Import.objects.get(status="published"), dict(case.right)
    assert right.pop("note", "") in " ".join(source.tables[0]["notes"])
    found = outcome(view())
    assert {name: found[name] for name in right} == right


each_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case.files)


@each_case
def test_by_command(case, project, view):
    arguments = [project.slug, *map(str, sorted(FOLDER.glob(case.files)))]

    def advice():
        with pytest.raises(CommandError) as refusal:
            call_command("ingest", *arguments)
        return str(refusal.value)

    for label in case.remedies:
        arguments += shlex.split(re.search(rf"^  {re.escape(label)}.*\n(.*)", advice(), re.MULTILINE)[1])
    for flag, pairs in ("--column", case.columns), ("--value", case.values):
        if pairs:
            assert flag in advice()
            arguments += [f"{flag}={name}={meaning}" for name, meaning in pairs.items()]
    call_command("ingest", *arguments)
    check(case, view)


@each_case
def test_by_upload_page(case, project, view, engineer, pages_as, run_jobs):
    browser = pages_as(engineer)
    files = [ContentFile(path.read_bytes(), name=path.name) for path in sorted(FOLDER.glob(case.files))]
    address = browser.post(f"/p/{project.slug}/data/upload/", {"file": files, "split": ""}).url

    def form():
        run_jobs()
        return browser.get(address).context["form"]

    def send(shown, pressed):
        as_shown = {control.name: control.value() for control in shown if control.value() is not None}
        assert browser.post(address, as_shown | pressed).status_code == 302

    for label in case.remedies:
        shown = form()
        send(
            shown,
            {"remedy": next(key for key, one in shown.remedies.items() if one["label"].startswith(label))},
        )
    for part, name, pairs in ("columns", "header", case.columns), ("values", "value", case.values):
        if pairs:
            shown = form()
            controls = {row[name]: row["control"].name for row in shown.tables[0][part]}
            send(shown, {controls[key]: meaning for key, meaning in pairs.items()})
    shown = form()
    assert Import.objects.get().status == "previewed" and all(table["first_rows"] for table in shown.tables)
    send(shown, {"import": ""})
    run_jobs()
    check(case, view)
