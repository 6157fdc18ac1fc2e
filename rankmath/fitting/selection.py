"""Choosing among trials by their out-of-fold scores, leaning to the simpler model."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from rankmath.fitting.trials import TrialResult, Validation

# The lead, in standard errors, that it takes to give up fixed scaling, and to give up a linear model.
_LEAD_FOR_QUERY_SCALING = 0.5
_LEAD_FOR_NONLINEAR = 1.0
_MEMBER_COST = 0.0005
# With fewer answers than this, cross-validation is too noisy to trust a flexible model on its own.
_FEW_ANSWERS = 2000


class Option(NamedTuple):
    """One trial, or the mean of several, with its figures on validation queries."""

    members: tuple[TrialResult, ...]
    factor: float  # turns the mean of the members' scores into log-odds
    ndcg: np.ndarray
    loss: np.ndarray

    @property
    def scores(self) -> np.ndarray:
        """Out of fold, in log-odds."""
        return np.mean([member.scores for member in self.members], axis=0) * self.factor

    @property
    def within_query(self) -> bool:
        return any(member.trial.scope != "fixed" for member in self.members)

    @property
    def merit(self) -> np.ndarray:
        """NDCG is the goal but noisy, and log loss is steady but blind to position, so both count."""
        return np.nan_to_num(self.ndcg) - self.loss - _MEMBER_COST * len(self.members)


def choose(validation: Validation, results: list[TrialResult], *, blend: bool) -> tuple[Option, list[Option]]:
    """The option to fit, and those to show: each trial and the best blend. `results` come simplest first."""

    def assess(members: tuple[TrialResult, ...]) -> Option:
        scores = np.mean([member.scores for member in members], axis=0)
        factor = validation.calibrate(scores)[0] if len(members) > 1 else 1.0
        return Option(members, factor, *validation.per_query(scores * factor))

    singles = [assess((result,)) for result in results]
    if not validation.masks:
        return singles[0], singles
    by_kind: dict[str, Option] = {}
    for option in singles:
        kind = option.members[0].trial.kind
        if kind not in by_kind or _leads(option, by_kind[kind], _LEAD_FOR_QUERY_SCALING):
            by_kind[kind] = option
    # Where there are several kinds, the first is the linear one.
    finalists = list(by_kind.values())
    simplest, members = finalists[0], [option.members[0] for option in finalists]
    blends = [some for size in range(2, len(members) + 1) for some in combinations(members, size) if blend]
    if blends and validation.answers < _FEW_ANSWERS:
        finalists, blends = [simplest], [some for some in blends if some[0] is members[0]]
    blended = [assess(some) for some in blends]
    best = _best(finalists + blended, simplest)
    best_blend = [best if len(best.members) > 1 else max(blended, key=_mean_merit)] if blended else []
    return best, singles + best_blend


def _best(options: list[Option], simplest: Option) -> Option:
    best = max(options, key=_mean_merit)
    if not simplest.within_query:
        # The linear model showed no gain from scaling within the query, so another has to show its own.
        best_fixed = max((option for option in options if not option.within_query), key=_mean_merit)
        best = best if _leads(best, best_fixed, _LEAD_FOR_QUERY_SCALING) else best_fixed
    return best if _leads(best, simplest, _LEAD_FOR_NONLINEAR) else simplest


def _mean_merit(option: Option) -> float:
    return float(option.merit.mean())


def _leads(challenger: Option, holder: Option, standard_errors: float) -> bool:
    lead = challenger.merit - holder.merit
    return len(lead) > 1 and bool(lead.mean() > standard_errors * lead.std(ddof=1) / np.sqrt(len(lead)))
