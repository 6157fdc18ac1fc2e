"""A candidate's content: the newest published version for its own query, else the newest for all queries."""

from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from django.db.models import Q

from annotations.models import Document
from projects.models import Project

# The query's primary key, and the doc_id.
CandidateKey = tuple[int, str]
DOC_IDS_A_STATEMENT = 5000


class Version(NamedTuple):
    pk: int
    content: dict[str, Any]


def current_documents(project: Project, candidates: Iterable[CandidateKey]) -> list[Version | None]:
    """For each candidate in turn, or None where it has no content. Call it in batches for a whole project."""
    keys = list(candidates)
    versions: dict[tuple[int | None, str], Version] = {}
    for start in range(0, len(keys), DOC_IDS_A_STATEMENT):
        versions |= _versions(project, keys[start : start + DOC_IDS_A_STATEMENT])
    return [versions.get(key) or versions.get((None, key[1])) for key in keys]


def _versions(project: Project, keys: Collection[CandidateKey]) -> dict[tuple[int | None, str], Version]:
    documents = Document.objects.visible(project).filter(
        Q(query=None) | Q(query__in={query for query, _ in keys}), doc_id__in={doc_id for _, doc_id in keys}
    )
    rows = documents.values_list("pk", "query", "doc_id", "content")
    return {(query, doc_id): Version(pk, content) for pk, query, doc_id, content in sorted(rows)}
