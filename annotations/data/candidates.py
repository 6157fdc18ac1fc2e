"""Some candidates of one query, with all that is stored about them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from annotations.data.documents import current_documents
from annotations.data.features import as_written, written_features
from annotations.index import CandidateIndex
from annotations.models import Candidate, Field, Query
from projects.models import Project

CANDIDATE_COLUMNS = ("pk", "query_id", "doc_id", "system", "retired")


@dataclass(slots=True)
class Described:
    id: int
    doc_id: str
    system: str
    retired: bool
    fields: dict[str, Any]
    features: dict[str, float]


def describe(project: Project, query: Query, candidates: Sequence[Candidate]) -> list[Described]:
    # `load_index` would leave out whatever is retired.
    index = CandidateIndex(
        project=project,
        queries=Query.objects.filter(pk=query.pk),
        query_pks=np.array([query.pk]),
        query_ids=[query.query_id],
        held_out=np.array([query.split == Query.Split.TEST]),
        twin_keys=[query.twin_key],
        offsets=np.array([0, len(candidates)]),
        candidate_pks=np.array([candidate.pk for candidate in candidates], dtype=np.int64),
    )
    return describe_rows(index, candidates)


def describe_rows(index: CandidateIndex, candidates: Sequence[Any]) -> list[Described]:
    """`candidates` are the index's rows, with `CANDIDATE_COLUMNS`. A missing feature is left out."""
    packed = list(Field.objects.visible(index.project).filter(packed=True))
    versions = current_documents(index.project, [(one.query_id, one.doc_id) for one in candidates])
    written = written_features(index, packed)
    return [
        Described(
            candidate.pk,
            candidate.doc_id,
            candidate.system,
            candidate.retired,
            {name: as_written(value) for name, value in version.content.items()} if version else {},
            features,
        )
        for candidate, version, features in zip(candidates, versions, written, strict=True)
    ]
