"""Other tools' line formats: TREC qrels and runs, and Quepid's ratings."""

import re
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from annotations.data.parts import query_columns
from annotations.index import CandidateIndex
from formats.mapping import STAND_INS

QUEPID_COLUMNS = ("query", "docid", "rating")
_UNWRITABLE = re.compile(r"[\s#]")


def word(text: str) -> str:
    """An id as one word. Importing restores it."""
    return _UNWRITABLE.sub(lambda found: STAND_INS.get(found[0], STAND_INS[" "]), text)


def rounded(grades: NDArray[np.float64]) -> NDArray[np.float64]:
    """Halves go up, where NumPy would send them to the even grade."""
    return np.floor(grades + 0.5)


def known_rows(index: CandidateIndex, values: NDArray[np.float64]) -> Iterator[tuple[int, str, float]]:
    """The query's position, the doc_id and the value, for each row that has one."""
    rows = np.flatnonzero(~np.isnan(values))
    doc_ids = [index.doc_ids[row] for row in rows.tolist()]
    return zip(index.query_of_row[rows].tolist(), doc_ids, values[rows].tolist(), strict=True)


def qrels_lines(index: CandidateIndex, grades: NDArray[np.float64]) -> bytes:
    """Whole grades, since trec_eval reads 0.8 as 0."""
    queries, rows = [word(query_id) for query_id in index.query_ids], known_rows(index, rounded(grades))
    return "".join(f"{queries[query]} 0 {word(doc)} {grade:.0f}\n" for query, doc, grade in rows).encode()


def quepid_rows(index: CandidateIndex, grades: NDArray[np.float64]) -> list[tuple[str, str, int]]:
    queries = [_spaced(text or query_id) for query_id, text, _ in query_columns(index)]
    return [(queries[q], _spaced(doc), int(grade)) for q, doc, grade in known_rows(index, rounded(grades))]


def _spaced(text: str) -> str:
    """Quepid's own guard against formulas. It would keep an apostrophe as part of the text."""
    return f" {text}" if text.startswith(tuple("=+-@|%")) else text


def run_lines(index: CandidateIndex, scores: NDArray[np.float64], name: str) -> bytes:
    """Best first. trec_eval would reorder tied scores, so each is made to fall below the one before."""
    rows = np.flatnonzero(~np.isnan(scores))
    rows = rows[np.lexsort((-scores[rows], index.query_of_row[rows]))]
    queries, name = [word(query_id) for query_id in index.query_ids], word(name)
    # trec_eval holds a score in single precision, so it is there that they must differ.
    singles = np.clip(scores[rows], -1e38, 1e38).astype(np.float32)
    lines, last_query, rank, above = [], -1, 0, np.float32(np.inf)
    for row, query, score in zip(rows.tolist(), index.query_of_row[rows].tolist(), singles, strict=True):
        if query != last_query:
            last_query, rank = query, 0
        elif score >= above:
            score = above - max(abs(np.spacing(above)), np.float32(1e-7))
        above, rank = score, rank + 1
        lines.append(f"{queries[query]} Q0 {word(index.doc_ids[row])} {rank} {score!s} {name}\n")
    return "".join(lines).encode()
