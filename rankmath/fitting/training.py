"""From features and labels to a ranker: run each teacher's trials, fit its choice, and blend the results."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rankmath import groups
from rankmath.fitting import soft_targets
from rankmath.fitting.blending import Blend, People, Weighed, blend
from rankmath.fitting.dataset import Dataset
from rankmath.fitting.history import LOOSE_RANKING, PEOPLE, RANKING, Evidence, MemberHistory, Tried
from rankmath.fitting.kinds import KINDS, Settings
from rankmath.fitting.learner import Progress, no_progress
from rankmath.fitting.parts import Part, fit_part, progress_of_step
from rankmath.fitting.ranker import Ranker
from rankmath.fitting.selection import Option, choose
from rankmath.fitting.sources import CurrentRanking, Preferences
from rankmath.fitting.trials import TrialResult, Validation, plan_trials, run_trial
from rankmath.intervals import PairedTest
from rankmath.pairs import Pairs

# A teacher's validation, and its results in the order of `plan_trials`.
Trials = tuple[Validation, list[TrialResult]]


@dataclass(frozen=True)
class Fit:
    """`tried`, `members` and `validation_queries` tell of the first teacher: people, if they taught."""

    ranker: Ranker
    tried: list[Tried]
    members: list[MemberHistory]
    validation_queries: int
    evidence: list[Evidence]
    lead: PairedTest | None  # in NDCG over the current ranking, cross-validated on people's answers

    @property
    def converged(self) -> bool:
        return all(member["converged"] for one in self.evidence if one["share"] for member in one["members"])


def fit(
    features: np.ndarray,
    offsets: np.ndarray,
    *,
    pairs: Pairs | None = None,
    grades: np.ndarray | None = None,
    twins: np.ndarray | None = None,
    feature_names: Sequence[str] | None = None,
    sources: Sequence[Preferences] = (),
    current: np.ndarray | None = None,
    **settings: Any,
) -> Fit:
    """Fit a ranker to `pairs`, or without them to the pairs of `grades` (one a row, NaN where unjudged).

    `features` is candidates × features, NaN for missing. Query `q` owns rows `offsets[q]:offsets[q + 1]`.
    Queries with the same entry in `twins` are never split between training and validation. `sources` and
    `current`, the current ranking's scores, count as far as `pairs` bear them out. Other keywords are those
    of `rankmath.fitting.kinds.Settings`, such as `kind` and `seed`.
    """
    chosen = Settings(**settings)
    features, offsets = np.asarray(features, np.float32), np.asarray(offsets, np.int64)
    grades = np.full(len(features), np.nan) if grades is None else np.asarray(grades, np.float64)
    _check(features, offsets, grades, pairs or Pairs.empty())
    for source in sources:
        _check(features, offsets, source.grades, source.pairs)
    names = [f"f{n + 1}" for n in range(features.shape[1])] if feature_names is None else feature_names
    if len(names) != features.shape[1]:
        raise ValueError(f"There are {features.shape[1]} features and {len(names)} names.")
    if current is not None and np.shape(current) != (len(features),):
        raise ValueError("The current ranking needs a score for each row. Use NaN for one that it omits.")
    if pairs is None:
        graded = np.flatnonzero(~np.isnan(grades))
        pairs = soft_targets.grade_pairs(graded, grades[graded], offsets, seed=chosen.seed)
    data = Dataset(
        features,
        offsets,
        pairs.sorted(),
        soft_targets.fill_grades(grades, pairs, offsets),
        np.arange(len(offsets) - 1) if twins is None else np.asarray(twins),
        tuple(completed(source, offsets) for source in sources),
        None if current is None else CurrentRanking("current ranking", np.asarray(current, np.float64)),
    )
    if not data.teachers():
        raise ValueError("Nothing to learn from: no query has a candidate that is preferred to another.")
    return finish(data, names, chosen, [run_trials(one, chosen) for one in data.teachers().values()])


def completed(source: Preferences, offsets: np.ndarray) -> Preferences:
    """With its pairs sorted, and with the grades that they imply where it gave none."""
    grades = soft_targets.fill_grades(source.grades, source.pairs, offsets)
    return replace(source, pairs=source.pairs.sorted(), grades=grades)


def run_trials(teacher: Dataset, settings: Settings) -> Trials:
    validation = Validation(teacher, settings)
    return validation, [run_trial(validation, trial, settings) for trial in plan_trials(settings, teacher)]


def finish(
    data: Dataset,
    feature_names: Sequence[str],
    settings: Settings,
    trials: Sequence[Trials],
    progress: Progress = no_progress,
) -> Fit:
    """Choose among each teacher's `trials`, which come in the order of `data.teachers()`, fit and blend."""
    people = None
    tried: list[Tried] = []
    parts: dict[int | None, Part] = {}
    for (key, teacher), (validation, results) in zip(data.teachers().items(), trials, strict=True):
        if settings.for_export and parts:
            # An engine runs one scorer, so all parts take the type of the first.
            scorer = next(iter(parts.values())).members[0].scorer.name
            results = [result for result in results if KINDS[result.trial.kind].scorer == scorer]
        best, shown = choose(validation, results, blend=not settings.for_export)
        tried = tried or [_describe(option, chosen=option is best) for option in shown]
        # Parts are merged for export, and so share a scaling: that of all the queries.
        own = teacher if settings.for_export else teacher.paired()
        parts[key] = fit_part(own, best, settings, progress_of_step(progress, len(parts), len(trials)))
        if key is None:
            people = People(parts[key], validation, best.scores)
    blended = blend(data, people, {key: part for key, part in parts.items() if key is not None}, settings)
    return Fit(
        Ranker(tuple(feature_names), blended.members(merged=settings.for_export)),
        tried,
        next(iter(parts.values())).histories,
        int(trials[0][0].held.sum()),
        _evidence(data, blended, feature_names),
        blended.lead,
    )


def _evidence(data: Dataset, blended: Blend, feature_names: Sequence[str]) -> list[Evidence]:
    def describe(name: str, kind: str, number: int | None, weighed: Weighed | None) -> Evidence:
        part, _, share, agreement = weighed or (Part([], []), 0.0, 0.0, None)
        return Evidence(
            name=name,
            kind=kind,
            source=number,
            share=share,
            agreement=agreement,
            feature=None if part.column is None else feature_names[part.column],
            members=part.histories,
        )

    evidence = [describe("People", PEOPLE, None, blended.people)]
    evidence += [describe(s.name, s.kind, n, blended.sources.get(n)) for n, s in enumerate(data.sources)]
    if data.current:
        name, loose = data.current.name, blended.current[1:]
        evidence.append(describe(name, RANKING, None, next(iter(blended.current), None)))
        evidence += [describe(f"Features that go with {name}", LOOSE_RANKING, None, one) for one in loose]
    return evidence


def _describe(option: Option, *, chosen: bool) -> Tried:
    ndcg = option.ndcg[~np.isnan(option.ndcg)]
    return Tried(
        kinds=[member.trial.kind for member in option.members],
        within_query=option.within_query,
        ndcg=float(ndcg.mean()) if len(ndcg) else None,
        loss=float(option.loss.mean()) if len(option.loss) else None,
        chosen=chosen,
    )


def _check(features: np.ndarray, offsets: np.ndarray, grades: np.ndarray, pairs: Pairs) -> None:
    if features.ndim != 2 or not features.size:
        raise ValueError(
            "The features must be a table with a row for each candidate, and at least one column."
        )
    if np.isinf(features).any() or np.isinf(grades).any():
        raise ValueError("Features and grades must be finite. Use NaN for a missing value.")
    if len(offsets) < 2 or offsets[0] != 0 or offsets[-1] != len(features) or np.any(np.diff(offsets) < 0):
        raise ValueError(f"The offsets must rise from 0 to the number of rows, {len(features)}.")
    if grades.shape != (len(features),):
        raise ValueError("There must be one grade for each row. Use NaN for an unjudged candidate.")
    rows, query = np.concatenate([pairs.a, pairs.b]), groups.query_of_rows(offsets)
    if np.any((rows < 0) | (rows >= len(features))) or np.any(query[pairs.a] != query[pairs.b]):
        raise ValueError("Each pair must join two rows of the same query.")
    if not np.all((pairs.target >= 0) & (pairs.target <= 1) & (pairs.weight > 0) & np.isfinite(pairs.weight)):
        raise ValueError("Targets must lie between 0 and 1, and weights above 0.")
