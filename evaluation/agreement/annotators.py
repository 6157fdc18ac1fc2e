"""A row of figures for each annotator."""

from typing import Any, Literal, TypedDict

import numpy as np

from annotations.index import CandidateIndex, Positions
from annotations.labels import NOBODY, Answers, Labels
from annotations.models import Annotator
from evaluation.agreement.weights import gold_values, reliability_of
from evaluation.report_types import Interval, Number, bounds, number
from rankmath import groups
from rankmath.annotators.agreement import three_steps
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
    index: CandidateIndex, labels: Labels, agreement: tuple[np.ndarray, np.ndarray], weights: dict[int, float]
) -> list[AnnotatorRow]:
    """Flagged annotators first. `labels` include those who are excluded.

    `agreement` holds annotators' primary keys and, for each, how far one answer agrees with the others.
    """
    answers = labels.votes + labels.gold_answers
    active = set(np.unique(np.append(answers.annotator, labels.cannot_judge.annotator)).tolist()) - {NOBODY}
    annotators = [one for one in Annotator.objects.filter(project=index.project) if one.pk in active]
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
    decided = votes.value != 0.5
    ties, left = (
        shares(votes.annotator, ~decided),
        shares(votes.annotator[decided], votes.value[decided] > 0.5),
    )
    gold, agrees = shares(*_gold_hits(answers, labels.gold)), shares(*agreement)
    counts, skipped = total(answers.annotator), total(labels.cannot_judge.annotator)
    seconds = _medians(position(answers.annotator), answers.active_ms, len(pks)) / 1000
    found = reliability_of(pks, index, answers[~answers.by_model], labels.gold)
    people = sum(not one.is_model for one in annotators)
    rows = []
    for i, annotator in enumerate(annotators):
        # With nobody and nothing to be checked against, the model would only repeat what it assumed.
        checked = not annotator.is_model and counts[i] > 0 and (people > 1 or gold[i]["answers"] > 0)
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
                flag=found.flag[i].item() or None,
                weight=0.0 if annotator.excluded else weights.get(annotator.pk, 1.0),
            )
        )
    return sorted(rows, key=lambda row: (row["flag"] is None, -row["answers"], row["name"]))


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
