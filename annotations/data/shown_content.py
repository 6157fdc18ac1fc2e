"""What of a candidate may leave the server for an annotator: its shown fields, and nothing else."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from annotations.data.documents import current_documents
from annotations.data.features import as_written, written_features
from annotations.data.markup import EMPTY, document_html
from annotations.index import load_index
from annotations.models import Candidate, Field
from annotations.models.visibility import published_sql
from projects.db.prepared import run
from projects.models import Project


class ShownField(NamedTuple):
    name: str
    type: str
    packed: bool


class Content(NamedTuple):
    """A candidate, with one version of its document."""

    pk: int
    query: int
    doc_id: str
    document: dict[str, Any]


def shown_fields(project: Project) -> list[ShownField]:
    sql = f"""SELECT name, type, packed FROM annotations_field f
        WHERE project_id = %s AND shown AND {published_sql("f")} ORDER BY position, name"""
    return list(map(ShownField._make, run(sql, project.pk)))


def current_contents(project: Project, candidates: Sequence[Candidate]) -> list[Content]:
    versions = current_documents(project, [(one.query_id, one.doc_id) for one in candidates])
    return [
        Content(one.pk, one.query_id, one.doc_id, version.content if version else {})
        for one, version in zip(candidates, versions, strict=True)
    ]


def show(project: Project, candidates: Sequence[Content], *, html: bool) -> list[dict[str, Any]]:
    """An id can give away a system, so it is shown only where nothing else is."""
    fields = shown_fields(project)
    types = [(field.name, field.type) for field in fields]
    numbers = _packed_numbers(project, [field.name for field in fields if field.packed], candidates)

    def shown(candidate: Content) -> dict[str, Any]:
        content = candidate.document | numbers.get(candidate.pk, {})
        values = {name: as_written(content[name]) for name, _ in types if content.get(name) not in EMPTY}
        if not html:
            return {"fields": values} if values else {"fields": {}, "doc_id": candidate.doc_id}
        return {
            "html": document_html(types, values) or document_html([("id", "text")], {"id": candidate.doc_id})
        }

    return list(map(shown, candidates))


def _packed_numbers(
    project: Project, names: list[str], candidates: Sequence[Content]
) -> dict[int, dict[str, Any]]:
    """Imported features that are shown too, such as a price."""
    if not names:
        return {}
    fields = list(Field.objects.filter(project=project, name__in=names))
    index = load_index(project, query_pks={candidate.query for candidate in candidates})
    written, pks = written_features(index, fields), [candidate.pk for candidate in candidates]
    return {pk: written[row] for pk, row in zip(pks, index.rows(pks), strict=True) if row >= 0}
