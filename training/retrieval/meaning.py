"""Searching by meaning: the cosine of a query's and a document's embeddings, over every document."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from training.features.encoder import Encoder
from training.retrieval.found import Found


class Nearest:
    """Keeps each query's nearest documents as they go by, so that memory does not grow with the corpus."""

    def __init__(self, encoder: Encoder, count: int) -> None:
        self._encoder, self._count = encoder, count
        # For each block of queries: their vectors, and their best documents' numbers and cosines.
        self._blocks: list[tuple[NDArray[np.float32], NDArray[np.int64], NDArray[np.float32]]] = []
        self._size = 0

    def add_queries(self, texts: Sequence[str]) -> None:
        none = len(texts), 0
        self._blocks.append((self._directions(texts), np.empty(none, np.int64), np.empty(none, np.float32)))

    def add_documents(self, texts: Sequence[str]) -> None:
        numbers = self._size + np.flatnonzero([bool(text) for text in texts])
        self._size += len(texts)
        if not len(numbers):
            return
        documents = self._directions([text for text in texts if text])
        for place, (queries, best, cosines) in enumerate(self._blocks):
            best = np.hstack([best, np.broadcast_to(numbers, (len(queries), len(numbers)))])
            cosines = np.hstack([cosines, queries @ documents.T])
            count = min(self._count, best.shape[1])
            kept = np.argpartition(-cosines, count - 1, axis=1)[:, :count]
            self._blocks[place] = (
                queries,
                np.take_along_axis(best, kept, 1),
                np.take_along_axis(cosines, kept, 1),
            )

    def found(self) -> list[Found]:
        """For each query, in the order that they were added."""
        rows = (row for _, best, cosines in self._blocks for row in zip(best, cosines, strict=True))
        # Rounded, since the last digits depend on which texts were multiplied together.
        return [Found(numbers, cosines.astype(np.float64).round(5)) for numbers, cosines in rows]

    def _directions(self, texts: Sequence[str]) -> NDArray[np.float32]:
        vectors = self._encoder.means(texts).astype(np.float32)
        return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1)
