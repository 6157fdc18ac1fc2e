"""A TREC run: `q1 Q0 007 1 4.25 name`."""

import re

from ..records import Table
from .signatures import NUMBER, TextFile, word_frames

_LINE = re.compile(rf"[^\s,;]+\s+(?:[Qq]0|0)\s+\S+\s+\d+\s+{NUMBER}\s+\S+$")
# trec_eval orders a run by its scores, and takes no notice of its ranks.
_ROLES = {
    "query_id": "query_id",
    "iteration": "ignore",
    "doc_id": "doc_id",
    "rank": "ignore",
    "score": "run_score",
    "run": "run_name",
}


def matches(file: TextFile) -> bool:
    return bool(_LINE.match(file.lines[0]))


def read(file: TextFile) -> list[Table]:
    # Each run's score is a feature of its own.
    frames = (run for frame in word_frames(file.text, list(_ROLES)) for run in frame.partition_by("run"))
    return [file.table("run", frames, roles=_ROLES, kind="candidates", ignores_the_rest=True)]
