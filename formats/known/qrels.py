"""TREC qrels: `q1 0 007 2`. The second value is mostly 0, or else a round of judging or a subtopic."""

import re
from collections.abc import Iterator

import polars as pl

from ..records import BATCH_ROWS, LINE, Table
from .signatures import NUMBER, UNJUDGED, TextFile, word_frames

_ROLES = {"query_id": "query_id", "iteration": "ignore", "doc_id": "doc_id", "grade": "grade"}
_PLAIN = re.compile(rf"[^\s,;]+\s+(?:[Qq]0|0)\s+\S+\s+{NUMBER}$")
_NUMBERED = re.compile(r"[^\s,;]+\s+\d\d?(?:\.\d)?\s+(\S+)\s+-?\d$")


def matches(file: TextFile) -> bool:
    """A ranking can have four values to a line as well, and its third is a small number: the rank."""
    numbered = [found[1] for line in file.lines if (found := _NUMBERED.match(line))]
    is_ranking = all(re.fullmatch(r"\d\d?", document) for document in numbered)
    is_plain = _PLAIN.match(file.lines[0]) and (len(numbered) == 0 or all(map(_PLAIN.match, file.lines)))
    return bool(is_plain or (_NUMBERED.match(file.lines[0]) and not is_ranking))


def read(file: TextFile) -> list[Table]:
    frames = word_frames(file.text, list(_ROLES))
    table = file.table("qrels", frames, roles=_ROLES, kind="grades", values=UNJUDGED, ignores_the_rest=True)
    if "iteration" not in file.mapping.columns | file.mapping.keep and _has_iterations(file):
        table.frames = _best_of_subtopics(table, frames)
    return [table]


def _has_iterations(file: TextFile) -> bool:
    seen: set[str] = set()
    for lines in file.open_again().frames():
        seen.update(lines["text"].str.extract(r"^[^#\s]\S*\s+(\S+)").drop_nulls().unique())
        if len(seen) > 1:
            return True
    return False


def _best_of_subtopics(table: Table, frames: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """A document is as relevant to a topic as to the subtopic that it serves best."""
    rows, candidate = pl.concat(frames), ["query_id", "doc_id"]
    grade = pl.col("grade").cast(pl.Float64, strict=False)
    best = pl.col(LINE).sort_by(grade, descending=True).first()
    kept = rows.filter(
        (pl.col("iteration").n_unique().over(candidate) == 1) | (pl.col(LINE) == best.over(candidate))
    )
    table.left_out["a document keeps only its best grade over the subtopics"] = len(rows) - len(kept)
    yield from kept.iter_slices(BATCH_ROWS)
