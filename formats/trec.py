"""TREC qrels (`q1 0 007 2`) and runs (`q1 Q0 007 1 4.25 name`)."""

from collections.abc import Iterator

import polars as pl

from .cells import refuse, restored_ids
from .records import BATCH_ROWS, LINE, Table
from .text import Text

_QRELS = {"query_id": "query_id", "iteration": "ignore", "doc_id": "doc_id", "grade": "grade"}
# trec_eval orders a run by its scores, and takes no notice of its ranks.
_RUN = {
    "query_id": "query_id",
    "iteration": "ignore",
    "doc_id": "doc_id",
    "rank": "ignore",
    "score": "run_score",
    "run": "run_name",
}


def read_qrels(name: str, text: Text) -> Table:
    return Table(name, "qrels", _frames(text, list(_QRELS)), text.fraction_read, roles=_QRELS, kind="grades")


def read_run(name: str, text: Text) -> Table:
    return Table(name, "run", _frames(text, list(_RUN)), text.fraction_read, roles=_RUN, kind="candidates")


def _frames(text: Text, names: list[str]) -> Iterator[pl.DataFrame]:
    for lines in text.frames():
        lines = lines.filter(~pl.col("text").str.starts_with("#"))
        for part in lines.iter_slices(BATCH_ROWS):
            words = part["text"].str.extract_all(r"\S+")
            cause = f"A line must have {len(names)} values ({', '.join(names)}), parted by spaces."
            refuse(part, None, words.list.len() != len(names), cause)
            frame = pl.DataFrame(
                {LINE: part[LINE], **{name: words.list.get(i) for i, name in enumerate(names)}}
            )
            frame = frame.with_columns(restored_ids(pl.col("query_id", "doc_id")))
            # Each run's score is a feature of its own.
            yield from frame.partition_by("run") if "run" in names else [frame]
