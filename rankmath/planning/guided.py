"""Choosing the pairs whose answers should most improve the top of unseen rankings.

    inputs = planner_inputs(features, offsets)
    to_ask = plan_pairs(inputs, offsets, answered_pairs, batch_size(answers))

A quick linear RankNet gives a posterior. Pairs are drawn with a lean to the top of their lists, and taken
one by one for how far they would lower the variance of score gaps near the top (see `design`).
"""

from dataclasses import replace

import numpy as np

from rankmath import groups
from rankmath.fitting.scaling import fit_scaling
from rankmath.pairs import Pairs
from rankmath.planning.design import Design
from rankmath.planning.pair_draws import NO_PAIRS, distinct, draw_pairs, random_pairs
from rankmath.planning.posterior import Posterior, fit_posterior

SMALLEST_BATCH, LARGEST_BATCH = 24, 200
RANDOM_SHARE = 0.05
# How many candidates, or answers, a plan reads: of the queries with the most answers and of any others.
JUDGED_ROWS, OTHER_ROWS = 40_000, 20_000
_LEAST_QUERY_COST = 5

_MOST_INPUTS = 96
# Choosing from more offers finds mostly outliers, which a linear model describes badly.
_OFFERS, _OFFERS_A_PAIR, _OFFERED_QUERIES, _TARGET_PAIRS = 1500, 6, 400, 2000
# A candidate's prominence is about one over its rank. It is drawn in proportion, and counts to this power in
# a pair's worth: a linear model fits best where it is shown pairs, and that should be the top.
_PROMINENCE_POWER = 0.3
# An answer also tells of what no feature shows of its two candidates, which a second answer only repeats.
_WEAR = 5.0
# An annotator reads a query once for a run of pairs, so staying on it is worth a somewhat lesser pair.
_RUN, _STAYING = 4, 1.5
# The penalty before any answer, and as how many well-determined weights that guess counts.
_FIRST_PENALTY, _FIRST_PENALTY_WEIGHT = 100.0, 4.0
# After this many answers, they count as much as the order that the plan leans on.
_LEAN_ANSWERS = 20


def batch_size(answers: int) -> int:
    """Small while each answer changes the posterior much."""
    return min(max(answers // 3, SMALLEST_BATCH), LARGEST_BATCH)


def queries_to_read(sizes: np.ndarray, answers: np.ndarray, seed: int = 0) -> np.ndarray:
    """Marks as many queries as a plan needs, given each one's numbers of candidates and of answers."""
    shuffled = np.random.default_rng(seed).permutation(len(sizes))
    judged = shuffled[answers[shuffled] > 0]
    judged = judged[np.argsort(sizes[judged] / answers[judged], kind="stable")]
    chosen, cost = np.zeros(len(sizes), dtype=bool), np.maximum(sizes, answers).clip(_LEAST_QUERY_COST)
    for queries, rows in ((judged, JUDGED_ROWS), (shuffled, OTHER_ROWS)):
        queries = queries[~chosen[queries]]
        chosen[queries[groups.offsets_of(cost[queries])[:-1] < rows]] = True
    return chosen


def planner_inputs(features: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Midway between the two scalings that training chooses from, and in their main directions if many."""
    fixed = fit_scaling(features, "fixed")
    inputs = replace(fixed, scope="query").apply(features, offsets) + fixed.apply(features, offsets)
    inputs = groups.centered(inputs / 2, offsets)
    if inputs.shape[1] <= _MOST_INPUTS:
        return inputs
    # Subspace iteration. The penalty treats all directions alike, so any orthonormal basis will do.
    basis = np.random.default_rng(0).standard_normal((inputs.shape[1], _MOST_INPUTS), np.float32)
    for _ in range(2):
        basis = np.linalg.qr(inputs.T @ (inputs @ basis))[0]
    return inputs @ basis


def plan_pairs(
    inputs: np.ndarray,
    offsets: np.ndarray,
    pairs: Pairs,
    count: int,
    *,
    pending: np.ndarray = NO_PAIRS,
    barred: np.ndarray = NO_PAIRS,
    grading: bool = False,
    lean: np.ndarray | None = None,
    seed: int = 0,
) -> np.ndarray:
    """Up to `count` pairs of rows to ask about, a query's together, given the answered `pairs`.

    `pending` pairs will be answered soon, and `barred` ones cannot be asked. In both, a candidate to grade
    has -1 for a partner. When `grading`, no candidate in either is asked about, and none twice. Otherwise an
    answered pair may come again, where a second opinion is worth more than any new pair. `lean` scores the
    rows in an order to start from, such as an imported one.
    """
    rng = np.random.default_rng(seed)
    posterior = _refit(inputs, offsets, pairs)
    closed, answered = np.concatenate([pending, barred]), np.column_stack([pairs.a, pairs.b])
    # A share of random pairs finds what the model cannot know that it lacks.
    share = rng.binomial(count, RANDOM_SHARE)
    by_chance = random_pairs(offsets, share, np.concatenate([closed, answered]), rng, grading=grading)
    pending, closed = np.concatenate([pending, by_chance]), np.concatenate([closed, by_chance])

    # The last entry takes the -1 of candidates with no partner.
    wear = np.zeros(len(inputs) + 1)
    np.add.at(wear, answered, _WEAR * pairs.weight[:, None])
    np.add.at(wear, closed if grading else pending, np.inf if grading else _WEAR)

    scores = inputs @ posterior.weights.astype(np.float32)
    order = _standardised(scores) * pairs.weight.sum()
    if lean is not None:
        order += _standardised(groups.centered(lean, offsets)) * _LEAN_ANSWERS
    rows, own_offsets = _open_queries(offsets, wear[:-1], rng)
    prominence = np.ones(len(inputs))
    if len(rows) and order.any():
        # Rows are often sorted by grade, so chance breaks ties.
        jittered = _standardised(order[rows]) + 1e-6 * rng.random(len(rows))
        prominence[rows] = 1 / (groups.ranks(jittered, own_offsets) + 2)
    targets = rows[draw_pairs(own_offsets, prominence[rows], _TARGET_PAIRS, rng)]
    fresh = prominence[rows] / (1 + wear[rows])
    offers = distinct(rows[draw_pairs(own_offsets, fresh, max(_OFFERS, _OFFERS_A_PAIR * count), rng)], closed)

    def differences(some: np.ndarray) -> np.ndarray:
        return inputs[some[:, 0]] - inputs[some[:, 1]] * (some[:, 1:] >= 0)

    def information(differences: np.ndarray) -> np.ndarray:
        return 0.25 / np.cosh(np.clip(differences @ posterior.weights / 2, -10, 10)) ** 2

    awaited, offered, matters = differences(pending), differences(offers), differences(targets)
    covariance = np.linalg.inv(posterior.hessian + (awaited.T * information(awaited)) @ awaited)
    design = Design(offered, information(offered), covariance, matters.T @ matters / max(len(matters), 1))
    query = groups.query_of_rows(offsets)
    stakes = prominence[offers].prod(axis=1) ** _PROMINENCE_POWER
    taken = _take(design, offers, stakes, query[offers[:, 0]], wear, count - len(by_chance), grading)
    return _by_query(np.concatenate([offers[taken], by_chance]), query)


def _refit(inputs: np.ndarray, offsets: np.ndarray, pairs: Pairs) -> Posterior:
    """With the penalty moved toward the one of most evidence: steadier than folds on few answers."""
    posterior = fit_posterior(inputs, offsets, pairs, penalty=_FIRST_PENALTY)
    for _ in range(2):
        weights, penalty = posterior.weights, posterior.penalty
        determined = len(weights) - penalty * np.trace(np.linalg.inv(posterior.hessian))
        guess = _FIRST_PENALTY_WEIGHT
        penalty = (determined + guess) / (weights @ weights + guess / _FIRST_PENALTY)
        if 0.7 < penalty / posterior.penalty < 1.4:
            break
        posterior = fit_posterior(inputs, offsets, pairs, penalty=float(penalty), start=weights)
    return posterior


def _standardised(scores: np.ndarray) -> np.ndarray:
    return scores / (scores.std(dtype=np.float64) or 1.0)


def _open_queries(
    offsets: np.ndarray, wear: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The rows and offsets of a sample of the queries that still have two candidates to ask about."""
    queries = np.flatnonzero(groups.sums(np.isfinite(wear), offsets) > 1)
    return groups.take_queries(offsets, rng.permutation(queries)[:_OFFERED_QUERIES])


def _take(
    design: Design,
    offers: np.ndarray,
    stakes: np.ndarray,
    queries: np.ndarray,
    wear: np.ndarray,
    count: int,
    grading: bool,
) -> list[int]:
    """The numbers of the best offers, each chosen in view of those before it. Uses up `stakes` and `wear`."""
    a, b = offers.T.copy()
    taken: list[int] = []
    bonus = np.ones(len(offers))
    for _ in range(min(count, len(offers))):
        # The floor keeps an offer that teaches nothing ahead of one that cannot be asked.
        worth = (design.gains() + 1e-30) * stakes * bonus / (1 + (wear[a] + wear[b]) / 2)
        best = int(worth.argmax())
        if not worth[best] > 0:
            break
        design.take(best)
        taken.append(best)
        stakes[best] = 0
        wear[offers[best]] += np.inf if grading else _WEAR
        same_query = queries == queries[best]
        bonus[same_query] = _STAYING if same_query[taken].sum() < _RUN else 1
    return taken


def _by_query(pairs: np.ndarray, query: np.ndarray) -> np.ndarray:
    """Each query's pairs together, in the order of their first."""
    _, first, member_of = np.unique(query[pairs[:, 0]], return_index=True, return_inverse=True)
    return pairs[np.argsort(first[member_of], kind="stable")]
