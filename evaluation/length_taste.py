"""How often the longer of two candidates wins."""

import numpy as np

from annotations.data.lengths import Lengths
from annotations.labels import Answers
from rankmath.annotators.judges import share_over_queries
from rankmath.fitting.soft_targets import grade_pairs
from rankmath.intervals import Estimate
from rankmath.pairs import Pairs

PAIRS_OF_GRADES_A_QUERY = 200


def longer_wins(lengths: Lengths, answers: Answers) -> Estimate:
    """Of the votes that name a winner or, where grades are the more, of the pairs graded differently."""
    votes, grades, index = answers.preferences, answers.grades, lengths.index
    if len(votes) >= len(grades):
        pairs = Pairs(votes.left, votes.right, votes.value, votes.weight)
    else:
        pairs = grade_pairs(grades.left, grades.value, index.offsets, limit=PAIRS_OF_GRADES_A_QUERY)
    pairs, gaps = lengths.gaps(pairs.take(pairs.target != 0.5))
    pairs, gaps = pairs.take(gaps != 0), gaps[gaps != 0]
    won = np.sign(gaps) == np.sign(pairs.target - 0.5)
    return share_over_queries(won, index.query_of_row[pairs.a], pairs.weight)
