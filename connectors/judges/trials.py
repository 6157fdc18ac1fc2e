"""A trial's replies, for people to read."""

from itertools import groupby
from typing import NamedTuple

from annotations.data.documents import current_documents
from annotations.data.lengths import shown_texts
from annotations.models import Query
from connectors.models import JudgeReply, JudgeRun


class Tried(NamedTuple):
    """`candidates` has the start of each one's text, and `answers` a verdict and a reason for each reply."""

    query: Query
    candidates: list[str]
    answers: list[tuple[str, str]]
    contradicts_itself: bool


def tried_items(run: JudgeRun) -> list[Tried]:
    project, tried = run.judge.project, []
    texts = shown_texts(project)
    for _, group in groupby(run.trial_replies(), lambda reply: (reply.query_id, set(reply.doc_ids))):
        replies = list(group)
        query, doc_ids = replies[0].query, replies[0].doc_ids
        versions = current_documents(project, [(query.pk, doc_id) for doc_id in doc_ids])
        contents = [version.content if version else {} for version in versions]
        starts = [" · ".join(str(one[name]) for name in texts if one.get(name))[:200] for one in contents]
        answers = [(_verdict(reply, doc_ids), reply.reason) for reply in replies]
        differ = len({verdict for verdict, _ in answers}) > 1 and None not in [one.answer for one in replies]
        candidates = [start or doc_id for start, doc_id in zip(starts, doc_ids, strict=True)]
        tried.append(Tried(query, candidates, answers, differ))
    return tried


def _verdict(reply: JudgeReply, doc_ids: list[str]) -> str:
    """Candidates are numbered as in `doc_ids`, whichever way round the judge saw them."""
    numbers = [doc_ids.index(doc_id) + 1 for doc_id in reply.doc_ids]
    if reply.answer is None:
        return "Can't judge"
    if isinstance(reply.answer, list):
        return "Order: " + ", ".join(str(numbers[place]) for place in reply.answer)
    if len(numbers) == 1:
        return f"Grade {reply.answer:g}"
    return "A tie" if reply.answer == 0.5 else f"Prefers {numbers[reply.answer < 0.5]}"
