"""The documents of a project's candidates, each read once however many queries it serves."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import orjson
from django.db.models import Q, TextField
from django.db.models.functions import Cast
from numpy.typing import NDArray

from annotations.data.documents import with_current_document
from annotations.index import CandidateIndex, Positions
from annotations.models import Document
from projects.db.bulk import among, read_numbers
from training.features.batch import Batch, Content

BATCH_ROWS = 50_000
BATCH_CHARACTERS = 20_000_000
_DOCUMENTS_A_STATEMENT = 500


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
        return [orjson.loads(text) for text in dict.fromkeys(next(_read(drawn, 2 * BATCH_CHARACTERS), []))]

    def batches(self, documents: int) -> Iterator[tuple[NDArray[np.int64], Batch]]:
        """Every row that has content: some rows at a time, with their batch."""
        texts = dict(self._index.queries.values_list("pk", "text"))
        queries = [texts.get(pk, "") for pk in self._index.query_pks.tolist()]
        order = np.argsort(self._pks, kind="stable")[np.count_nonzero(self._pks < 0) :]
        pks, starts = np.unique(self._pks[order], return_index=True)
        starts, done = np.append(starts, len(order)), 0
        for part in _read(pks, BATCH_CHARACTERS, documents):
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


def _read(pks: NDArray[np.int64], characters: int, documents: int | None = None) -> Iterator[list[str]]:
    """The documents' JSON in turn, in parts that end soon after either limit."""
    part: list[str] = []
    size = 0
    for start in range(0, len(pks), _DOCUMENTS_A_STATEMENT):
        wanted = pks[start : start + _DOCUMENTS_A_STATEMENT].tolist()
        low, high = min(wanted), max(wanted)
        # An import's documents lie side by side, and a range costs a fraction of a list.
        which = Q(pk__range=(low, high)) if high - low < 2 * len(wanted) else Q(pk__in=among(wanted))
        found = dict(Document.objects.filter(which).values_list("pk", Cast("content", TextField())))
        texts = [found.get(pk, "{}") for pk in wanted]
        part += texts
        size += sum(map(len, texts))
        if size >= characters or (documents and len(part) >= documents):
            yield part
            part, size = [], 0
    if part:
        yield part
