"""Pairs in which clicks clearly prefer one candidate and the ranker the other, which are worth asking."""

from typing import NamedTuple

import numpy as np

from annotations.data.current_ranking import current_ranking
from annotations.data.rankings import stored_scores
from annotations.index import CandidateIndex
from annotations.labels import Labels, load_labels
from annotations.models import Judgment, Ranking
from annotations.queue.queueing import queue_pairs
from projects.models import Project
from rankmath import groups
from rankmath.clicks.preferences import Rates, click_pairs
from rankmath.planning.pair_draws import pair_keys
from training.runs.versions import versions_of

# In standard errors.
_CLEARLY = 2.5


class Disagreements(NamedTuple):
    """Rows of an index. Each query's surest pair comes before any query's second."""

    clicked: np.ndarray
    ranked: np.ndarray


def ranker_of(project: Project) -> Ranking | None:
    newest = versions_of(project).first()
    return (newest and newest.ranking) or current_ranking(project)


def disagreements(index: CandidateIndex, rates: Rates, labels: Labels, ranking: Ranking) -> Disagreements:
    """Those of training queries that no person has answered."""
    pairs = click_pairs(rates, index.offsets)
    a, b = np.where(pairs.target > 0.5, [pairs.a, pairs.b], [pairs.b, pairs.a])
    scores, sureness = np.nan_to_num(stored_scores(ranking, index), nan=-np.inf), rates.sureness(a, b)
    answers = labels.votes + labels.cannot_judge + labels.gold + labels.rulings
    answers = answers[~answers.by_model]
    compared = np.column_stack([answers.preferences.left, answers.preferences.right])
    answered = np.isin(pair_keys(np.column_stack([a, b])), pair_keys(compared))
    answered |= np.isin(a, answers.grades.left) & np.isin(b, answers.grades.left)
    query = index.query_of_row[a]
    open_pairs = (sureness > _CLEARLY) & (scores[a] < scores[b]) & ~answered & ~index.held_out[query]
    a, b, sureness, query = (part[open_pairs] for part in (a, b, sureness, query))
    turn = groups.ranks(sureness, groups.offsets_of(np.bincount(query)))
    order = np.lexsort((-sureness, turn))
    return Disagreements(a[order], b[order])


def ask_people(index: CandidateIndex, rates: Rates, ranking: Ranking, count: int) -> int:
    """Gives how many wait at the desk. Those that were waiting count too, so asking twice adds none."""
    a, b = (rows[:count] for rows in disagreements(index, rates, load_labels(index), ranking))
    pks = index.query_pks[index.query_of_row[a]], index.candidate_pks[a], index.candidate_pks[b]
    return queue_pairs(index.project, zip(*pks, strict=True), Judgment.Reason.DOUBTED)
