"""Which header means what, and which row is the header."""

import re
from collections import Counter
from collections.abc import Sequence

from . import limits
from .mapping import Mapping, plain
from .problems import BadFile, quote

# Earlier names win where a table has two.
_NAMES = {
    "query_id": "queryid qid topicid questionid promptid searchid",
    "query": "query querytext querystring searchquery searchterm question prompt keywords topic",
    "context": "context querycontext informationneed narrative",
    "group": "group querygroup",
    "tags": "querytags tags tag",
    "split": "split",
    "doc_id": "docid documentid corpusid docno candidateid passageid pid productid itemid id doc",
    "rank": "rank position",
    "system": "system model engine retriever ranker run runid runname generator algorithm variant",
    "grade": "grade relevance relevancegrade relevancelabel relevancescore label rel judgment judgement "
    "relevant isrelevant rating",
    "left": "left leftid leftdoc leftdocid doca docaid docida doc1 doc1id docid1 ida aid a chosenid",
    "right": "right rightid rightdoc rightdocid docb docbid docidb doc2 doc2id docid2 idb bid b rejectedid",
    "choice": "choice preference winner preferred vote selected answer judgment judgement label",
    "probability": "probability target softtarget prob pleft",
    "steps": "steps",
    "annotator": "annotator annotatorid worker workerid judge judgeid rater raterid assessor assessorid "
    "labeler labeller completedby useremail user userid username",
    "annotator_kind": "annotatorkind annotatortype",
    "given_at": "givenat judgedat answeredat submittime submittedat timestamp createdat",
    "seconds": "seconds activeseconds worktimeinseconds leadtime",
    "comment": "comment comments note notes explanation",
    "reason": "reason",
}
NAMES = {role: names.split() for role, names in _NAMES.items()}
# Always a document's text, even where every value looks like a number.
CONTENT_NAMES = {
    *("text", "title", "body", "content", "contents", "name", "description", "snippet", "abstract"),
    *("passage", "document", "answer", "response", "url"),
}
_QUERY_ROLES = ("query_id", "query", "context", "group", "tags", "split")
ANSWER_DETAILS = ("annotator", "annotator_kind", "given_at", "seconds", "comment", "reason")
ROLES_OF_KIND = {
    "queries": _QUERY_ROLES,
    "documents": ("doc_id", "system"),
    "candidates": (*_QUERY_ROLES, "doc_id", "rank", "system", "grade", "annotator", "annotator_kind"),
    "grades": (*_QUERY_ROLES, "doc_id", "rank", "system", "grade", *ANSWER_DETAILS),
    "preferences": (*_QUERY_ROLES, "left", "right", "choice", "probability", "steps", *ANSWER_DETAILS),
}
_SIDE_MARKS = [("chosen", "rejected"), ("left", "right"), ("a", "b"), ("1", "2")]
_MECHANICAL_TURK = re.compile(r"^\s*(Input|Answer)\.", re.IGNORECASE)


def key(header: str) -> str:
    """What a header is matched by."""
    return plain(_MECHANICAL_TURK.sub("", header))


def find(headers: Sequence[str], role: str) -> str | None:
    """The header that best names a role."""
    keys = {key(header): header for header in reversed(headers)}
    return next((keys[name] for name in NAMES[role] if name in keys), None)


def mapped_roles(headers: Sequence[str], mapping: Mapping) -> dict[str, str]:
    wanted = {plain(header): role for header, role in mapping.columns.items() if plain(header)}
    roles = {header: mapping.columns.get(header) or wanted.get(plain(header)) for header in headers}
    return {header: role for header, role in roles.items() if role}


def recognised(headers: Sequence[str], mapping: Mapping) -> int:
    """How many cells of a row read as headers, to find the header row under a title."""
    known = {name for names in NAMES.values() for name in names if len(name) > 1}
    known |= CONTENT_NAMES | {"chosen", "rejected"}
    return len({key(header) for header in headers} & known) + len(mapped_roles(headers, mapping))


def header_row(rows: Sequence[Sequence[str]], mapping: Mapping) -> int:
    """Which of a table's first rows is its header: the first that is about as wide as the rows below."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    scores = [recognised(row, mapping) if width > 1 else 0 for row, width in zip(rows, filled, strict=True)]
    for index, score in enumerate(scores):
        if score >= 2 or (score and filled[index] >= max(filled)):
            return index
    return filled.index(max(filled))


def name_columns(cells: Sequence[str], line: int) -> list[str]:
    """A header row as distinct column names."""
    if len(cells) > limits.COLUMNS:
        raise too_many_columns(line)
    if any("\0" in cell for cell in cells):
        raise BadFile("A header holds a NUL character.", line=line)
    names = [column_name(cell, index) for index, cell in enumerate(cells)]
    for name, count in Counter(names).items():
        if count > 1:
            raise BadFile(f"Two columns are named {quote(name)}. Rename or remove one.", line=line)
    return names


def column_name(header: str, index: int = 0) -> str:
    """polars would take `*` and `^...$` for patterns, so they lose their marks."""
    name = header.strip()
    return (name.lstrip("^*") if name == "*" or name.endswith("$") else name) or f"Unnamed: {index}"


def too_many_columns(line: int | None) -> BadFile:
    return BadFile(f"There are more columns than the limit of {limits.COLUMNS:,}.", line=line)


def side_pairs(headers: Sequence[str]) -> list[tuple[str, str, str]]:
    """Headers that differ only in their side, with what they hold: (`text1`, `text2`, `text`)."""
    keys = {key(header): header for header in headers}
    pairs = []
    for name, header in keys.items():
        for left, right in _SIDE_MARKS:
            twins = [(right + name[len(left) :], name[len(left) :])] if name.startswith(left) else []
            for ending in ("", "id"):
                if name.endswith(left + ending):
                    stem = name.removesuffix(left + ending)
                    twins.append((stem + right + ending, stem + ending))
            pairs += [(header, keys[twin], stem) for twin, stem in twins if twin in keys]
    return list({(left, right): (left, right, stem) for left, right, stem in pairs}.values())
