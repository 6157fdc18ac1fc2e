"""A row of figures for each annotator."""

from collections.abc import Callable
from typing import Any, Literal, TypedDict

import numpy as np
from django.db.models import F
from django.db.models.functions import Sign

from annotations.counting import Purpose
from annotations.index import Positions
from annotations.labels import NOBODY, Answers, Labels
from annotations.models import Annotator, Judgment
from evaluation.agreement.weights import gold_values, reliability_of
from evaluation.report_types import Interval, Number, bounds, number
from projects.db.bulk import read_numbers
from projects.models import Project
from rankmath import groups
from rankmath.annotators.agreement import three_steps
from rankmath.annotators.reliability import Reliability
from rankmath.intervals import share_interval


class Share(TypedDict):
    """With Wilson's 95% interval, which is wide when the answers are few."""

    share: Number
    ci: Interval
    answers: int


class AnnotatorRow(TypedDict):
    id: int
    name: str
    is_model: bool
    excluded: bool
    answers: int
    cannot_judge: int
    median_seconds: Number
    ties: Share
    left: Share
    gold: Share
    agreement: Share
    fidelity: Number
    fidelity_ci: Interval
    flag: Literal["random", "reversed", "constant"] | None
    weight: float


def annotator_rows(
    project: Project,
    labels: Labels,
    hint: np.ndarray | None,
    agreement: Callable[[], tuple[np.ndarray, np.ndarray]],
    weights: Callable[[], dict[int, float]],
) -> list[AnnotatorRow]:
    """Flagged annotators first, and the excluded last. `labels` include those.

    `agreement` gives annotators' primary keys and, for each, how far one answer agrees with the others.
    It and `weights` are asked for last, so that they can be computed meanwhile.
    """
    answers = labels.votes + labels.gold_answers
    active = set(np.unique(np.append(answers.annotator, labels.cannot_judge.annotator)).tolist()) - {NOBODY}
    annotators = [one for one in Annotator.objects.filter(project=project) if one.pk in active]
    pks = np.array([one.pk for one in annotators], dtype=np.int64)
    position = Positions(pks)

    def total(who: np.ndarray, values: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(position(who) + 1, values, len(pks) + 1)[1:]

    def shares(who: np.ndarray, hits: np.ndarray) -> list[Share]:
        hit, tried = total(who, hits), total(who)
        return [
            Share(share=hits / n if n else None, ci=bounds(low, high) if n else [None, None], answers=int(n))
            for hits, n, low, high in zip(hit, tried, *share_interval(hit, tried), strict=True)
        ]

    votes = answers.preferences
    ties = shares(votes.annotator, votes.value == 0.5)
    sided = votes[(votes.value != 0.5) & ~np.isin(votes.pk, _votes_without_sides(project))]
    left = shares(sided.annotator, sided.value > 0.5)
    counts, skipped = total(answers.annotator), total(labels.cannot_judge.annotator)
    seconds = _medians(position(answers.annotator), answers.active_ms, len(pks)) / 1000
    found = _reliability(annotators, answers, labels.gold, hint)
    gold, agrees = shares(*_gold_hits(answers, labels.gold)), shares(*agreement())
    rows, weight_of = [], weights()
    for i, annotator in enumerate(annotators):
        checked = not annotator.is_model and counts[i] > 0
        rows.append(
            AnnotatorRow(
                id=annotator.pk,
                name=annotator.name,
                is_model=annotator.is_model,
                excluded=annotator.excluded,
                answers=int(counts[i]),
                cannot_judge=int(skipped[i]),
                median_seconds=number(seconds[i]),
                ties=ties[i],
                left=left[i],
                gold=gold[i],
                agreement=agrees[i],
                fidelity=number(found.fidelity[i]) if checked else None,
                fidelity_ci=bounds(found.low[i], found.high[i]) if checked else [None, None],
                flag=_flag(found.flag[i].item(), left[i]),
                weight=0.0 if annotator.excluded else weight_of.get(annotator.pk, 1.0),
            )
        )
    return sorted(rows, key=lambda row: (row["excluded"], row["flag"] is None, -row["answers"], row["name"]))


def _reliability(
    annotators: list[Annotator], answers: Answers, gold: Answers, hint: np.ndarray | None
) -> Reliability:
    """The excluded keep their figures, from a fit of their own, and have no say in anyone else's."""
    pks = np.array([one.pk for one in annotators], dtype=np.int64)
    found = reliability_of(pks, answers.counting_for(Purpose.RELIABILITY), gold, hint)
    if not any(excluded := [one.excluded for one in annotators]):
        return found
    with_them = reliability_of(pks, answers[~answers.by_model], gold, hint)
    return Reliability(*(np.where(excluded, *both) for both in zip(with_them, found, strict=True)))


def _flag(found: Any, left: Share) -> Any:
    """Someone who ignores the candidates by keeping to one side is told apart from one who guesses."""
    low, high = left["ci"]
    one_side = low is not None and high is not None and (low > 0.8 or high < 0.2)
    return "constant" if found == "random" and one_side else found or None


def _votes_without_sides(project: Project) -> np.ndarray:
    """The votes of imports in which one side never loses: such a file names winners, and not sides."""
    votes = Judgment.objects.filter(project=project, kind=Judgment.Kind.PREFERENCE, source__isnull=False)
    # Grouping by import would sort every vote.
    leanings = set(votes.values_list("source", Sign(F("value") - 0.5)).distinct())
    one_sided = {source for source, _ in leanings if not {(source, -1), (source, 1)} <= leanings}
    return read_numbers(votes.filter(source__in=list(one_sided)), "pk")[0]


def _gold_hits(answers: Answers, gold: Answers) -> tuple[np.ndarray, np.ndarray]:
    """A vote is right if it leans the right way, and a grade if it is the nearest on the scale."""
    truth = gold_values(answers, gold)
    answers, truth = answers[~np.isnan(truth)], truth[~np.isnan(truth)]
    same_way = three_steps(answers.value) == three_steps(truth)
    return answers.annotator, np.where(answers.right >= 0, same_way, np.abs(answers.value - truth) <= 0.5)


def _medians(who: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    known = (who >= 0) & ~np.isnan(values)
    offsets = groups.offsets_of(np.bincount(who[known], minlength=count))
    parts = np.split(values[known][np.argsort(who[known])], offsets[1:-1])
    return np.array([np.median(part) if len(part) else np.nan for part in parts])


def chosen_annotators(rows: list[AnnotatorRow], search: str = "", sort: str = "") -> list[AnnotatorRow]:
    """Those whose name holds `search`. Undefined figures sort last either way."""
    rows = [row for row in rows if search.casefold() in row["name"].casefold()]
    if not sort:
        return rows

    def key(row: Any) -> Any:
        value = row[sort.removeprefix("-")]
        return value["share"] if isinstance(value, dict) else value

    known = sorted((row for row in rows if key(row) is not None), key=key, reverse=sort.startswith("-"))
    return known + [row for row in rows if key(row) is None]
