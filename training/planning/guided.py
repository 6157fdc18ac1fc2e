"""Keeping the queue filled with the pairs that teach most. With no worker, the plain plan takes over."""

import time
from collections.abc import Sequence
from datetime import timedelta

import numpy as np
from django.utils import timezone

from annotations.index import CandidateIndex
from annotations.labels import Answers, labels_stamp, labels_stamps, load_labels
from annotations.models import Judgment, Seat
from annotations.queue.progress import count_waiting, pending_pairs, queued_pairs
from annotations.queue.queueing import Pair, ask_one_more, is_grading, queue_pairs
from projects.jobs import RunningJob, enqueue
from projects.models import Project
from rankmath.planning import guided
from rankmath.planning.pair_draws import pair_keys
from training.features import build_features
from training.models import LoopState
from training.runs.options import RunOptions
from training.runs.targets import by_people, training_targets
from training.runs.versions import versions_of
from training.samples import order_to_lean_on, sample_queries

PLANNING = "plan_guided"
# A large team gets larger batches, since each annotator holds several pairs ahead.
PAIRS_AN_ANNOTATOR, MOST_PAIRS = 8, 1000
# After a plan that failed or found nothing to ask.
LONG_REST = timedelta(seconds=60)
_QUICK_REFIT = RunOptions(pairs_per_query=60)
Reason = Judgment.Reason


def start_due_plans() -> None:
    """Plans again when the data or the question has changed, or half of the last batch is handed out."""
    projects = Project.objects.filter(planner=Project.Planner.GUIDED, held_out_effort__lt=1)
    states, stamps = LoopState.objects.in_bulk(), labels_stamps(projects)
    at_work = set(Seat.objects.filter(lease_ends_at__gt=timezone.now()).values_list("project", flat=True))
    for project in projects.defer("instructions"):
        state, stamp = states.get(project.pk) or LoopState(project=project), stamps.get(project.pk)
        changed = state.planned_setup != _setup(project)
        if not changed and (state.rests_until > timezone.now() or state.planned_labels == stamp):
            continue
        situation = f"{_setup(project)} {stamp}"
        if project.pk not in at_work and state.no_plan_due == situation:
            continue
        if 2 * _screens_waiting(project) <= state.planned_batch:
            _remember(project, planned_setup=_setup(project), rests_until=timezone.now() + LONG_REST)
            enqueue(project, PLANNING, key="due")
        elif project.pk not in at_work:
            _remember(project, no_plan_due=situation)


def fill_queue(job: RunningJob) -> int:
    """Queues one batch, and gives the number of questions that it added."""
    project, started = job.project, time.monotonic()
    if project.planner != Project.Planner.GUIDED:
        return 0
    if not versions_of(project).exists():
        # Embedding takes minutes, so plans go without until a run has filled the cache. This is not saved.
        project.embedding_model = ""
    stamp, pending = labels_stamp(project), pending_pairs(project)
    index, answers = sample_queries(project, pending)
    at_work = Seat.objects.filter(project=project, lease_ends_at__gt=timezone.now()).count()
    count = min(max(guided.batch_size(answers), PAIRS_AN_ANNOTATOR * at_work), MOST_PAIRS)
    new, again = choose_pairs(job, index, pending, count) if len(index) else ([], [])

    queued = queue_pairs(project, new, Reason.GUIDED)
    # Second opinions come only beside new pairs, so that a small project can be finished.
    ask_one_more(project, again[: queued // 10] if at_work > 1 else [], Reason.GUIDED)
    # Resting as long as it worked leaves the processor to the annotators' requests half of the time.
    rest = timedelta(seconds=time.monotonic() - started) if queued else LONG_REST
    _remember(project, planned_labels=stamp, planned_batch=count, rests_until=timezone.now() + rest)
    return queued


def choose_pairs(
    job: RunningJob, index: CandidateIndex, pending: list[Pair], count: int
) -> tuple[list[Pair], list[Pair]]:
    """New pairs of the training queries in `index`, and answered ones that are worth a second opinion."""
    matrix = build_features(index, progress=lambda share: job.progress(0.8 * share, "Computing features"))
    if not matrix.recipe.names:
        return [], []
    grading, labels = is_grading(index.project), by_people(load_labels(index))
    queued = _rows(index, queued_pairs(index.query_pks, grading=grading))
    answered = _ends(labels.votes.grades if grading else labels.votes.preferences)
    closed = _ends(labels.cannot_judge + labels.gold + labels.rulings)
    # What came from a file gets no second opinion: its author may be the only one there is to ask.
    spent = answered if grading else answered[~np.isin(pair_keys(answered), pair_keys(queued))]
    barred = np.concatenate([closed, spent])

    rows = guided.plan_pairs(
        guided.planner_inputs(matrix.values, index.offsets),
        index.offsets,
        training_targets(index, labels, _QUICK_REFIT).pairs,
        count,
        pending=_rows(index, pending),
        barred=barred[(barred[:, 1] < 0) == grading],
        grading=grading,
        lean=order_to_lean_on(matrix),
        seed=job.row.pk,
    )
    repeated = np.isin(pair_keys(rows), pair_keys(answered))
    return _pairs(index, rows[~repeated]), _pairs(index, rows[repeated])


def _ends(answers: Answers) -> np.ndarray:
    return np.column_stack([answers.left, answers.right])


def _rows(index: CandidateIndex, pairs: Sequence[Pair]) -> np.ndarray:
    """Those of the pairs that are in the index. A candidate to grade has -1 for a partner."""
    pks = np.array([pair[1:] for pair in pairs], np.float64).reshape(-1, 2)
    rows = index.rows(pks)
    return rows[((rows >= 0) | np.isnan(pks)).all(axis=1)]


def _pairs(index: CandidateIndex, rows: np.ndarray) -> list[Pair]:
    queries = index.query_pks[index.query_of_row[rows[:, 0]]].tolist()
    return [(query, a, b) for query, (a, b) in zip(queries, index.candidate_pks[rows].tolist(), strict=True)]


def _setup(project: Project) -> str:
    return f"{project.asking}.{project.revision}"


def _screens_waiting(project: Project) -> int:
    return count_waiting(project, Reason.GUIDED) // (2 if is_grading(project) else 1)


def _remember(project: Project, **values: object) -> None:
    LoopState.objects.update_or_create(project=project, defaults=values)
