"""Simulated annotators of differing skill, and the votes that they give."""

from datetime import datetime, timedelta
from itertools import combinations
from random import Random
from typing import NamedTuple

from rankproj.demo.shop import Product, Row, Search

TIE_BELOW = 0.4
DAYS_OF_JUDGING = 12
# Pairs of training queries that have been judged by the end of each round. A model follows each.
ROUNDS = [12, 60, 300, 1500]
HELD_OUT_PAIRS_A_QUERY = 26
REPEATED_SHARE = 0.15


class Judge(NamedTuple):
    name: str
    noise: float
    lean_left: float
    seconds: float
    workload: int


# No account can take these names, since a username has no spaces.
CROWD = [
    Judge("Simulated expert", noise=0.25, lean_left=0, seconds=6, workload=5),
    Judge("Simulated careful judge", noise=0.4, lean_left=0, seconds=8, workload=5),
    Judge("Simulated average judge", noise=0.6, lean_left=0, seconds=5, workload=5),
    Judge("Simulated hasty judge", noise=1.0, lean_left=0, seconds=2.5, workload=3),
    Judge("Simulated left-leaning judge", noise=0.6, lean_left=1.2, seconds=4, workload=2),
    Judge("Simulated guesser", noise=50, lean_left=0, seconds=1, workload=1),
]

Pair = tuple[Search, Product, Product]


def rounds_of_votes(random: Random, searches: list[Search], until: datetime) -> list[list[Row]]:
    training, held_out = list[Pair](), list[Pair]()
    for search in searches:
        pairs = [(search, *two) for two in combinations(search.results, 2)]
        if search.held_out:
            held_out += random.sample(pairs, HELD_OUT_PAIRS_A_QUERY)
        else:
            training += pairs
    training = random.sample(training, ROUNDS[-1])

    rounds = []
    for number, (start, end) in enumerate(zip([0, *ROUNDS], ROUNDS, strict=False)):
        # Held-out queries are judged a few at a time, each in depth.
        share = slice(len(held_out) * number // len(ROUNDS), len(held_out) * (number + 1) // len(ROUNDS))
        votes = [row for pair in training[start:end] + held_out[share] for row in _votes(random, *pair)]
        for row in votes:
            days_ago = DAYS_OF_JUDGING * (1 - (number + random.random()) / len(ROUNDS))
            row["given_at"] = (until - timedelta(days=days_ago)).isoformat()
        rounds.append(sorted(votes, key=lambda row: row["given_at"]))
    return rounds


def _votes(random: Random, search: Search, *two: Product) -> list[Row]:
    asked: list[Judge] = []
    for _ in range(3 if random.random() < REPEATED_SHARE else 1):
        free = [judge for judge in CROWD if judge not in asked]
        asked += random.choices(free, [judge.workload for judge in free])
    return [vote(random, judge, search, *random.sample(two, 2)) for judge in asked]


def vote(random: Random, judge: Judge, search: Search, left: Product, right: Product) -> Row:
    gap = random.gauss(search.relevance(left) - search.relevance(right) + judge.lean_left, judge.noise)
    return {
        "query_id": search.query_id,
        "left": left.sku,
        "right": right.sku,
        "choice": "tie" if abs(gap) < TIE_BELOW else "left" if gap > 0 else "right",
        "annotator": judge.name,
        "seconds": round(judge.seconds * random.lognormvariate(0, 0.4), 1),
    }
