"""Where a duel stands, in plain words."""

import numpy as np

from evaluation.duels.drawing import DrawnPairs
from evaluation.duels.results import Results
from evaluation.models import Duel
from rankmath.duels.disputed_pairs import MOST_PAIRS
from rankmath.duels.standing import FEWEST_QUERIES, times_more_queries

Outcome, Stop = Duel.Outcome, Duel.Stop
STOPPED: dict[str, str] = {
    Stop.ASKED: "It was stopped before a verdict. Started again, it goes on from here.",
    Stop.REPLACED: "One of the rankings got new scores, and a newer duel took over.",
    Stop.RANKING_WITHDRAWN: "One of the rankings was withdrawn before a verdict.",
    Stop.ANSWERS_WITHDRAWN: "Answers that it rested on no longer count. Started again, it asks for others.",
}
MORE_QUERIES = "Import them with both rankings' results and start the duel again: they need no labels."


def headline(duel: Duel) -> str:
    first, second = _names(duel)
    headlines: dict[str, str] = {
        Outcome.OPEN: f"Is {first} better than {second}? It is too early to say.",
        Outcome.BETTER: f"{first} is better than {second}.",
        Outcome.WORSE: f"{first} is worse than {second}.",
        Outcome.SAME: f"{first} and {second} are as good as each other.",
        Outcome.EXHAUSTED: f"There is no verdict between {first} and {second}.",
    }
    return headlines[duel.outcome]


def explanation(duel: Duel) -> str:
    """What people preferred, and for a duel with no verdict, what would help."""
    sentences = [_preferences(duel)]
    if duel.stopped:
        sentences.append(STOPPED[duel.stopped])
    elif duel.outcome == Outcome.EXHAUSTED:
        sentences.append(_what_would_help(duel))
    elif duel.outcome == Outcome.SAME and duel.disputed_queries:
        sentences.append(f"Any lead is smaller than the margin, {duel.margin:g}.")
    elif duel.is_open and duel.drawn:
        sentences.append("Its pairs go to annotators first, and it stops by itself.")
    return " ".join(filter(None, sentences))


def _names(duel: Duel) -> tuple[str, str]:
    return f"“{duel.ranking_name}”", f"“{duel.against_name}”"


def _preferences(duel: Duel) -> str:
    results, (first, second) = Results.of(duel), _names(duel)
    if not duel.drawn:
        return "Its pairs are being drawn." if duel.is_open else ""
    if not duel.compared_queries:
        return "One of them could have learned from every query that they rank, so no query is a fair test."
    if not duel.disputed_queries:
        return f"They have the same top {duel.depth} on all {duel.compared_queries:,} queries compared."
    if not len(values := results.values[results.answered]):
        return "None of its pairs has been answered."
    return (
        f"Of {len(values):,} pairs on which they disagree, people sided with {first} in "
        f"{np.mean(values > 0):.0%} and with {second} in {np.mean(values < 0):.0%}. "
        f"{np.mean(values == 0):.0%} were ties."
    )


def _what_would_help(duel: Duel) -> str:
    pairs = DrawnPairs.of(duel)
    if len(pairs) == MOST_PAIRS:
        return "Any lead is slight. With a wider margin, a new duel would reuse these answers and say so."
    if duel.queries < FEWEST_QUERIES:
        needed = f"A verdict needs answers on at least {FEWEST_QUERIES} queries where they disagree"
        return f"{needed}, and usually a few hundred. {MORE_QUERIES}"
    more = (times_more_queries(Results.of(duel).course(pairs), duel.margin) - 1) * duel.compared_queries
    return (
        f"These {duel.compared_queries:,} queries have no more to tell. "
        f"Roughly {float(f'{more:.2g}'):,.0f} more would settle it. {MORE_QUERIES}"
    )
