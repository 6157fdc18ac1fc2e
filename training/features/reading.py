"""Reading many documents in parts of bounded size, however long each is."""

from collections.abc import Iterator

import numpy as np
from django.db.models import Q, QuerySet, TextField
from django.db.models.functions import Cast, Length
from numpy.typing import NDArray

from annotations.models import Document
from projects.db.bulk import among
from training.features.batch import BATCH_CHARACTERS, spans_within

DOCUMENTS_A_STATEMENT = 2500
_JSON = Cast("content", TextField())


def read_documents(pks: NDArray[np.int64], most: int = DOCUMENTS_A_STATEMENT) -> Iterator[list[str]]:
    """The documents' JSON in turn, at `most` so many at a time."""
    step = min(most, DOCUMENTS_A_STATEMENT)
    for start in range(0, len(pks), step):
        wanted = pks[start : start + step].tolist()
        sizes = dict(_rows(wanted).values_list("pk", Length(_JSON)))
        for span in spans_within([sizes.get(pk, 0) for pk in wanted], BATCH_CHARACTERS):
            found = dict(_rows(wanted[span]).values_list("pk", _JSON))
            yield [found.get(pk, "{}") for pk in wanted[span]]


def _rows(pks: list[int]) -> QuerySet[Document]:
    low, high = min(pks), max(pks)
    # An import's documents lie side by side, and a range costs a fraction of a list.
    return Document.objects.filter(
        Q(pk__range=(low, high)) if high - low < len(pks) else Q(pk__in=among(pks))
    )
