"""Keeping the rankings of models and baselines true to today's candidates."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
from django.db.models import Max, Q
from numpy.typing import NDArray

from annotations.data.changes import (
    RESCORE,
    last_change,
    rankings_behind,
    rescoring_job,
    start_again_if_withdrawn,
)
from annotations.data.rankings import BLOCKS_A_TRANSACTION, stored_scores, write_scores
from annotations.index import CandidateIndex, load_index
from annotations.models import Candidate, Document, FeatureBlock, Ranking, ScoreBlock
from projects.errors import Refusal
from projects.jobs import RunningJob, job_kind, periodic
from projects.models import Project
from rankmath import groups
from training.features import compute_features
from training.models import ModelVersion
from training.runs.baselines import score_baseline
from training.runs.publishing import clear_unpublished
from training.runs.retention import shelve_old_models
from training.runs.versions import load_ranker, load_recipe, promoted_model, versions_of

# Beyond this many queries, it is simpler to score them all.
_FEW_QUERIES = 10_000


@periodic(seconds=5)
def rescore_what_is_behind() -> None:
    """Whatever became of the job that the change queued."""
    for project in Project.objects.filter(
        pk__in=rankings_behind().filter(scoring_error="").values("project")
    ):
        rescoring_job(project)


@job_kind(RESCORE, lock="fit", routine=True)
def rescore(job: RunningJob) -> None:
    """Each ranking catches up by itself, so a job that is cut short keeps what it finished."""
    clear_unpublished(job)
    shelve_old_models(job.project)
    project, revision = job.project, last_change(job.project)
    behind = rankings_behind().filter(project=project).in_bulk()
    versions, promoted = list(versions_of(project).exclude(ranking__shelved=True)), promoted_model(project)
    with_baselines = versions_of(project).exclude(baselines=[]).first()
    if with_baselines and with_baselines not in versions:
        versions.append(with_baselines)

    # Most models are behind by the same changes, and many share a recipe.
    @lru_cache(maxsize=1)
    def changed_since(scored_revision: int) -> CandidateIndex:
        return load_index(project, query_pks=_changed_queries(project, scored_revision))

    computed_for = None
    for done, version in enumerate(sorted(versions, key=lambda version: version != promoted)):
        rankings = [
            ranking
            for ranking in behind.values()
            if ranking.pk == version.ranking_id
            or (ranking.kind == Ranking.Kind.BASELINE and version == with_baselines)
        ]
        if not rankings:
            continue

        def progress(share: float, done: int = done, name: str = version.name) -> None:
            job.progress((done + share) / len(versions), f"Scoring new and changed candidates with {name}")

        progress(0)
        since, recipe = min(ranking.scored_revision or 0 for ranking in rankings), load_recipe(version)
        rows = Ranking.objects.filter(pk__in=[ranking.pk for ranking in rankings])
        try:
            with start_again_if_withdrawn(project):
                if len(index := changed_since(since)):
                    if computed_for != (since, recipe):
                        features, computed_for = compute_features(index, recipe, progress), (since, recipe)
                    for ranking in rankings:
                        _update(ranking, index, _scores(ranking, version, features, index.offsets))
        except Refusal as refusal:  # One model's missing embeddings need not hold up the others.
            rows.update(scoring_error=f"{version.name} could not score new or changed candidates. {refusal}")
        else:
            rows.update(scored_revision=revision, scoring_error="")


def _changed_queries(project: Project, since: int) -> set[int] | None:
    """The queries whose candidates, documents or features may have changed, or None for all."""
    if not since:
        return None
    changes = project.candidate_changes.filter(revision__gt=since)
    sources = project.imports.filter(pk__in=changes.values("source"))
    if changes.filter(source=None, query=None) or sources.filter(summary__counts__changed_queries__gt=0):
        return None
    documents = Document.objects.filter(project=project, source__in=sources)
    touched = Q(source__in=sources) | Q(doc_id__in=documents.values("doc_id"))
    changed: set[int] = set()
    for rows in (
        changes,
        Candidate.objects.filter(touched),
        FeatureBlock.objects.filter(source__in=sources),
        ScoreBlock.objects.filter(source__in=sources, ranking__kind=Ranking.Kind.IMPORTED),
    ):
        changed.update(rows.filter(query__project=project).values_list("query", flat=True).distinct())
    return changed if len(changed) <= _FEW_QUERIES else None


def _scores(ranking: Ranking, version: ModelVersion, features: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    if ranking.kind == Ranking.Kind.MODEL:
        return load_ranker(version).predict(features, offsets)
    baseline = next(one for one in version.baselines if one["name"] == ranking.name)
    return score_baseline(baseline, load_recipe(version), features, offsets)


def _update(ranking: Ranking, index: CandidateIndex, scores: NDArray[np.floating]) -> None:
    """Writes the queries whose scores differ."""
    before = stored_scores(ranking, index)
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
