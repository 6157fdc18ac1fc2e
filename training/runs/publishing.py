"""Turning a fit into a numbered model, with its ranking and the baselines beside it."""

import numpy as np
from django.db.models import Max

import rankmath
from annotations.data.changes import last_change
from annotations.data.rankings import publish_ranking, visible_rankings, write_scores
from annotations.index import CandidateIndex, load_index
from annotations.models import Ranking
from annotations.shaping import record_shaping
from projects.jobs import RunningJob
from projects.version import CODE_VERSION
from rankmath.fitting.dataset import Dataset
from training.features import compute_features
from training.models import ModelVersion, Run
from training.runs.baselines import choose_baselines, score_baseline
from training.runs.pair_sets import load_fingerprints
from training.runs.records import fit_details
from training.runs.storage import MODELS, Store
from training.runs.versions import load_recipe, versions_of


def prepare_model(
    job: RunningJob, run: Run, fit: rankmath.Fit, data: Dataset, store: Store
) -> tuple[ModelVersion, list[Ranking]]:
    """The unsaved model, and its rankings with their scores written but not yet visible.

    The job holds the project's `fit` lock, so the next number is its own.
    """
    project, ranker = job.project, fit.ranker
    assert run.pair_set is not None
    version = ModelVersion(
        project=project,
        number=(versions_of(project).aggregate(last=Max("number"))["last"] or 0) + 1,
        run=run,
        pair_set=run.pair_set,
        file=store(MODELS, "json", lambda file: file.write(ranker.to_json().encode())),
        kind=" + ".join(member["kind"] for member in fit.members),
        for_export=run.options["for_export"],
        within_query=ranker.within_query,
        converged=fit.converged,
        code_version=CODE_VERSION,
        details=fit_details(fit, data),
    )
    recipe = load_recipe(version)
    # A run for export sees fewer features, and must not weaken the baselines that other models face.
    if not (version.for_export and visible_rankings(project).filter(kind=Ranking.Kind.BASELINE).exists()):
        version.baselines = choose_baselines(data, recipe)

    job.progress(0.85, "Scoring every candidate")
    revision, index = last_change(project), load_index(project)
    features = compute_features(
        index, recipe, lambda share: job.progress(0.85 + 0.08 * share, "Scoring every candidate")
    )
    scores = ranker.predict(features, index.offsets)
    version.ranking = _write(index, scores, version.name, version.kind, Ranking.Kind.MODEL)
    shares = {one["name"]: one["share"] for one in fit.evidence if one["kind"] == "judge"}
    Ranking.objects.filter(pk=version.ranking.pk).update(judge_shares=shares)
    rankings = [version.ranking]
    for baseline in version.baselines:
        job.progress(0.94, "Scoring the baselines")
        scores = score_baseline(baseline, recipe, features, index.offsets)
        rankings.append(
            _write(index, scores, baseline["name"], baseline["description"], Ranking.Kind.BASELINE)
        )
    fingerprints = load_fingerprints(run.pair_set)
    Ranking.objects.filter(pk__in=[ranking.pk for ranking in rankings]).update(scored_revision=revision)
    for ranking in rankings:
        record_shaping(ranking, fingerprints)
    return version, rankings


def publish_model(version: ModelVersion, rankings: list[Ranking]) -> None:
    """Call it inside a transaction."""
    if version.baselines:
        visible_rankings(version.project).filter(kind=Ranking.Kind.BASELINE).update(ready=False)
    for ranking in rankings:
        publish_ranking(ranking)
    version.save()


def clear_unpublished(job: RunningJob) -> None:
    """Deletes baselines that were replaced, and what a fit that was cut short had written."""
    kinds = (Ranking.Kind.MODEL, Ranking.Kind.BASELINE)
    for ranking in job.project.rankings.filter(kind__in=kinds, ready=False, model_version=None):
        ranking.delete()


def _write(index: CandidateIndex, scores: np.ndarray, name: str, description: str, kind: str) -> Ranking:
    ranking = Ranking.objects.create(
        project=index.project,
        name=name,
        description=description,
        kind=kind,
        log_odds=kind == Ranking.Kind.MODEL,
    )
    write_scores(ranking, index, scores)
    return ranking
