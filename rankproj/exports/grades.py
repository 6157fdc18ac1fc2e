"""Consensus grades: as our own table, as qrels, for Quepid, and with features as LETOR."""

import re
from collections.abc import Iterator
from itertools import starmap

import numpy as np
from numpy.typing import NDArray

from annotations.counting import Purpose
from annotations.data.parts import active_queries, index_parts, query_columns
from annotations.index import CandidateIndex, load_index
from annotations.labels import load_labels
from evaluation.held_out.relevance import consensus_grades
from projects.web.tables import write_table
from rankproj.exports import lines
from rankproj.exports.orders import Order
from training.features import compute_features
from training.features.choosing import choose_recipe
from training.features.stored import StoredDocuments

COLUMNS = ("query_id", "query", "split", "doc_id", "grade")
_INTEGER = re.compile(r"0|[1-9][0-9]{0,8}")


def graded_parts(order: Order, width: int = 0) -> Iterator[tuple[CandidateIndex, NDArray[np.float64]]]:
    for index in index_parts(order.project, order.split, width):
        labels = load_labels(index)
        answers = labels.ruled(labels.votes.counting_for(Purpose.TRAINING | Purpose.RELEVANCE))
        yield index, consensus_grades(index, answers).round(6)


def write_grades(order: Order) -> Iterator[bytes]:
    def rows(index: CandidateIndex, grades: NDArray[np.float64]) -> list[tuple[str | float, ...]]:
        queries = query_columns(index)
        return [(*queries[query], doc_id, grade) for query, doc_id, grade in lines.known_rows(index, grades)]

    return write_table(COLUMNS, starmap(rows, graded_parts(order)), order.format)


def write_qrels(order: Order) -> Iterator[bytes]:
    return starmap(lines.qrels_lines, graded_parts(order))


def write_quepid(order: Order) -> Iterator[bytes]:
    return write_table(lines.QUEPID_COLUMNS, starmap(lines.quepid_rows, graded_parts(order)), "csv")


def write_letor(order: Order) -> Iterator[bytes]:
    """The features that a run would learn from, for the candidates that have a grade."""
    training = load_index(order.project, split="train")
    recipe = choose_recipe(training, StoredDocuments(training), imported_only=False)
    del training
    # Most tools read a qid as an integer. Numbering both splits at once keeps two files' qids apart.
    query_ids = sorted(active_queries(order.project).values_list("query_id", flat=True))
    keep_ids = all(map(_INTEGER.fullmatch, query_ids))
    qids = {query_id: query_id if keep_ids else str(n) for n, query_id in enumerate(query_ids, 1)}

    header = "".join(f"# feature {n}: {_one_line(name)}\n" for n, name in enumerate(recipe.names, 1))
    for index, grades in graded_parts(order, len(recipe.names)):
        if len(rows := np.flatnonzero(~np.isnan(grades))):
            features = _feature_strings(compute_features(index, recipe)[rows])
            yield (header + "".join(_letor_lines(index, grades, features, qids))).encode()
            header = ""


def _letor_lines(
    index: CandidateIndex, grades: NDArray[np.float64], features: list[str], qids: dict[str, str]
) -> Iterator[str]:
    queries, last = query_columns(index), -1
    for (query, doc_id, grade), values in zip(lines.known_rows(index, grades), features, strict=True):
        if query != last:
            last, (query_id, text, split) = query, queries[query]
            qid = qids[query_id]
            remark = (
                f"split = {split}"
                if qid == query_id
                else f"query_id = {lines.word(query_id)} split = {split}"
            )
            if text:
                yield f"# qid:{qid}: {_one_line(text)}\n"
        yield f"{grade:.7g} qid:{qid}{values} # docid = {lines.word(doc_id)} {remark}\n"


def _feature_strings(features: NDArray[np.float32]) -> list[str]:
    """For each row, ` 1:0.5 2:NaN`, with the fewest digits that give each value back."""
    import polars as pl  # Slow to load.

    if not features.shape[1]:
        return [""] * len(features)
    frame = pl.from_numpy(features, orient="row")
    cells = [part for n, name in enumerate(frame.columns, 1) for part in (pl.lit(f" {n}:"), pl.col(name))]
    return frame.select(pl.concat_str(cells)).to_series().to_list()


def _one_line(text: str) -> str:
    return " ".join(text.split())
