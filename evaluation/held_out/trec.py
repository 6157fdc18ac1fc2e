"""A ranking's figures as trec_eval would print them."""

from typing import Literal, TypedDict

import numpy as np

from annotations.index import load_index
from annotations.labels import load_labels
from annotations.models import Query, Ranking
from annotations.report_cache import Freshness, Parts, ReportKind
from evaluation.held_out.relevance import Status, peoples_answers, relevance_from
from evaluation.held_out.report_types import SourceName
from evaluation.held_out.scoreboard import Named, Rankings
from evaluation.held_out.scoring import barred_queries, scores_of
from evaluation.report_types import Figure, figure
from projects.errors import Refusal
from projects.models import Project
from rankmath import groups
from rankmath.intervals import mean_interval
from rankmath.metrics.trec import trec_measures


class TrecQuery(TypedDict):
    query_id: str
    measures: dict[str, float]


class TrecReport(TypedDict):
    """Measures go by their trec_eval names. `left_out` counts judged queries: those that the ranking has
    `omitted`, and held-out ones that have a `twin` in training or that it could have `learned` from."""

    id: int
    name: str
    k: int
    level: int
    split: Literal["test", "all"]
    source: SourceName
    queries: int
    left_out: dict[str, int]
    measures: dict[str, Figure]
    per_query: list[TrecQuery]
    freshness: Freshness


def trec_report(
    project: Project,
    ranking: Named = None,
    *,
    k: int = 10,
    level: int = 1,
    split: str = "test",
    source: str | None = None,
    wait: bool = True,
) -> TrecReport:
    """`level` is the lowest grade that is relevant, as trec_eval's `-l`."""
    chosen = Rankings(project).find(ranking)
    if not chosen.pk:
        raise Refusal("trec_eval needs a ranking with scores. Train a model, or import a run.", status=409)
    figures = TREC.figures(
        project, wait=wait, ranking=chosen.pk, k=k, level=level, split=split, source=source or None
    )
    report: TrecReport = figures["report"]
    return {**report, "freshness": figures.freshness}


def _compute(project: Project, ranking: int, k: int, level: int, split: str, source: str | None) -> Parts:
    chosen = Ranking.objects.get(project=project, pk=ranking)
    index = load_index(project, split=Query.Split.TEST if split == "test" else None)
    relevance = relevance_from(index, peoples_answers(load_labels(index)), source)
    grades = np.floor(relevance.grades + 0.5)
    judged, barred = groups.sums(~np.isnan(grades), index.offsets) > 0, barred_queries(index, [chosen])
    if split == "all":
        barred[:] = Status.COUNTED
    fair = barred == Status.COUNTED
    grades[~fair[index.query_of_row]] = np.nan
    # The database's own order of ids depends on its collation.
    doc_order = np.argsort(sorted(range(len(index)), key=index.doc_ids.__getitem__))
    measures = trec_measures(scores_of(chosen, index), grades, index.offsets, doc_order, k, level)
    counted = np.flatnonzero(~np.isnan(measures["map"]))
    report = {
        "id": chosen.pk,
        "name": chosen.name,
        "k": k,
        "level": level,
        "split": split,
        "source": relevance.source,
        "queries": len(counted),
        "left_out": {
            "omitted": np.sum(judged & fair) - len(counted),
            **{why.key: np.sum(judged & (barred == why)) for why in (Status.TWIN, Status.LEARNED)},
        },
        "measures": {name: figure(mean_interval(values, (0, 1))) for name, values in measures.items()},
        "per_query": [
            TrecQuery(query_id=index.query_ids[q], measures={name: v[q] for name, v in measures.items()})
            for q in counted
        ],
    }
    return {"report": report}


TREC = ReportKind("trec_report", _compute)
