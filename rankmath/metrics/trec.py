"""The measures of NIST's trec_eval, with its conventions, for people who publish.

Gain is the grade itself. Unjudged candidates stay in the list with no gain, and those without a score are
not retrieved. Tied scores are ordered by falling document id. A query with nothing relevant scores 0.
"""

import numpy as np

from rankmath import groups
from rankmath.metrics.measures import ideal_dcg


def trec_measures(
    scores: np.ndarray,
    grades: np.ndarray,
    offsets: np.ndarray,
    doc_order: np.ndarray,
    k: int = 10,
    relevant_from: float = 1,
) -> dict[str, np.ndarray]:
    """Each measure by its trec_eval name, NaN for a query with no judgment or no retrieved candidate.

    `doc_order` numbers the rows by rising document id, and `grades` are whole.
    """
    count = len(offsets) - 1
    gain = np.maximum(np.nan_to_num(grades), 0)
    relevant = grades >= relevant_from
    retrieved = ~np.isnan(scores)
    rows = np.flatnonzero(retrieved)
    query = groups.query_of_rows(offsets)[rows]
    # trec_eval reads scores in single precision, which decides what ties.
    rows = rows[np.lexsort((-doc_order[rows], -scores[rows].astype(np.float32), query))]
    listed = groups.take_rows(offsets, retrieved)
    rank, hit = groups.positions(listed) + 1, relevant[rows]
    hits_so_far = np.cumsum(hit) - groups.spread(groups.offsets_of(hit)[listed[:-1]], listed)
    hits_in_top = np.bincount(query, hit & (rank <= k), count)
    relevant_count = np.maximum(groups.sums(relevant, offsets), 1)
    dcg = np.bincount(query, (rank <= k) * gain[rows] / np.log2(rank + 1), count)
    ideal = ideal_dcg(gain, offsets, k)
    measures = {
        f"ndcg_cut_{k}": dcg / np.where(ideal > 0, ideal, 1),
        "map": np.bincount(query, hit * hits_so_far / rank, count) / relevant_count,
        "recip_rank": groups.reduce(np.maximum, hit / rank, listed),
        f"P_{k}": hits_in_top / k,
        f"recall_{k}": hits_in_top / relevant_count,
    }
    counted = (np.diff(listed) > 0) & (groups.sums(~np.isnan(grades), offsets) > 0)
    return {name: np.where(counted, values, np.nan) for name, values in measures.items()}
