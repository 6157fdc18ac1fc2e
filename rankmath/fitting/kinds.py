"""The kinds of model: each a loss with a learner, and the settings that choose among them."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from rankmath.fitting.boosting import TreeLearner
from rankmath.fitting.dataset import Dataset
from rankmath.fitting.grade_losses import ListNet, Pointwise
from rankmath.fitting.learner import Learner
from rankmath.fitting.linear import LinearLearner
from rankmath.fitting.losses import Hinge, LambdaRank, Loss, RankNet
from rankmath.fitting.neural import NetworkLearner

AUTO = "auto"
ScalingChoice = Literal["auto", "fixed", "query"]
_HINGE_SMOOTHING = 0.05  # as a share of the margin


class Kind(NamedTuple):
    loss: Literal["ranknet", "lambdarank", "hinge", "listnet", "pointwise"]
    scorer: Literal["linear", "network", "trees"]
    summary: str


KINDS = {
    "ranknet": Kind("ranknet", "linear", "linear, quick and readable"),
    "ranknet-mlp": Kind("ranknet", "network", "a neural network with one hidden layer"),
    "ranknet-trees": Kind("ranknet", "trees", "boosted trees on the RankNet loss"),
    "lambdamart": Kind("lambdarank", "trees", "boosted trees that favour the top of the list"),
    "lambdarank": Kind("lambdarank", "linear", "linear, favouring the top of the list"),
    "hinge": Kind("hinge", "linear", "linear, with a margin"),
    "listnet": Kind("listnet", "linear", "linear, on the softmax of the grades"),
    "pointwise": Kind("pointwise", "linear", "linear least squares on the grades"),
}
# What `auto` tries, and under which scaling if that is left open. On public data, the network within the
# query and LambdaMART without it added nothing to a blend of the rest.
AUTO_KINDS: dict[str, ScalingChoice] = {
    "ranknet": "auto",
    "ranknet-mlp": "fixed",
    "ranknet-trees": "auto",
    "lambdamart": "query",
}


@dataclass(frozen=True)
class Settings:
    """`scaling="auto"` standardises within the query only where cross-validation shows a gain.

    `for_export` keeps to what search engines can run: one scorer, fixed linear scaling, and 0 for missing.
    """

    kind: str = AUTO
    scaling: ScalingChoice = "auto"
    for_export: bool = False
    margin: float = 1.0
    k: int = 10
    seed: int = 0

    def __post_init__(self) -> None:
        if self.kind != AUTO and self.kind not in KINDS:
            raise ValueError(
                f"There is no kind of model called {self.kind!r}. Choose {AUTO}, {', '.join(KINDS)}."
            )
        if self.scaling not in ("auto", "fixed", "query"):
            raise ValueError("The scaling must be auto, fixed or query.")
        if self.for_export and self.scaling == "query":
            raise ValueError(
                "Search engines cannot standardise within a query. Choose fixed scaling for export."
            )
        if not self.margin > 0:
            raise ValueError("The margin must be above 0.")


def make_learner(kind: Kind, settings: Settings, rows: int) -> Learner:
    """The learner for `rows` judged candidates: more data earns larger trees and a faster pace."""

    def make_loss(data: Dataset) -> Loss:
        match kind.loss:
            case "ranknet":
                return RankNet(data.pairs, len(data.grades))
            case "lambdarank":
                return LambdaRank(data.pairs, data.offsets, data.grades, settings.seed)
            case "hinge":
                return Hinge(
                    data.pairs, len(data.grades), settings.margin, settings.margin * _HINGE_SMOOTHING
                )
            case "listnet":
                return ListNet(data.grades, data.offsets, data.query_weights)
            case "pointwise":
                return Pointwise(data.grades, data.offsets, data.query_weights)

    if kind.scorer == "linear":
        return LinearLearner(make_loss)
    if kind.scorer == "network":
        return NetworkLearner(make_loss, settings.seed)
    if rows > 200_000:
        return TreeLearner(make_loss, settings.seed, leaves=63, learning_rate=0.1, max_trees=400)
    if rows > 20_000:
        return TreeLearner(make_loss, settings.seed, leaves=31, learning_rate=0.06, stride=2)
    # Random thresholds resist noise in small data, and make the two kinds of trees differ enough to blend.
    return TreeLearner(
        make_loss, settings.seed, stride=3, max_trees=400, random_splits=kind.loss == "ranknet"
    )
