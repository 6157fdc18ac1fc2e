"""The documents that the built-in search looks through."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import orjson
import polars as pl
from django.db.models import Count, Max, Min

from annotations.models import Document
from projects.models import Project
from training.features.reading import DOCUMENTS_A_STATEMENT, read_documents

_LISTED = pl.Schema({"doc_id": pl.String, "pk": pl.Int64, "source": pl.Int64})


class Corpus:
    """The current documents, numbered in the order of their ids, so that a file's order decides nothing.

    A document that came with candidates is among them if it is the same under every query.
    """

    def __init__(self, project: Project) -> None:
        documents = Document.objects.visible(project)
        shared = documents.filter(query=None).values_list("doc_id", "pk", "source")
        own = documents.exclude(query=None).values_list("doc_id")
        own = own.annotate(Max("pk"), Min("source")).alias(versions=Count("content", distinct=True))
        listed = pl.concat(
            pl.DataFrame(rows.iterator(50_000), _LISTED, orient="row").with_columns(is_shared=is_shared)
            for is_shared, rows in [(False, own.filter(versions=1)), (True, shared)]
        )
        listed = listed.sort("doc_id", "is_shared", "pk").unique("doc_id", keep="last", maintain_order=True)
        self.doc_ids = listed["doc_id"]
        self.sources = set(listed["source"].unique())
        self.pks = listed["pk"].to_numpy()
        self._lacks_shared_version = ~listed["is_shared"].to_numpy()

    def __len__(self) -> int:
        return len(self.pks)

    def batches(self, most: int = DOCUMENTS_A_STATEMENT) -> Iterator[list[dict[str, Any]]]:
        for texts in read_documents(self.pks, most):
            yield [orjson.loads(text) for text in texts]

    def share(self, numbers: np.ndarray) -> dict[int, dict[str, Any]]:
        """The content, given only once, of those documents that a new query could not show without it."""
        lacking = numbers[self._lacks_shared_version[numbers]]
        self._lacks_shared_version[lacking] = False
        contents = (orjson.loads(text) for texts in read_documents(self.pks[lacking]) for text in texts)
        return dict(zip(lacking.tolist(), contents, strict=True))
