"""The queries that each side won most clearly, with the pairs that won them."""

from typing import NamedTuple

import numpy as np

from annotations.data.shown_content import current_contents, shown_fields
from annotations.models import Candidate, Field, Query
from evaluation.duels.report import Tally, answered_pairs, tally
from evaluation.models import Duel

QUERIES_SHOWN, PAIRS_SHOWN = 6, 2


class WonQuery(NamedTuple):
    """The tally is the winner's. Each pair names the candidate that was preferred, then the other."""

    query: Query
    tally: Tally
    pairs: list[tuple[str, str]]


def won_queries(duel: Duel, side: int) -> list[WonQuery]:
    """`side` is 1 for the duel's `ranking`, and -1 for `against`."""
    pairs, values = answered_pairs(duel)
    values, candidates = side * values, pairs.candidates[:, ::side]
    query_pks, query = np.unique(pairs.queries, return_inverse=True)
    totals = np.bincount(query, values)
    best = [one for one in np.argsort(-totals, kind="stable")[:QUERIES_SHOWN] if totals[one] > 0]
    shown = {one: candidates[(query == one) & (values > 0)][:PAIRS_SHOWN].tolist() for one in best}
    titles = _titles(duel, {pk for won in shown.values() for pair in won for pk in pair})
    queries = Query.objects.visible(duel.project).in_bulk(query_pks[best].tolist())
    return [
        WonQuery(
            queries[query_pks[one]],
            tally(values[query == one]),
            [
                (titles[winner], titles[loser])
                for winner, loser in shown[one]
                if {winner, loser} <= set(titles)
            ],
        )
        for one in best
        if query_pks[one] in queries
    ]


def _titles(duel: Duel, candidate_pks: set[int]) -> dict[int, str]:
    """Each candidate's first shown text, or else its id."""
    texts = (Field.Type.TEXT, Field.Type.MARKDOWN)
    names = [field.name for field in shown_fields(duel.project) if field.type in texts]
    titles = {}
    for one in current_contents(duel.project, list(Candidate.objects.filter(pk__in=candidate_pks))):
        title = next(filter(None, map(one.document.get, names)), one.doc_id)
        titles[one.pk] = ", ".join(title) if isinstance(title, list) else str(title)
    return titles
