"""How many words a candidate shows."""

import re

import numpy as np
from numpy.typing import NDArray

from annotations.data.documents import current_documents
from annotations.data.shown_content import shown_fields
from annotations.index import CandidateIndex
from annotations.models import Field
from projects.db.bulk import chunks
from projects.models import Project
from rankmath.pairs import Pairs

MOST_PAIRS = 20_000
# Thai, Japanese and Chinese have no spaces, so each of their characters counts as a word.
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]")


def shown_texts(project: Project) -> list[str]:
    return [one.name for one in shown_fields(project) if one.type in (Field.Type.TEXT, Field.Type.MARKDOWN)]


class Lengths:
    """Reads each document once, when a pair first needs it."""

    def __init__(self, index: CandidateIndex) -> None:
        self.index, self._names = index, shown_texts(index.project)
        self._words = np.full(len(index), np.nan if self._names else 0.0)

    def gaps(self, pairs: Pairs) -> tuple[Pairs, NDArray[np.float64]]:
        """The pairs whose candidates both show text, each with the logarithm of a's words over b's.

        Documents are slow to read, so of many pairs it keeps those of a random sample of the queries.
        """
        index, words = self.index, self._words
        if len(pairs) > MOST_PAIRS:
            lots = np.random.default_rng(0).random(len(index.query_pks))[index.query_of_row[pairs.a]]
            pairs = pairs.take(lots <= np.partition(lots, MOST_PAIRS)[MOST_PAIRS])
        rows = np.union1d(pairs.a, pairs.b)
        for unread in chunks(rows[np.isnan(words[rows])].tolist()):
            self._read(np.array(unread))
        pairs = pairs.take((words[pairs.a] > 0) & (words[pairs.b] > 0))
        return pairs, np.log(words[pairs.a]) - np.log(words[pairs.b])

    def _read(self, rows: NDArray[np.int64]) -> None:
        index = self.index
        keys = zip(index.query_pks[index.query_of_row[rows]].tolist(), index.only(rows).doc_ids, strict=True)
        for row, version in zip(rows, current_documents(index.project, keys), strict=True):
            values = [version.content.get(name) or "" for name in self._names] if version else []
            text = " ".join(" ".join(one) if isinstance(one, list) else str(one) for one in values)
            self._words[row] = len(text.split()) + len(_UNSPACED.findall(text))
