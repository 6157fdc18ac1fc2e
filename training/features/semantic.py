"""How near a document's meaning is to a query's: as wholes (dense), and token by token (MaxSim)."""

import numpy as np
from numpy.typing import NDArray

from training.features.batch import Batch, embedded_text
from training.features.encoder import Vectors, load_encoder
from training.features.recipe import Recipe

_QUERIES_AT_ONCE = 1_000


def semantic_features(recipe: Recipe, batch: Batch, *, stored: bool) -> dict[str, NDArray[np.float64]]:
    """`dense` is the cosine of the mean vectors.

    `maxsim` is the mean over the query's tokens of each one's best cosine with a token of the document
    (Khattab and Zaharia, 2020). Both are missing where either side has no text.
    """
    assert recipe.embedding_model
    encoder = load_encoder(recipe.embedding_model)
    texts = [embedded_text(content, recipe.text_fields) for content in batch.contents]
    documents = [_Sized(vectors) for vectors in encoder.vectors(texts, keep=stored)]
    has_text = np.array([bool(text) for text in texts])[batch.content_of_row]
    dense, maxsim = np.full((2, len(has_text)), np.nan)
    for start in range(0, len(batch.queries), _QUERIES_AT_ONCE):
        asked = batch.queries[start : start + _QUERIES_AT_ONCE]
        queries = [_Sized(vectors) for vectors in encoder.vectors(asked, keep=stored)]
        places = batch.query_of_row - start
        for row in np.flatnonzero((places >= 0) & (places < len(asked)) & has_text).tolist():
            if asked[places[row]]:
                cosines = queries[places[row]].cosines(documents[batch.content_of_row[row]])
                dense[row], maxsim[row] = cosines[0, 0], cosines[1:, 1:].max(axis=1).mean()
    return {"dense": dense, "maxsim": maxsim}


class _Sized:
    def __init__(self, vectors: Vectors) -> None:
        self._vectors = vectors.astype(np.float32)
        self._norms = np.maximum(np.sqrt(np.einsum("ij,ij->i", self._vectors, self._vectors)), 1)

    def cosines(self, other: "_Sized") -> NDArray[np.float32]:
        return self._vectors @ other._vectors.T / np.outer(self._norms, other._norms)
