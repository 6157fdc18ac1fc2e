"""Each annotator's latest answers, as arrays. `annotations.counting` says what they count for."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from django.db.models import OuterRef, Q, QuerySet, Subquery, Sum
from numpy.typing import NDArray

from annotations.counting import BY_ANNOTATOR, BY_REASON, EVERYTHING, Purpose
from annotations.index import CandidateIndex, Positions
from annotations.models import Annotator, Gold, Judgment, Pool, Ruling
from projects.db.bulk import among, read_numbers
from projects.models import Project

NOBODY = -1
# From candidates' primary keys to their numbers in `Answers`, with -1 for NaN and for any to leave out.
Numbering = Callable[[NDArray[np.float64]], NDArray[np.int64]]


@dataclass(frozen=True)
class Answers:
    """One entry for each answer. `left` and `right` are rows as they were shown; a grade's `right` is -1."""

    pk: NDArray[np.int64]
    left: NDArray[np.int64]
    right: NDArray[np.int64]
    value: NDArray[np.float64]
    annotator: NDArray[np.int64]
    by_model: NDArray[np.bool_]
    excluded: NDArray[np.bool_]
    # The bits of each `Purpose` that the answer counts for.
    purposes: NDArray[np.int64]
    steps: NDArray[np.int8]
    neither: NDArray[np.bool_]
    reason: NDArray[np.int8]
    active_ms: NDArray[np.float64]
    # 1, but a ruling weighs as much as the votes that it overrides.
    weight: NDArray[np.float64]

    def __len__(self) -> int:
        return len(self.pk)

    def __getitem__(self, chosen: Any) -> Self:
        if isinstance(chosen, np.ndarray) and chosen.dtype == bool:
            if chosen.all():
                return self
            chosen = np.flatnonzero(chosen)
        return replace(self, **{field.name: getattr(self, field.name)[chosen] for field in fields(self)})

    def __add__(self, other: Self) -> Self:
        if not len(other):
            return self
        joined = {
            f.name: np.concatenate([getattr(self, f.name), getattr(other, f.name)]) for f in fields(self)
        }
        return replace(self, **joined)

    @property
    def item(self) -> NDArray[np.int64]:
        """A number for the pair, whichever way round it was shown, or for the graded candidate."""
        return (np.maximum(self.left, self.right) << 32) | (np.minimum(self.left, self.right) + 1)

    @property
    def preferences(self) -> Self:
        return self[self.right >= 0]

    @property
    def grades(self) -> Self:
        return self[self.right < 0]

    def counting_for(self, purpose: Purpose) -> Self:
        """Those that count for it or, given several purposes, for any of them."""
        return self[self.purposes & purpose > 0]

    def narrowed(self, chosen: NDArray[np.bool_], allowed: Purpose) -> Self:
        if not chosen.any():
            return self
        return replace(self, purposes=np.where(chosen, self.purposes & allowed, self.purposes))


@dataclass(frozen=True)
class Labels:
    """Each annotator's latest answers, in an order that no file or clock decides."""

    votes: Answers
    cannot_judge: Answers
    # Answers given to gold, and the known answers themselves. They score annotators, and nothing else.
    gold_answers: Answers
    gold: Answers
    rulings: Answers

    def ruled(self, votes: Answers | None = None) -> Answers:
        """`votes` (by default all), with an admin's ruling in place of those that it overrides."""
        votes = self.votes if votes is None else votes
        if not len(self.rulings):
            return votes
        items, ruled = np.sort(votes.item), self.rulings.item
        overridden = np.searchsorted(items, ruled, "right") - np.searchsorted(items, ruled, "left")
        rulings = replace(self.rulings, weight=np.maximum(overridden, 1).astype(np.float64))
        return votes[~np.isin(votes.item, ruled)] + rulings


def load_labels(index: CandidateIndex, *, with_excluded: bool = False) -> Labels:
    judgments = Judgment.objects.all()
    # Reading them in the order in which they are stored takes half as long as query by query.
    judgments = (
        judgments.filter(project=index.project) if index.of_all_queries else index.of_queries(judgments)
    )
    answers = latest_answers(index.project, judgments, index.rows)
    answers = _with_duels_inside_pools(answers, index)
    # Weak evidence about a held-out query never trains.
    weak = answers.purposes & Purpose.RELEVANCE == 0
    answers = answers.narrowed(weak & index.held_out[index.query_of_row[answers.left]], ~Purpose.TRAINING)
    gold, rulings = _verdicts(index, Gold), _verdicts(index, Ruling)
    # Annotators are tested on gold, so nothing that was said about it trains, before or since.
    answers, rulings = (
        some.narrowed(np.isin(some.item, gold.item), ~Purpose.TRAINING) for some in (answers, rulings)
    )
    listed = with_excluded | ~answers.excluded
    answered, to_gold = ~np.isnan(answers.value), answers.reason == Judgment.Reason.GOLD
    return Labels(
        votes=answers[listed & answered & ~to_gold],
        cannot_judge=answers[listed & ~answered],
        gold_answers=answers[listed & answered & to_gold],
        gold=gold,
        rulings=rulings,
    )


def _with_duels_inside_pools(answers: Answers, index: CandidateIndex) -> Answers:
    """A duel's answer counts for relevance where a pool, which no duel has a say in, holds its candidates.

    No question is queued twice, so without this a duel would leave holes in the pool.
    """
    for_duel = (answers.reason == Judgment.Reason.DUEL) & (answers.purposes & Purpose.VERDICT > 0)
    if not for_duel.any():
        return answers
    pools = index.of_queries(Pool.objects.all()).values_list("candidate_ids", flat=True)
    pooled = np.isin(index.candidate_pks, [pk for members in pools for pk in members])
    inside = for_duel & pooled[answers.left] & ((answers.right < 0) | pooled[answers.right])
    return replace(answers, purposes=np.where(inside, answers.purposes | Purpose.RELEVANCE, answers.purposes))


def _by_primary_key(pks: NDArray[np.float64]) -> NDArray[np.int64]:
    return np.nan_to_num(pks, nan=-1).astype(np.int64)


def latest_answers(
    project: Project, judgments: QuerySet[Judgment], number: Numbering = _by_primary_key
) -> Answers:
    """Each annotator's last word on each item, unless that was an undo. "Can't judge" has the value NaN."""
    published = (judgments & Judgment.objects.published(project)).order_by()
    names = ("kind", "pk", "left", "right", "value", "annotator", "steps", "neither", "reason", "active_ms")
    kind, *columns = read_numbers(published, *names)
    answers, known = _answers(number, *columns)
    known &= answers.reason != Judgment.Reason.OUTDATED
    who = {flag: _flagged(project, flag) for flag in BY_ANNOTATOR}
    latest = np.flatnonzero(known)[_latest(answers[known], who["is_model"])]
    answers = answers[latest[kind[latest] != Judgment.Kind.UNDO]]

    flagged = {flag: np.isin(answers.annotator, pks) for flag, pks in who.items()}
    for flag, allowed in BY_ANNOTATOR.items():
        answers = answers.narrowed(flagged[flag], allowed)
    for reason, allowed in BY_REASON.items():
        answers = answers.narrowed(answers.reason == reason, allowed)
    return replace(answers, by_model=flagged["is_model"], excluded=flagged["excluded"])


def _flagged(project: Project, flag: str) -> list[int]:
    return list(Annotator.objects.filter(project=project, **{flag: True}).values_list("pk", flat=True))


def labels_stamp(project: Project) -> str:
    """Changes whenever what counts may have changed, so a stored figure can tell that it is stale."""
    return labels_stamps(Project.including_hidden.filter(pk=project.pk))[project.pk]


def labels_stamps(projects: QuerySet[Project]) -> dict[int, str]:
    """For any number of projects in one query, by primary key."""
    # On PostgreSQL a lower id can be committed after a higher one, but never by one annotator, whose answers
    # take turns. Imported answers raise the revision.
    writers = Annotator.objects.filter(Q(user__isnull=False) | Q(is_model=True), project=OuterRef("pk"))
    newest_of_each = writers.values("project").annotate(total=Sum(_newest_judgment("annotator_id")))
    state = projects.values_list(
        "pk", "revision", _newest_judgment("project_id"), Subquery(newest_of_each.values("total"))
    )
    return {pk: "{}.{}-{}".format(*parts) for pk, *parts in state}


def _newest_judgment(owner: str) -> Subquery:
    # Given an equality, PostgreSQL may walk back through everyone's ids and ignore the owner's index.
    own = Judgment.objects.filter(**{f"{owner}__gte": OuterRef("pk"), f"{owner}__lte": OuterRef("pk")})
    return Subquery(own.order_by(f"-{owner}", "-pk").values("pk")[:1])


def _latest(answers: Answers, models: list[int]) -> NDArray[np.int64]:
    """Positions of each annotator's last answer to each item.

    A model's answer depends on which candidate it is shown first, so it has a voice for each order.
    """
    turned = np.isin(answers.annotator, models) & (answers.left > answers.right)
    voices = 2 * answers.annotator + turned
    order = np.lexsort((answers.pk, voices, answers.item))
    item, voice = answers.item[order], voices[order]
    superseded = np.zeros(len(order), dtype=bool)
    superseded[:-1] = (item[:-1] == item[1:]) & (voice[:-1] == voice[1:]) & (voice[:-1] != 2 * NOBODY)
    # Times are slow to sort by, and matter only where someone answered again.
    if (again := superseded | np.roll(superseded, 1)).any():
        pks = answers.pk[order[again]]
        in_time = Judgment.objects.filter(pk__in=among(pks.tolist())).order_by("given_at", "pk")
        when = Positions(read_numbers(in_time, "pk")[0].astype(np.int64))(pks)
        order[again] = order[again][np.lexsort((when, voice[again], item[again]))]
    return order[~superseded]


def _verdicts(index: CandidateIndex, model: type[Gold] | type[Ruling]) -> Answers:
    verdicts = index.of_queries(model.objects.filter(project=index.project)).order_by("left", "right")
    pk, left, right, value = read_numbers(verdicts, "pk", "left", "right", "value")
    unknown, zero = np.full(len(pk), np.nan), np.zeros(len(pk))
    answers, known = _answers(index.rows, pk, left, right, value, unknown, zero, zero, zero, unknown)
    return answers[known]


def _answers(number: Numbering, *columns: NDArray[np.float64]) -> tuple[Answers, NDArray[np.bool_]]:
    """The answers, and which of them are about candidates that have a number."""
    pk, left, right, value, annotator, steps, neither, reason, active_ms = columns
    answers = Answers(
        pk=pk.astype(np.int64),
        left=number(left),
        right=number(right),
        value=value,
        annotator=np.nan_to_num(annotator, nan=NOBODY).astype(np.int64),
        by_model=np.zeros(len(pk), dtype=bool),
        excluded=np.zeros(len(pk), dtype=bool),
        purposes=np.full(len(pk), EVERYTHING.value),
        steps=steps.astype(np.int8),
        neither=neither.astype(bool),
        reason=reason.astype(np.int8),
        active_ms=active_ms,
        weight=np.ones(len(pk)),
    )
    return answers, (answers.left >= 0) & ((answers.right >= 0) | np.isnan(right))
