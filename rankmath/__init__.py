"""The mathematics of ranking: arrays in, arrays out, and no Django.

    ranker = rankmath.fit(features, offsets, grades=grades, kind="ranknet").ranker
    scores = ranker.predict(new_features, new_offsets)

SciPy and LightGBM load only when a fit needs them.
"""

from rankmath.fitting.ranker import Ranker
from rankmath.fitting.soft_targets import grade_pairs, vote_pairs
from rankmath.fitting.sources import Preferences
from rankmath.fitting.training import Fit, fit
from rankmath.groups import offsets_of
from rankmath.pairs import Pairs

__all__ = ["Fit", "Pairs", "Preferences", "Ranker", "fit", "grade_pairs", "offsets_of", "vote_pairs"]
