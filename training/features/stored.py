"""The documents of a project's candidates, each read once however many queries it serves."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import orjson
from numpy.typing import NDArray

from annotations.data.documents import with_current_document
from annotations.index import CandidateIndex, Positions
from projects.db.bulk import read_numbers
from training.features.batch import Batch, Content
from training.features.reading import read_documents

BATCH_ROWS = 50_000
SAMPLE_CHARACTERS = 40_000_000


class StoredDocuments:
    def __init__(self, index: CandidateIndex) -> None:
        self._index = index

    @cached_property
    def _pks(self) -> NDArray[np.int64]:
        """For each row; -1 where the candidate has no content."""
        index = self._index
        candidates = with_current_document(index.project, index.candidates())
        candidate_pks, documents = read_numbers(candidates, "pk", "document")
        places = Positions(candidate_pks.astype(np.int64))(index.candidate_pks)
        return np.append(np.nan_to_num(documents, nan=-1), -1).astype(np.int64)[places]

    def sample(self, rows: NDArray[np.bool_], size: int) -> list[Content]:
        """Up to `size` distinct documents of these rows, the same whatever order they were imported in."""
        pks = self._pks[rows & (self._pks >= 0)]
        pks = pks[np.sort(np.unique(pks, return_index=True)[1])]
        # Shuffled, since long documents may fill the sample before it is all read.
        drawn = np.random.default_rng(0).permutation(pks)[:size]
        texts: list[str] = []
        room = SAMPLE_CHARACTERS
        for part in read_documents(drawn):
            texts += part
            if (room := room - sum(map(len, part))) <= 0:
                break
        return [orjson.loads(text) for text in dict.fromkeys(texts)]

    def batches(self, documents: int) -> Iterator[tuple[NDArray[np.int64], Batch]]:
        """Every row that has content: some rows at a time, with their batch."""
        texts = dict(self._index.queries.values_list("pk", "text"))
        queries = [texts.get(pk, "") for pk in self._index.query_pks.tolist()]
        order = np.argsort(self._pks, kind="stable")[np.count_nonzero(self._pks < 0) :]
        pks, starts = np.unique(self._pks[order], return_index=True)
        starts, done = np.append(starts, len(order)), 0
        for part in read_documents(pks, documents):
            contents = [orjson.loads(text) for text in part]
            served = order[starts[done] : starts[done + len(part)]]
            for start in range(0, len(served), BATCH_ROWS):
                rows = served[start : start + BATCH_ROWS]
                asked, query_of_row = np.unique(self._index.query_of_row[rows], return_inverse=True)
                places = np.searchsorted(pks, self._pks[rows]) - done
                own_contents = contents[places[0] : places[-1] + 1]
                yield (
                    rows,
                    Batch(
                        [queries[q] for q in asked.tolist()], own_contents, query_of_row, places - places[0]
                    ),
                )
            done += len(part)
