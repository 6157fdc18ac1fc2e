"""How much each annotator's answers weigh in training."""

from dataclasses import replace

import numpy as np

from annotations.counting import Purpose
from annotations.data.rankings import load_scores, visible_rankings
from annotations.index import CandidateIndex, Positions
from annotations.labels import NOBODY, Answers, Labels
from annotations.models import Judgment, Ranking
from rankmath import groups
from rankmath.annotators import readings
from rankmath.annotators.reliability import Reliability, annotator_reliability
from rankmath.ties import mean_ranks


def weighted_answers(index: CandidateIndex, labels: Labels) -> Answers:
    """What training learns from: votes weighted as the project asks, with rulings in place."""
    weighs = index.project.weigh_annotators
    weights = annotator_weights(index, labels, imported_order(index)) if weighs else {}
    position = Positions(np.array(list(weights), dtype=np.int64))(labels.votes.annotator)
    weight = np.array([*weights.values(), 1.0])[position]
    answers = labels.ruled(replace(labels.votes, weight=weight).counting_for(Purpose.TRAINING))
    return answers[answers.weight > 0].counting_for(Purpose.TRAINING)


def annotator_weights(index: CandidateIndex, labels: Labels, hint: np.ndarray | None) -> dict[int, float]:
    """By annotator's primary key, from training queries alone. Whoever is not listed weighs 1."""
    answers = (labels.votes + labels.gold_answers).counting_for(Purpose.RELIABILITY)
    answers = answers[~index.held_out[index.query_of_row[answers.left]]]
    people = np.unique(answers.annotator[answers.annotator != NOBODY])
    if len(people) < 2:
        return {}
    weights = reliability_of(people, answers, labels.gold, hint).weight
    return dict(zip(people.tolist(), weights.tolist(), strict=True))


def reliability_of(
    people: np.ndarray, answers: Answers, gold: Answers, hint: np.ndarray | None
) -> Reliability:
    numbered = Positions(people)(answers.annotator)
    at_the_desk = answers.reason != Judgment.Reason.IMPORTED
    given = readings.AnswerArrays(
        answers.left, answers.right, answers.value, numbered, gold_values(answers, gold), shuffled=at_the_desk
    )
    return annotator_reliability(given, len(people), hint)


def gold_values(answers: Answers, gold: Answers) -> np.ndarray:
    """The right value for each answer, as its sides were shown. NaN where none is known."""
    position = Positions(gold.item)(answers.item)
    value, left = np.append(gold.value, np.nan)[position], np.append(gold.left, -1)[position]
    return np.where(left == answers.left, value, 1 - value)


def imported_order(index: CandidateIndex) -> np.ndarray | None:
    """An order that owes nothing to the judgments helps to check work that nobody else has touched."""
    ranking = visible_rankings(index.project).filter(kind=Ranking.Kind.IMPORTED).first()
    if ranking is None:
        return None
    return groups.centered(-np.log(mean_ranks(load_scores(ranking, index), index.offsets)), index.offsets)
