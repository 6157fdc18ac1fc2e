"""The current ranking as a function of the features, so that it can score candidates that it never saw.

Where a feature holds its order, as an imported rank or a first-stage score does, that feature is the model.
Otherwise a scorer learns the order from the features that there are. A second, loose imitation adds up all
the features that go with the order. That averages out the ranking's quirks, and often ranks better.
"""

from dataclasses import replace

import numpy as np

from rankmath.fitting.dataset import Dataset
from rankmath.fitting.kinds import KINDS, Settings, make_learner
from rankmath.fitting.learner import no_progress
from rankmath.fitting.parts import Part, history_of
from rankmath.fitting.ranker import Member
from rankmath.fitting.scaling import Scaling, fit_scaling
from rankmath.fitting.scorers import Linear
from rankmath.fitting.soft_targets import order_pairs
from rankmath.fitting.trials import Trial, scale
from rankmath.pairs import Pairs

_RANKNET_KINDS: dict[str, str] = {kind.scorer: name for name, kind in KINDS.items() if kind.loss == "ranknet"}
_IMITATED_ROWS, _IMITATED_PAIRS = 10_000, 30_000
_LOOSE_PENALTY = 10.0  # for each unit of weight
_COMPARED_PAIRS = 2_000
# A feature holds the order if it goes against hardly any pair and settles most, since scores may tie.
_MOST_AGAINST, _LEAST_SETTLED = 0.01, 0.5


def imitations(data: Dataset, settings: Settings, scorer: str = "linear") -> list[Part]:
    """Models of `data.current` with that type of scorer: the close one, then the loose one if it is linear.

    There are none if it orders none of these candidates.
    """
    # Parts for export share the scaling of all the queries.
    sample = data if settings.for_export else data.sample(_IMITATED_ROWS, 0, count_unjudged=True)
    assert sample.current is not None
    limit = int(np.clip(_IMITATED_PAIRS // max(sample.query_count, 1), 1, 200))
    pairs = order_pairs(sample.current.scores, sample.offsets, limit)
    if not pairs.decided:
        return []
    kind, ungraded = _RANKNET_KINDS[scorer], np.full(len(sample.grades), np.nan)
    scaling, inputs = scale(sample.labelled(pairs, ungraded), Trial(kind, "fixed"), settings)
    learner = make_learner(KINDS[kind], settings, len(inputs.grades))

    def fitted_with(setting: float) -> Part:
        # An order has no noise to guard against, so there is nothing to cross-validate.
        fitted = learner.fit(inputs, setting, no_progress)
        return Part([Member(scaling, fitted.scorer)], [history_of(fitted, kind, learner.knob, setting)])

    if scorer != "linear":
        return [fitted_with(learner.default)]
    found = _column_of_order(sample, pairs)
    close = _repeat_column(data.features, *found, settings) if found else fitted_with(learner.default)
    return [close, fitted_with(_LOOSE_PENALTY * float(pairs.weight.sum()))]


def _column_of_order(data: Dataset, pairs: Pairs) -> tuple[int, int] | None:
    """The feature that orders `pairs` as they are, with 1 if higher is better and -1 if lower is."""
    assert data.current is not None
    pairs = pairs.take(~np.isnan(data.current.scores[pairs.b]))
    pairs = pairs.take(slice(None, None, len(pairs) // _COMPARED_PAIRS + 1))
    better, worse = data.features[pairs.a], data.features[pairs.b]
    higher, lower = (better > worse).sum(axis=0), (better < worse).sum(axis=0)
    settled = np.maximum(higher, lower) * (np.minimum(higher, lower) <= _MOST_AGAINST * len(pairs))
    column = int(settled.argmax())
    if settled[column] <= _LEAST_SETTLED * len(pairs):
        return None
    return column, 1 if higher[column] > lower[column] else -1


def _repeat_column(features: np.ndarray, column: int, direction: int, settings: Settings) -> Part:
    weights = np.zeros(features.shape[1])
    weights[column] = direction
    if settings.for_export:
        scaling = fit_scaling(features, affine=True)
    else:
        scaling = _scaling_of_one(features, column, direction)
    return Part([Member(scaling, Linear(weights))], [], column)


def _scaling_of_one(features: np.ndarray, column: int, direction: int) -> Scaling:
    values = features[:, [column]]
    known = values[~np.isnan(values)]
    is_rank = direction < 0 and known.min() >= 0
    # Places matter most at the top of a list, and a candidate that the ranking omits belongs at the bottom.
    tail = np.ones(1) if is_rank else fit_scaling(known[:, None]).tail
    worst = known.min() if direction > 0 else known.max() + is_rank
    own = replace(Scaling.identity(1), fill=np.array([worst]), tail=tail)
    inputs = own.apply(values, np.array([0, len(values)])).astype(np.float64)
    scaling = Scaling.identity(features.shape[1])
    scaling.fill[column], scaling.tail[column] = worst, tail[0]
    scaling.center[column], scaling.scale[column] = inputs.mean(), inputs.std() or 1.0
    return scaling
