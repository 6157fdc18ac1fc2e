"""Choosing pairs so that a query's comparisons connect, and every candidate gets its share."""

import math
import random
from collections.abc import Iterable, Sequence

from annotations.queue.overlap import Item, item_of


def most_pairs(candidates: int) -> int:
    """About what sorting them would take: more would teach little."""
    return min(math.comb(candidates, 2), candidates * max(candidates - 1, 0).bit_length())


def spread_pairs(candidates: Sequence[int], compared: Iterable[Item], count: int) -> list[Item]:
    """Up to `count` new pairs. Each joins the main connected set to another, until there is only that one."""
    known = set(candidates)
    links = [(a, b) for a, b in compared if a in known and b is not None and b in known]
    touched = {candidate for pair in links for candidate in pair}
    # Candidates in no pair yet are all alike, so a long list needs only as many as the new pairs can use.
    untouched = list(known - touched)
    order = [*touched, *random.sample(untouched, min(len(untouched), max(2 * count, 0)))]
    random.shuffle(order)
    degree = dict.fromkeys(order, 0)
    group = {candidate: {candidate} for candidate in order}
    used: set[Item] = set()

    def link(a: int, b: int) -> None:
        used.add(item_of(a, b))
        degree[a] += 1
        degree[b] += 1
        smaller, larger = sorted((group[a], group[b]), key=len)
        if smaller is not larger:
            larger |= smaller
            group.update(dict.fromkeys(smaller, larger))

    def next_pair() -> tuple[int, int] | None:
        order.sort(key=degree.__getitem__)
        main = max(group.values(), key=len)
        inside, outside = [c for c in order if c in main], [c for c in order if c not in main]
        for firsts, seconds in ((inside, outside), (order, order)):
            for a in firsts:
                for b in seconds:
                    if a != b and item_of(a, b) not in used:
                        return a, b
        return None

    for a, b in links:
        link(a, b)
    pairs: list[Item] = []
    while len(order) > 1 and len(pairs) < count and (pair := next_pair()):
        link(*pair)
        pairs.append(item_of(*pair))
    return pairs
