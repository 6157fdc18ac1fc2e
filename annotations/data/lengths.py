"""How much text a candidate shows."""

import numpy as np
from numpy.typing import NDArray

from annotations.data.documents import current_documents
from annotations.data.shown_content import shown_fields
from annotations.index import CandidateIndex
from annotations.models import Field
from projects.db.bulk import chunks
from rankmath.pairs import Pairs

MOST_PAIRS = 20_000


def with_length_gaps(index: CandidateIndex, pairs: Pairs) -> tuple[Pairs, NDArray[np.float64]]:
    """The pairs whose candidates both show text, each with the logarithm of a's characters over b's.

    Documents are slow to read, so of many pairs it keeps those of a random sample of the queries.
    """
    if len(pairs) > MOST_PAIRS:
        lots = np.random.default_rng(0).random(len(index.query_pks))[index.query_of_row[pairs.a]]
        pairs = pairs.take(lots <= np.partition(lots, MOST_PAIRS)[MOST_PAIRS])
    lengths = _shown_lengths(index, np.union1d(pairs.a, pairs.b))
    pairs = pairs.take((lengths[pairs.a] > 0) & (lengths[pairs.b] > 0))
    return pairs, np.log(lengths[pairs.a]) - np.log(lengths[pairs.b])


def _shown_lengths(index: CandidateIndex, rows: NDArray[np.int64]) -> NDArray[np.float64]:
    texts = (Field.Type.TEXT, Field.Type.MARKDOWN)
    names = [field.name for field in shown_fields(index.project) if field.type in texts]
    lengths = np.zeros(len(index))
    if not names:
        return lengths
    keys = list(
        zip(index.query_pks[index.query_of_row[rows]].tolist(), index.only(rows).doc_ids, strict=True)
    )
    for some_rows, some_keys in zip(chunks(rows.tolist()), chunks(keys), strict=True):
        for row, version in zip(some_rows, current_documents(index.project, some_keys), strict=True):
            values = [version.content.get(name) or "" for name in names] if version else []
            lengths[row] = sum(len("".join(one) if isinstance(one, list) else str(one)) for one in values)
    return lengths
