"""Having people check a model judge: on a random sample, which measures it, and where it is in doubt."""

import random

import numpy as np
from django.contrib.auth.models import User

from annotations.counting import Purpose
from annotations.data.current_ranking import current_ranking
from annotations.data.rankings import stored_scores, visible_rankings
from annotations.index import CandidateIndex, load_index
from annotations.labels import Answers, load_labels
from annotations.models import Annotator, Judgment, Ranking
from annotations.queue.queueing import Pair, is_grading, queue_pairs
from evaluation.agreement.judges import audit_sample, items_of
from evaluation.length_taste import PAIRS_OF_GRADES_A_QUERY
from evaluation.models import AuditItem
from projects.errors import Refusal
from projects.jobs import RunningJob, enqueue
from projects.models import Job, Project
from rankmath import groups
from rankmath.annotators.judges import order_effects
from rankmath.fitting.soft_targets import grade_pairs, vote_pairs
from rankmath.pairs import Pairs
from rankmath.planning.pair_draws import distinct, draw_pairs

AUDIT = "audit_judge"
DEFAULT_SAMPLE, LARGEST_SAMPLE = 50, 5000
DOUBTS_A_SAMPLED_PAIR = 0.5


def start_audit(project: Project, judge: str, sample: int = DEFAULT_SAMPLE, user: User | None = None) -> Job:
    """`sample` is the size that the random sample should reach, so asking twice asks no more of people."""
    models = Annotator.objects.visible(project).filter(is_model=True)
    found = models.filter(name=judge).first()
    if found is None:
        known = ", ".join(models.order_by("name").values_list("name", flat=True)[:20]) or "none"
        raise Refusal(f"There is no model judge “{judge}”. This project has: {known}.")
    return enqueue(
        project, AUDIT, {"judge": found.pk, "sample": sample}, user=user, key=f"{found.pk}.{sample}"
    )


def audit(job: RunningJob) -> None:
    project, judge = job.project, Annotator.objects.get(pk=job.params["judge"])
    index = load_index(project)
    labels = load_labels(index, with_excluded=True)
    own = labels.votes[labels.votes.annotator == judge.pk]
    if not len(own):
        raise Refusal(f"{judge.name} has given no answer to check.")
    # Answers about training queries also settle how much the judge counts, and leave the pools as planned.
    training = own[~index.held_out[index.query_of_row[own.left]]]
    rng = np.random.default_rng(random.getrandbits(64))

    sample = audit_sample(index, judge)
    lacking = max(job.params["sample"] - len(sample), 0)
    drawn = _shuffled(index, training if len(training) else own, job.params["sample"], rng)
    drawn = distinct(drawn, without=sample)[:lacking]
    with job.writing():
        items = [AuditItem(judge=judge, left_id=a, right_id=b) for _, a, b in _pairs(index, drawn)]
        AuditItem.objects.bulk_create(items)

    sample = np.concatenate([sample, drawn])
    settled = labels.votes.counting_for(Purpose.OVERLAP) + labels.gold + labels.rulings
    job.progress(0.7, "Queueing the pairs")
    job.result["sampled"] = queue_pairs(project, _open(index, sample, settled), Judgment.Reason.AUDIT)
    doubts = distinct(_doubts(index, training), without=sample)[: int(DOUBTS_A_SAMPLED_PAIR * len(sample))]
    job.result["doubted"] = queue_pairs(project, _open(index, doubts, settled), Judgment.Reason.DOUBTED)
    project.note_change()


def _shuffled(index: CandidateIndex, own: Answers, count: int, rng: np.random.Generator) -> np.ndarray:
    """What the judge answered, in a form that the project can ask."""
    if len(own.preferences) or is_grading(index.project):
        own = own.preferences if len(own.preferences) else own
        return rng.permutation(distinct(np.column_stack([own.left, own.right])))
    graded = np.isin(np.arange(len(index)), own.left)
    pairs = draw_pairs(groups.take_rows(index.offsets, graded), np.ones(graded.sum()), 10 * count + 100, rng)
    return np.flatnonzero(graded)[pairs]


def _doubts(index: CandidateIndex, own: Answers) -> np.ndarray:
    """By turns, a pair that it gave to both candidates and one on which it most opposes the ranker."""
    votes = own.preferences
    twice, gaps = order_effects(votes.item, np.where(votes.left < votes.right, votes.value, 1 - votes.value))
    flipped = np.column_stack([votes.left, votes.right])[twice[gaps > 0.5]]
    flipped = np.random.default_rng(0).permutation(flipped)

    models = visible_rankings(index.project).filter(kind=Ranking.Kind.MODEL)
    ranking, grades = models.last() or current_ranking(index.project), own.grades
    of_grades = grade_pairs(grades.left, grades.value, index.offsets, limit=PAIRS_OF_GRADES_A_QUERY)
    pairs = Pairs.concatenate([vote_pairs(votes.left, votes.right, votes.value), of_grades])
    scores = stored_scores(ranking, index) if ranking else np.zeros(len(index))
    accord = (pairs.target - 0.5) * (scores[pairs.a] - scores[pairs.b])
    worst = np.argsort(accord, kind="stable")[: np.count_nonzero(accord < 0)]
    opposed = np.column_stack([pairs.a, pairs.b])[worst]

    turns = np.concatenate([np.arange(len(flipped)), np.arange(len(opposed))])
    return np.concatenate([flipped, opposed])[np.argsort(turns, kind="stable")]


def _open(index: CandidateIndex, rows: np.ndarray, settled: Answers) -> list[Pair]:
    """Those that no person has answered."""
    if is_grading(index.project):
        rows = np.unique(rows[rows >= 0])
        rows = np.column_stack([rows, np.full(len(rows), -1)])
    return _pairs(index, rows[~np.isin(items_of(rows), settled.item)])


def _pairs(index: CandidateIndex, rows: np.ndarray) -> list[Pair]:
    pks, queries = index.candidate_pks, index.query_pks[index.query_of_row[rows[:, 0]]].tolist()
    return [
        (query, int(pks[a]), None if b < 0 else int(pks[b]))
        for query, (a, b) in zip(queries, rows.tolist(), strict=True)
    ]
