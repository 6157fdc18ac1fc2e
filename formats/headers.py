"""Which header means what."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from . import limits
from .mapping import Mapping, plain
from .problems import BadFile

# A name after the bar often means something else, so it counts only where no other does.
_NAMES = {
    "query_id": "queryid qid topicid questionid promptid | searchid",
    "query": "query querytext querystring searchquery searchterm question prompt | keywords topic anchor",
    "context": "context querycontext informationneed narrative",
    "group": "group querygroup",
    "tags": "querytags tags tag",
    "split": "split",
    "doc_id": "docid documentid corpusid docno candidateid passageid pid productid productuid itemid "
    "| id doc sku asin",
    "rank": "rank docrank docposition | position",
    "system": "system systemname modelname model engine retriever ranker run runid runname generator "
    "algorithm variant llm llmname",
    "grade": "grade relevance relevancegrade relevancelabel relevancescore label rel judgment judgement "
    "relevant isrelevant | rating",
    "choice": "choice preference winner preferred vote selected judgment judgement label | answer",
    "probability": "probability target softtarget prob pleft",
    "steps": "steps",
    "annotator": "annotator annotatorid worker workerid judge judgeid rater raterid assessor assessorid "
    "labeler labeller completedby | useremail user userid username",
    "annotator_kind": "annotatorkind annotatortype",
    "given_at": "givenat judgedat answeredat submittime submittedat timestamp createdat",
    "seconds": "seconds activeseconds worktimeinseconds leadtime",
    "comment": "comment comments note notes remark remarks explanation",
    "reason": "reason",
}
NAMES = {role: names.replace("|", "").split() for role, names in _NAMES.items()}
WEAK_NAMES = {name for names in _NAMES.values() for name in names.partition("|")[2].split()}
# Always a document's text, even where every value looks like a number.
CONTENT_NAMES = {
    *("text", "title", "body", "content", "contents", "name", "description", "snippet", "abstract"),
    *("passage", "document", "answer", "response", "url"),
}
POSITIONS = [("left", "right"), ("a", "b"), ("1", "2")]
# The first of each is the better document.
OUTCOMES = [
    *(("chosen", "rejected"), ("winner", "loser"), ("positive", "negative"), ("pos", "neg")),
    *(("better", "worse"), ("preferred", "rejected"), ("preferred", "dispreferred")),
]
KNOWN_NAMES = CONTENT_NAMES.union(*NAMES.values(), POSITIONS[0], *OUTCOMES)
ID = re.compile(r"(^|[\W_])(?i:u?u?id|sku|asin)$|[a-z]I[dD]$")
ROW_NUMBER = re.compile(r"^(unnamed\d+|index|indexlevel\d+|row|rowid|rownumber|no|)$")
LABEL = re.compile(
    r"relevan|grade(?!.*level)|judge?ment|annotat|labels?$|qrel|^(human|expert|gold|manual)(score|rating)?$"
    r"|^(rater|judge|assessor|worker|labell?er|rating)s?(\d+|[a-e])(score|rating)?|^ratings"
    r"|^(gain|target|rel|y|choice|winner|loser|preference|preferred|chosen|verdict|groundtruth|tie|istie)$"
)
# These are about the judging, and say nothing of the document.
OF_JUDGING = {"confidence", "timespent", "timetaken", "worktime", "worktimeinseconds", "leadtime"}
_MECHANICAL_TURK = re.compile(r"^\s*(Input|Answer)\.", re.IGNORECASE)


class SidePair(NamedTuple):
    """Two headers that differ only in their side, and what they hold: `text1`, `text2`, `text`."""

    left: str
    right: str
    stem: str


@lru_cache(2 * limits.COLUMNS)
def key(header: str) -> str:
    """What a header is matched by."""
    return plain(_MECHANICAL_TURK.sub("", header))


def claimants(headers: Sequence[str], role: str) -> list[str]:
    """The headers that name a role, the likeliest first."""
    found = [header for header in headers if key(header) in NAMES[role]]
    return sorted(found, key=lambda header: (NAMES[role].index(key(header)), header))


def mapped(headers: Sequence[str], said: dict[str, str]) -> dict[str, str]:
    """What the user said of these headers, in whatever case and spacing."""
    loosely = {plain(name): value for name, value in said.items() if plain(name) and name not in headers}
    values = {header: said.get(header) or loosely.get(plain(header)) for header in headers}
    return {header: value for header, value in values.items() if value}


def recognised(cells: Sequence[str], mapping: Mapping) -> int:
    """How many cells of a row read as headers."""
    return len({key(cell) for cell in cells} & KNOWN_NAMES) + len(mapped(cells, mapping.columns))


def side_pairs(headers: Sequence[str], marks: Sequence[tuple[str, str]]) -> list[SidePair]:
    keys = {key(header): header for header in sorted(headers)}
    pairs = {}
    for (name, header), (left, right) in product(keys.items(), marks):
        for found in re.fullmatch(f"(){left}(.*)", name), re.fullmatch(f"(.*){left}(id|)", name):
            if found and (twin := keys.get(found[1] + right + found[2])):
                pairs[header] = SidePair(header, twin, found[1] + found[2])
    return list(pairs.values())


def column_name(header: str, index: int = 0) -> str:
    """polars would take `*` and `^...$` for patterns, so they lose their marks."""
    name = header.strip()
    return (name.lstrip("^*") if name == "*" or name.endswith("$") else name) or f"Unnamed: {index}"


def too_many_columns(line: int | None) -> BadFile:
    return BadFile(f"There are more columns than the limit of {limits.COLUMNS:,}.", line=line)
