"""What a judge is asked about.

Ids decide every order here. So a plan is the same each time, a longer one begins with the shorter, and what
was paid for once is found again.
"""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice, pairwise, zip_longest
from typing import Any

from annotations.data.current_ranking import current_ranking
from annotations.data.rankings import stored_scores
from annotations.index import CandidateIndex, load_index
from annotations.models import Query
from connectors.judges.prompts import Answer
from connectors.judges.questions import Item
from connectors.models import Judge
from evaluation.duels.drawing import DrawnPairs
from evaluation.duels.following import find_duel
from projects.errors import Refusal
from rankmath.metrics.measures import missing_last

TRIAL_SIZE = 10
# Windows slide from the bottom of a list to its top, and each hands its better half on to the next.
WINDOW, STEP = 20, 10

# Gives the answers that it has or gets. An item that got no reply is absent.
Ask = Callable[[Sequence[Item]], dict[Item, Answer]]


@dataclass(frozen=True)
class Plan:
    """Its `items` are pairs, single candidates, or whole lists whose first `depth` are to be ordered."""

    task: str
    items: list[Item]
    depth: int | None = None
    # For lists: a random key for each candidate.
    lots: dict[int, bytes] = field(default_factory=dict)

    @property
    def requests(self) -> int:
        if self.task == Judge.Task.LISTS:
            return sum(len(self._window_starts(item)) for item in self.items)
        return len(self.items) * (2 if self.task == Judge.Task.PAIRS else 1)

    def carry_out(self, ask: Ask) -> list[Item]:
        """Gives the items, and lists in the judge's order."""
        if self.task == Judge.Task.LISTS:
            return self._ordered(ask)
        if self.task == Judge.Task.PAIRS:
            ask([Item(query, shown) for query, pair in self.items for shown in (pair, pair[::-1])])
        else:
            ask(self.items)
        return self.items

    def _window_starts(self, item: Item) -> list[int]:
        size = len(item.candidates[: self.depth])
        return [*range(size - WINDOW, 0, -STEP), 0] if size > 1 else []

    def _ordered(self, ask: Ask) -> list[Item]:
        """All lists move one window at a time. A window with no answer keeps its order."""
        orders = [list(item.candidates) for item in self.items]
        for starts in zip_longest(*map(self._window_starts, self.items)):
            windows = {}
            for item, order, start in zip(self.items, orders, starts, strict=True):
                if start is not None:
                    # Shuffled, so that a taste for the first position does not echo the current ranking.
                    members = sorted(order[: self.depth][start : start + WINDOW], key=self.lots.__getitem__)
                    windows[Item(item.query, tuple(members))] = order, start
            answers = ask(list(windows))
            for window, (order, start) in windows.items():
                if isinstance(places := answers.get(window), list):
                    order[start : start + len(places)] = [window.candidates[place] for place in places]
        return [Item(item.query, tuple(order)) for item, order in zip(self.items, orders, strict=True)]


def make_plan(judge: Judge, *, count: int, depth: int, duel: int | None = None, trial: bool = False) -> Plan:
    count = TRIAL_SIZE if trial else count
    if duel is not None:
        plan = _of_duel(judge, duel, count)
    elif judge.task == Judge.Task.LISTS:
        plan = _of_lists(judge, depth, TRIAL_SIZE if trial else None)
    else:
        # A model's answers about held-out queries would neither train nor measure anything.
        index = _some_queries(judge, count, Query.Split.TRAIN)
        walks = [_walk(judge.task, item) for item in _lists(index, _candidate_lots(index))]
        by_turns = (item for turn in zip_longest(*walks) for item in turn if item)
        plan = Plan(judge.task, list(islice(by_turns, count)))
    if not plan.requests:
        raise Refusal("There is nothing to judge: that takes a training query with two candidates.")
    return plan


def _walk(task: str, item: Item) -> Iterator[Item]:
    """Each candidate, or each pair: first a chain through them all, so that the pairs connect."""
    pks = item.candidates
    if task == Judge.Task.GRADES:
        return (Item(item.query, (pk,)) for pk in pks)
    return (
        Item(item.query, pair) for gap in range(1, len(pks)) for pair in zip(pks, pks[gap:], strict=False)
    )


def _lot(*ids: str) -> bytes:
    return hashlib.blake2b("\0".join(ids).encode(), digest_size=8).digest()


def _some_queries(judge: Judge, count: int | None, split: str | None = None) -> CandidateIndex:
    queries = Query.objects.visible(judge.project).filter(retired=False, candidates__isnull=False).distinct()
    named = (queries.filter(split=split) if split else queries).values_list("pk", "query_id")
    if count is None or len(named) <= count:
        return load_index(judge.project, split)
    first = sorted(named, key=lambda query: _lot(query[1]))[:count]
    return load_index(judge.project, query_pks=[pk for pk, _ in first])


def _candidate_lots(index: CandidateIndex) -> dict[int, bytes]:
    rows = zip(index.candidate_pks.tolist(), index.query_of_row.tolist(), index.doc_ids, strict=True)
    return {pk: _lot(index.query_ids[query], doc_id) for pk, query, doc_id in rows}


def _lists(index: CandidateIndex, keys: Mapping[int, Any]) -> list[Item]:
    """Queries in a random order, each with its candidates in the order of their `keys`."""
    pks, spans = index.candidate_pks.tolist(), pairwise(index.offsets.tolist())
    queries = sorted(zip(map(_lot, index.query_ids), index.query_pks.tolist(), spans, strict=True))
    return [Item(pk, tuple(sorted(pks[start:end], key=keys.__getitem__))) for _, pk, (start, end) in queries]


def _of_lists(judge: Judge, depth: int, count: int | None) -> Plan:
    """A ranking that omits a query loses it, so a run takes them all."""
    index, current = _some_queries(judge, count), current_ranking(judge.project)
    lots = _candidate_lots(index)
    if current is None:
        return Plan(judge.task, _lists(index, lots), None, lots)
    scores = missing_last(stored_scores(current, index)).tolist()
    keys = {pk: (-score, lot) for (pk, lot), score in zip(lots.items(), scores, strict=True)}
    return Plan(judge.task, _lists(index, keys), depth, lots)


def _of_duel(judge: Judge, duel: int, count: int) -> Plan:
    if judge.task == Judge.Task.LISTS:
        raise Refusal(
            "A judge that orders lists has no view of a duel. Its ranking can be one side of a duel."
        )
    pairs = DrawnPairs.of(find_duel(judge.project, duel))[:count]
    if not len(pairs):
        raise Refusal(f"Duel {duel} has no pairs to judge yet.")
    items = [
        Item(query, (a, b))
        for query, (a, b) in zip(pairs.queries.tolist(), pairs.candidates.tolist(), strict=True)
    ]
    if judge.task == Judge.Task.GRADES:
        items = list(dict.fromkeys(one for item in items for one in _walk(judge.task, item)))
    return Plan(judge.task, items)
