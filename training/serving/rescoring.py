"""Keeping the rankings of models and baselines true to today's candidates."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from django.db.models import Count, Max, Q
from numpy.typing import NDArray

from annotations.data.rankings import BLOCKS_A_TRANSACTION, load_scores, visible_rankings, write_scores
from annotations.index import CandidateIndex, load_index
from annotations.models import Candidate, Document, FeatureBlock, Import, Ranking, ScoreBlock
from projects.jobs import RunningJob
from projects.models import Job, Project
from projects.web.errors import Refusal
from rankmath import groups
from training.features import Recipe, compute_features
from training.models import ModelVersion
from training.runs.baselines import score_baseline
from training.runs.versions import promoted_model, versions_of
from training.serving.served import load_model

# Beyond this many queries, it is simpler to score them all.
_FEW_QUERIES = 10_000


def rescore(job: RunningJob) -> None:
    """Scores again the queries that have changed since the last rescoring, whose result says what it saw."""
    project = job.project
    done = project.jobs.filter(status=Job.Status.DONE)
    seen = done.filter(kind=job.row.kind).order_by("-finished_at").values_list("result", flat=True).first()
    published = project.imports.filter(status=Import.Status.PUBLISHED)
    job.result = {
        "removals": done.filter(kind__in=("withdraw", "retire")).aggregate(Max("pk"), Count("pk")),
        "imports": [str(key) for key in published.values_list("key", flat=True)],
    }
    promoted = promoted_model(project)
    versions = sorted(versions_of(project).exclude(ranking=None), key=lambda version: version != promoted)
    if versions and len(index := load_index(project, query_pks=_changed_queries(project, seen, job.result))):
        try:
            _score_all(job, index, versions)
        finally:
            project.note_change()


def _changed_queries(project: Project, seen: dict[str, Any] | None, now: dict[str, Any]) -> set[int] | None:
    """The queries whose candidates, documents or features may have changed, or None for all."""
    if not seen or seen["removals"] != now["removals"]:
        return None
    sources = project.imports.filter(key__in=set(now["imports"]) - set(seen["imports"]))
    if sources.filter(summary__counts__changed_queries__gt=0).exists():
        return None
    documents = Document.objects.filter(project=project, source__in=sources)
    touched = Q(source__in=sources) | Q(doc_id__in=documents.values("doc_id"))
    changed: set[int] = set()
    for rows in (
        Candidate.objects.filter(touched),
        FeatureBlock.objects.filter(source__in=sources),
        ScoreBlock.objects.filter(source__in=sources, ranking__kind=Ranking.Kind.IMPORTED),
    ):
        changed.update(rows.filter(query__project=project).values_list("query", flat=True).distinct())
    return changed if len(changed) <= _FEW_QUERIES else None


def _score_all(job: RunningJob, index: CandidateIndex, versions: list[ModelVersion]) -> None:
    with_baselines = max((v for v in versions if v.baselines), key=lambda v: v.number, default=None)
    recipe: Recipe | None = None
    refusals = []
    for done, version in enumerate(versions):

        def progress(share: float, done: int = done, name: str = version.name) -> None:
            job.progress((done + share) / len(versions), f"Scoring new and changed candidates with {name}")

        progress(0)
        model = load_model(version)
        try:
            if model.recipe != recipe:
                features, recipe = compute_features(index, model.recipe, progress), model.recipe
        except Refusal as refusal:  # One model's missing embeddings need not hold up the others.
            refusals.append(f"{version.name} was not rescored. {refusal}")
            continue
        assert version.ranking is not None
        _update(version.ranking, index, model.ranker.predict(features, index.offsets))
        if version is with_baselines:
            for ranking, baseline in _baselines(version):
                _update(ranking, index, score_baseline(baseline, model.recipe, features, index.offsets))
    if refusals:
        raise Refusal(refusals[0])


def _baselines(version: ModelVersion) -> Iterator[tuple[Ranking, Any]]:
    rankings = visible_rankings(version.project).filter(kind=Ranking.Kind.BASELINE)
    for baseline in version.baselines:
        for ranking in rankings.filter(name=baseline["name"]):
            yield ranking, baseline


def _update(ranking: Ranking, index: CandidateIndex, scores: NDArray[np.floating]) -> None:
    """Writes the queries whose scores differ. A reader sees a query's old scores or its new ones."""
    before = load_scores(ranking, index)
    differs = (before != scores) & ~(np.isnan(before) & np.isnan(scores))
    changed = np.flatnonzero(groups.sums(differs, index.offsets))
    last_block = ScoreBlock.objects.aggregate(last=Max("pk"))["last"] or 0
    for start in range(0, len(changed), BLOCKS_A_TRANSACTION):
        queries = changed[start : start + BLOCKS_A_TRANSACTION]
        rows, offsets = groups.take_queries(index.offsets, queries)
        part = replace(
            index,
            query_pks=index.query_pks[queries],
            offsets=offsets,
            candidate_pks=index.candidate_pks[rows],
        )
        write_scores(ranking, part, scores[rows])
        ranking.blocks.filter(query__in=part.query_pks.tolist(), pk__lte=last_block).delete()
