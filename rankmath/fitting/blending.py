"""Joining the model of people's answers and those of weak evidence into one ranker.

Each part is a whole model, learned from its own evidence alone. So a source that people do not bear out
drops away and leaves exactly the model of people, and a request that lacks the current ranking's feature is
still ordered by the rest.
"""

from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from rankmath import groups
from rankmath.fitting import trust
from rankmath.fitting.dataset import Dataset
from rankmath.fitting.imitation import imitations
from rankmath.fitting.kinds import Settings
from rankmath.fitting.parts import Part, refit_part, spread
from rankmath.fitting.ranker import Member
from rankmath.fitting.trials import Validation
from rankmath.intervals import PairedTest, paired_test
from rankmath.metrics import measures

_FOLDS = 3
_REFITTED_ROWS = 50_000
_SPREAD_ROWS = 5_000
# What people's part always keeps, so that it can order a list that comes without the current ranking.
_LEAST_FOR_PEOPLE = 0.02


@dataclass(frozen=True)
class People:
    """The part learned from people, and its out-of-fold scores for the rows of `validation.data`."""

    part: Part
    validation: Validation
    scores: np.ndarray


class Weighed(NamedTuple):
    part: Part
    multiple: float
    share: float
    agreement: float | None


class Blend(NamedTuple):
    people: Weighed | None
    sources: dict[int, Weighed]
    current: list[Weighed]  # for each of its imitations
    lead: PairedTest | None  # in NDCG over the current ranking, on validation queries

    def members(self, *, merged: bool) -> tuple[Member, ...]:
        """`merged` makes one scorer of them all, which must then have the same type and scaling."""
        members = [
            Member(member.scaling, member.scorer.times(one.multiple))
            for one in (self.people, *self.sources.values(), *self.current)
            if one and one.multiple
            for member in one.part.members
        ]
        if not merged:
            return tuple(members)
        scorers: list[Any] = [member.scorer for member in members]
        return (Member(members[0].scaling, reduce(lambda total, one: total.plus(one), scorers)),)


def blend(data: Dataset, people: People | None, sources: dict[int, Part], settings: Settings) -> Blend:
    """Weigh the parts of people, of `data.sources` by their numbers, and of `data.current`."""
    sample = data.labelled(data.pairs, data.grades).sample(_SPREAD_ROWS, 0, count_unjudged=True)

    def spread_of(part: Part) -> float:
        return spread(part.score(sample.features, sample.offsets), sample.offsets)

    if people is None:
        # Nothing can tell the sources apart. They are there to better the current ranking, so it is left out.
        share = 1 / len(sources)
        spreads = {number: spread_of(part) for number, part in sources.items()}
        size = share * max(spreads.values())
        equal = {n: Weighed(part, size / spreads[n], share, None) for n, part in sources.items()}
        return Blend(None, equal, [], None)

    validation, answers = people.validation, people.validation.pairs
    scorer = people.part.members[0].scorer.name if settings.for_export else "linear"
    current = imitations(data, settings, scorer) if data.current else []
    weak = [*sources.values(), *current]
    if not weak:
        return Blend(Weighed(people.part, 1.0, 1.0, trust.agreement(people.scores, answers)), {}, [], None)

    teachers, shown = data.teachers(), validation.sample
    unseen = [_unseen_scores(teachers[number], part, shown, settings) for number, part in sources.items()]
    priors = [(trust.SOURCE_PRIOR[0] / len(sources), trust.SOURCE_PRIOR[1]) for _ in sources]
    for part in current:
        # The order to imitate is no label: new queries come with it just as well.
        scores = part.score(shown.features, shown.offsets)
        unseen.append(scores / spread(scores, shown.offsets))
        priors.append(trust.RANKING_PRIOR)

    gaps = people.scores[answers.a] - people.scores[answers.b]
    unit = float(np.sqrt(np.mean(gaps**2) / 2)) if gaps.any() else spread_of(people.part)
    columns = np.column_stack([people.scores / unit, *(scores[shown.judged_rows] for scores in unseen)])
    strength = validation.answers / (validation.answers + trust.HALFWAY_ANSWERS)
    own_prior = (trust.PEOPLE_PRIOR[0] * strength, trust.PEOPLE_PRIOR[1])
    trusted = trust.trust(columns.astype(np.float64), answers, np.array([own_prior, *priors]))
    # A judge's own labels show far sooner than its model does that it is no fluke. Those of clicks do not,
    # since they agree with people wherever the order that was shown does.
    proven = np.zeros(len(trusted), dtype=bool)
    for place, source in enumerate((data.sources[number] for number in sources), 1):
        proven[place] = source.kind == "judge" and trust.is_borne_out(source.grades, data.pairs)
    trusted = trust.settled(trusted, proven)
    trusted[0] = max(trusted[0], _LEAST_FOR_PEOPLE) if trusted[1:].any() else unit

    parts = [people.part, *weak]
    spreads_of_parts = np.array([spread_of(part) for part in parts])
    multiples = trusted / [unit, *spreads_of_parts[1:]]
    shares = multiples * spreads_of_parts / (multiples @ spreads_of_parts)
    weighed = [
        Weighed(part, float(multiple), float(share), trust.agreement(scores, answers))
        for part, multiple, share, scores in zip(parts, multiples, shares, columns.T, strict=True)
    ]
    lead = _lead_over_current(validation, columns @ trusted, settings) if current else None
    by_number = dict(zip(sources, weighed[1:], strict=False))
    return Blend(weighed[0], by_number, weighed[1 + len(sources) :], lead)


def _unseen_scores(teacher: Dataset, part: Part, shown: Dataset, settings: Settings) -> np.ndarray:
    """Standardised scores for `shown`, each from a fit that left out its query.

    A source that has labelled the very candidates that people did would otherwise be trusted for its memory.
    """
    scores, folds = np.zeros(len(shown.features)), shown.twin_order(settings.seed) % _FOLDS
    teacher = teacher.paired().sample(_REFITTED_ROWS, settings.seed)
    for fold in np.unique(folds):
        rest = teacher.take(~np.isin(teacher.twins, shown.twins[folds == fold]))
        rows, offsets = groups.take_queries(shown.offsets, folds == fold)
        scores[rows] = refit_part(rest, part.histories, settings).score(shown.features[rows], offsets)
    return scores / spread(scores, shown.offsets)


def _lead_over_current(validation: Validation, scores: np.ndarray, settings: Settings) -> PairedTest:
    assert validation.sample.current is not None
    judged, current = validation.data, validation.sample.current.scores[validation.sample.judged_rows]
    ours, theirs = (
        measures.ndcg(one, judged.grades, judged.offsets, settings.k) for one in (scores, current)
    )
    return paired_test(ours[validation.held], theirs[validation.held])
