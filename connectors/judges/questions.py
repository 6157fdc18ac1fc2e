"""Writing out what a judge is shown: the query and the shown fields, as an annotator gets them."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import orjson

from annotations.data.documents import current_documents
from annotations.data.shown_content import Content, show, shown_fields
from annotations.models import Candidate, Field, Query
from connectors.judges.prompts import Prompt
from connectors.models import Judge
from projects.errors import Refusal
from projects.models import Project

# The characters kept of each field. A list holds many candidates, and must fit the model's context.
LONGEST_FIELD, LONGEST_FIELD_IN_A_LIST = 12_000, 1500
BYTES_A_TOKEN, TOKENS_A_REPLY = 4, 70


class Item(NamedTuple):
    """A query and some of its candidates, in order, by primary key."""

    query: int
    candidates: tuple[int, ...]


@dataclass(frozen=True)
class Question:
    item: Item
    doc_ids: list[str]
    documents: list[int | None]
    messages: list[dict[str, str]]
    digest: str

    @property
    def tokens(self) -> int:
        """An estimate, with the reply."""
        return sum(len(one["content"].encode()) for one in self.messages) // BYTES_A_TOKEN + TOKENS_A_REPLY


def sent_fields(project: Project) -> list[str]:
    names = [field.name for field in shown_fields(project) if field.type != Field.Type.IMAGE]
    if not names:
        raise Refusal(
            "A judge reads the shown fields, and this project shows no text. Import documents first."
        )
    return names


def questions_about(judge: Judge, prompt: Prompt, items: Sequence[Item]) -> list[Question]:
    project, names = judge.project, sent_fields(judge.project)
    queries = Query.objects.in_bulk({item.query for item in items})
    candidates = list(Candidate.objects.in_bulk({pk for item in items for pk in item.candidates}).values())
    versions = current_documents(project, [(one.query_id, one.doc_id) for one in candidates])
    contents = [
        Content(one.pk, one.query_id, one.doc_id, version.content if version else {})
        for one, version in zip(candidates, versions, strict=True)
    ]
    longest = LONGEST_FIELD_IN_A_LIST if judge.task == Judge.Task.LISTS else LONGEST_FIELD
    doc_ids, documents, fields = {}, {}, {}
    for one, version, shown in zip(candidates, versions, show(project, contents, html=False), strict=True):
        doc_ids[one.pk], documents[one.pk] = one.doc_id, version.pk if version else None
        fields[one.pk] = {
            name: _cut(value, longest) for name, value in shown["fields"].items() if name in names
        }

    def question(item: Item) -> Question:
        query, pks = queries[item.query], item.candidates
        material: dict[str, Any] = {"query": query.text or query.query_id}
        if query.context:
            material["context"] = query.context
        material["candidates"] = dict(zip(prompt.labels(len(pks)), map(fields.get, pks), strict=True))
        messages = [
            {"role": "system", "content": prompt.system},
            {"role": "user", "content": orjson.dumps(material).decode()},
        ]
        ids = [doc_ids[pk] for pk in pks]
        identity = orjson.dumps([prompt.version, query.query_id, ids, messages])
        digest = hashlib.blake2b(identity, digest_size=16).hexdigest()
        return Question(item, ids, [documents[pk] for pk in pks], messages, digest)

    return list(map(question, items))


def _cut(value: Any, longest: int) -> Any:
    text = "; ".join(map(str, value)) if isinstance(value, list) else value
    return text[:longest] + "…" if isinstance(text, str) and len(text) > longest else text
