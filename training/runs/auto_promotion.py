"""Whether a new model is clearly worse than the promoted one or the current ranking, on training queries.

Each model has learned from some of those queries, the new one from more, and would be flattered by them. So
each is fitted again from its own pair set, fold by fold, and scored on today's labels of the fold left out.
"""

import zlib

import numpy as np

from annotations.data.current_ranking import current_ranking
from annotations.index import CandidateIndex
from annotations.labels import load_labels
from evaluation.agreement.weights import weighted_answers
from evaluation.held_out.relevance import consensus_grades
from projects.jobs import RunningJob
from rankmath import groups
from rankmath.fitting.refitting import refit_scores
from rankmath.intervals import PairedTest, paired_test
from rankmath.metrics import measures
from training.features import compute_features
from training.models import Challenge, ModelVersion
from training.runs.options import RunOptions
from training.runs.pair_sets import load_dataset, load_twin_keys
from training.runs.promotion import is_decided, promote, take_turn
from training.runs.targets import by_people
from training.runs.versions import load_ranker, load_recipe, promoted_model, versions_of
from training.samples import sample_queries

FOLDS = 4
# Folds share most of their training queries, so their errors agree more than a test over queries assumes.
_WIDENING = (1 + FOLDS / (FOLDS - 1)) ** 0.5


def challenge_promoted_model(job: RunningJob) -> None:
    project = job.project
    newest, holder = versions_of(project).first(), promoted_model(project)
    if newest is None or holder is None or _is_settled(newest):
        return
    if newest.for_export != holder.for_export:
        passed, verdict = (
            False,
            f"Of this and model {holder.number}, only one is for export, so they do different jobs.",
        )
    elif current_ranking(project) != holder.ranking and (objection := worse_than_current(job, newest)):
        passed, verdict = False, objection
    else:
        passed, verdict = _verdict(compare_on_training(job, newest, holder), f"model {holder.number}")
    with job.publishing():
        take_turn(project)
        if not _is_settled(newest):
            Challenge.objects.create(model=newest, promoted=passed, verdict=verdict)
            if passed:
                promote(newest, reason=verdict)


def worse_than_current(job: RunningJob, version: ModelVersion) -> str:
    """Why the model is clearly worse than the current ranking, or nothing if it is not."""
    current = current_ranking(job.project)
    if current and (model := versions_of(job.project).filter(ranking=current).first()):
        test = compare_on_training(job, version, model)
    elif lead := version.details.get("lead"):
        test = PairedTest(**lead)
    else:
        return ""
    passed, verdict = _verdict(test, "the current ranking")
    return "" if passed else verdict


def _is_settled(version: ModelVersion) -> bool:
    return is_decided(version) or Challenge.objects.filter(model=version).exists()


def _verdict(test: PairedTest, rival: str) -> tuple[bool, str]:
    if np.isnan(test.low):
        return True, f"Too few training queries are judged to show it worse than {rival}."
    # One end of the interval may have been cut off at -1 or 1.
    margin = max(test.high - test.difference, test.difference - test.low) * _WIDENING
    low, high = max(test.difference - margin, -1), min(test.difference + margin, 1)
    outcome = Challenge.CLEARLY_WORSE if high < 0 else "Clearly better" if low > 0 else "Not clearly worse"
    return high >= 0, (
        f"{outcome} than {rival}: NDCG@10 {test.difference:+.3f} ({low:+.3f} to {high:+.3f}), "
        f"cross-validated on {test.queries:,} training queries."
    )


def compare_on_training(job: RunningJob, first: ModelVersion, second: ModelVersion) -> PairedTest:
    index, _ = sample_queries(job.project)
    grades = consensus_grades(index, weighted_answers(index, by_people(load_labels(index))))
    ndcg = (
        measures.ndcg(_unseen_scores(job, model, index), grades, index.offsets) for model in (first, second)
    )
    return paired_test(*ndcg)


def _unseen_scores(job: RunningJob, version: ModelVersion, index: CandidateIndex) -> np.ndarray:
    features, scores = compute_features(index, load_recipe(version)), np.zeros(len(index))
    if not version.pair_set.arrays:
        # Its pair set is pruned. Its own scores flatter it, which errs on the side of keeping it.
        return load_ranker(version).predict(features, index.offsets)
    data, options = load_dataset(version.pair_set), RunOptions(**version.run.options)
    own_folds, folds = _folds(load_twin_keys(version.pair_set).tolist()), _folds(index.twin_keys)
    for fold in np.unique(folds):
        job.progress(fold / FOLDS, f"Cross-validating model {version.number}")
        rows, offsets = groups.take_queries(index.offsets, folds == fold)
        rest = data.take(own_folds != fold)
        scores[rows] = refit_scores(rest, version.evidence, options, features[rows], offsets)
    return scores


def _folds(twin_keys: list[str]) -> np.ndarray:
    """The same for a query in every pair set, and for its twins."""
    return np.array([zlib.crc32(key.encode()) % FOLDS for key in twin_keys], np.int64)
