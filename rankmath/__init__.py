"""The mathematics of ranking: arrays in, arrays out, and no Django.

    ranker = rankmath.fit(features, offsets, grades=grades, kind="ranknet").ranker
    scores = ranker.predict(new_features, new_offsets)

SciPy and LightGBM load only when a fit needs them.
"""

from rankmath.fitting import Fit, fit
from rankmath.groups import offsets_of
from rankmath.pairs import Pairs
from rankmath.ranker import Ranker
from rankmath.soft_targets import grade_pairs, vote_pairs

__all__ = ["Fit", "Pairs", "Ranker", "fit", "grade_pairs", "offsets_of", "vote_pairs"]
