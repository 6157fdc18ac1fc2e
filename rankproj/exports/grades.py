"""Consensus grades: as our own table, as qrels, for Quepid, and for Search Relevance Workbench."""

from collections.abc import Iterator
from itertools import groupby, starmap
from operator import itemgetter

import numpy as np
import orjson
from numpy.typing import NDArray

from annotations.counting import Purpose
from annotations.data.parts import index_parts, query_columns
from annotations.index import CandidateIndex
from annotations.labels import load_labels
from evaluation.held_out.relevance import consensus_grades
from projects.web.tables import csv_table, json_line, write_table
from rankproj.exports import lines
from rankproj.exports.orders import Order

COLUMNS = ("query_id", "query", "split", "doc_id", "grade")
_LONGEST_WORKBENCH_NAME = 50


def grades_of(index: CandidateIndex) -> NDArray[np.float64]:
    labels = load_labels(index)
    answers = labels.ruled(labels.votes.counting_for(Purpose.TRAINING | Purpose.RELEVANCE))
    return consensus_grades(index, answers).round(6)


def _graded_parts(order: Order) -> Iterator[tuple[CandidateIndex, NDArray[np.float64]]]:
    return ((index, grades_of(index)) for index in index_parts(order.project, order.split))


def write_grades(order: Order) -> Iterator[bytes]:
    def rows(index: CandidateIndex, grades: NDArray[np.float64]) -> list[tuple[str | float, ...]]:
        queries = query_columns(index)
        return [(*queries[query], doc_id, grade) for query, doc_id, grade in lines.known_rows(index, grades)]

    return write_table(COLUMNS, starmap(rows, _graded_parts(order)), order.format)


def write_qrels(order: Order) -> Iterator[bytes]:
    return starmap(lines.qrels_lines, _graded_parts(order))


def write_quepid(order: Order) -> Iterator[bytes]:
    """As Quepid writes them, with no byte order mark."""
    return csv_table(lines.QUEPID_COLUMNS, starmap(lines.quepid_rows, _graded_parts(order)), mark=b"")


def write_workbench(order: Order) -> Iterator[bytes]:
    """The body of one request. Workbench knows a query only by its text, so each text stands once."""
    by_text: dict[str, orjson.Fragment] = {}
    repeats = 0
    for index, grades in _graded_parts(order):
        queries = query_columns(index)
        for query, rows in groupby(lines.known_rows(index, grades), itemgetter(0)):
            text = queries[query][1] or queries[query][0]
            ratings = [{"docId": doc_id, "rating": str(grade)} for _, doc_id, grade in rows]
            repeats += text in by_text
            by_text.setdefault(text, orjson.Fragment(orjson.dumps({"query": text, "ratings": ratings})))
    order.leave_out(repeats, "query", "queries", "whose text an earlier query has")
    if by_text:
        ending = f"-{order.split}" if order.split else ""
        name = order.project.slug[: _LONGEST_WORKBENCH_NAME - len(ending)] + ending
        yield json_line({"name": name, "type": "IMPORT_JUDGMENT", "judgmentRatings": [*by_text.values()]})
