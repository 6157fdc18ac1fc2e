"""From a project's judgments to the pairs and grades that a model learns from."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from annotations.data.rankings import stored_scores
from annotations.index import CandidateIndex
from annotations.labels import Labels
from evaluation.agreement.weights import weighted_answers
from evaluation.held_out.relevance import consensus_grades
from projects.errors import Refusal
from rankmath.fitting import soft_targets
from rankmath.pairs import Pairs, weigh_queries
from training.runs.options import DEFAULT_OPTIONS, RunOptions
from training.runs.versions import find_model


class Targets(NamedTuple):
    pairs: Pairs
    vote_pairs: int  # how many of the pairs come from votes; the rest come from grades
    grades: np.ndarray  # for each row: its mean grade, or what its query's preferences imply, or NaN
    given_grades: np.ndarray  # for each row: the plain mean of the grades that it was given, or NaN
    answers: np.ndarray  # for each query: its number of votes and grades


def by_people(labels: Labels) -> Labels:
    """Without the votes of model judges, which are weak evidence."""
    return replace(labels, votes=labels.votes[~labels.votes.by_model])


def training_targets(index: CandidateIndex, labels: Labels, options: RunOptions = DEFAULT_OPTIONS) -> Targets:
    """With rulings in place, and annotators weighted as the project asks."""
    answers = weighted_answers(index, labels)
    votes, grades, given = answers.preferences, answers.grades, labels.votes.grades
    from_votes = soft_targets.vote_pairs(votes.left, votes.right, votes.value, votes.weight)
    try:
        from_grades = soft_targets.grade_pairs(
            grades.left,
            grades.value,
            index.offsets,
            grades.weight,
            include_equal=options.include_equal,
            selection=options.selection,
            limit=options.pairs_per_query,
            scores=_promoted_scores(index) if options.selection == "hard" else None,
            seed=options.seed,
        )
    except soft_targets.TooManyPairs as error:
        raise Refusal(str(error)) from None
    pairs = Pairs.concatenate([from_votes, from_grades]).sorted()
    return Targets(
        pairs=weigh_queries(pairs, index.offsets, options.weighting),
        vote_pairs=len(from_votes),
        grades=consensus_grades(index, answers),
        given_grades=soft_targets.mean_grades(given.left, given.value, len(index)),
        answers=np.bincount(index.query_of_row[answers.left], minlength=len(index.query_pks)),
    )


def _promoted_scores(index: CandidateIndex) -> np.ndarray:
    ranking = find_model(index.project).ranking
    return np.nan_to_num(stored_scores(ranking, index)) if ranking else np.zeros(len(index))
