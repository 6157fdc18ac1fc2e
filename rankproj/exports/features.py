"""Whole grades with every feature, to train on elsewhere: as LETOR, and as a table for LightGBM."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from annotations.data.parts import active_queries, index_parts, query_columns
from annotations.index import CandidateIndex, load_index
from formats.mapping import STAND_INS
from formats.objects import FEATURES
from projects.models import Project
from projects.web.tables import csv_lines
from rankproj.exports.grades import grades_of
from rankproj.exports.lines import rounded, word
from rankproj.exports.orders import Order
from training.features import Recipe, compute_features
from training.features.choosing import choose_recipe
from training.features.stored import StoredDocuments

if TYPE_CHECKING:
    import polars as pl  # Slow to load.

_INTEGER = re.compile(r"0|[1-9][0-9]{0,8}")
_LIKE_A_WEIGHT = re.compile(r"\*[\d.]+$")
_REFUSED_BY_LIGHTGBM = re.compile(r'[\s",:\[\]{}]')


@dataclass(frozen=True)
class _Part:
    """Some whole queries' graded candidates, in the order of their qids."""

    index: CandidateIndex
    rows: NDArray[np.int64]
    grades: NDArray[np.int64]
    qids: NDArray[np.int64]
    features: NDArray[np.float32]


def write_letor(order: Order) -> Iterator[bytes]:
    """XGBoost reads neither `NaN` nor a line that is all comment, so both go into rows' own comments."""
    import polars as pl

    recipe = _recipe(order.project)
    names = "".join(f" # feature {n}: {_remark(name)}" for n, name in enumerate(recipe.names, 1))
    for part in _parts(order, recipe):
        comments = _comments(part)
        comments[0], names = comments[0] + names, ""
        features = _feature_columns(part)
        cells = [
            pl.lit(f"{n}:") + pl.col(column.name).cast(pl.String) for n, column in enumerate(features, 1)
        ]
        table = pl.DataFrame({"grade": part.grades, "qid": part.qids, "comment": comments}).hstack(features)
        line = pl.concat_str(
            "grade", pl.format("qid:{}", "qid"), *cells, "comment", separator=" ", ignore_nulls=True
        )
        yield table.select(line).write_csv(include_header=False, quote_style="never").encode()


def write_lightgbm(order: Order) -> Iterator[bytes]:
    """LightGBM's own reader takes no `qid:`, no comment and no column of text."""
    import polars as pl

    recipe = _recipe(order.project)
    columns = ["grade", "qid"]
    for name in recipe.names:
        column = FEATURES + _REFUSED_BY_LIGHTGBM.sub("_", name)
        while column in columns:
            column += "_"
        columns.append(column)
    header = csv_lines([columns])
    for part in _parts(order, recipe):
        table = pl.DataFrame({"grade": part.grades, "qid": part.qids}).hstack(_feature_columns(part))
        # LightGBM would read an empty cell as 0.
        yield header + table.write_csv(include_header=False, null_value="NaN").encode()
        header = b""
    yield header


def _recipe(project: Project) -> Recipe:
    """The features that a run would learn from."""
    training = load_index(project, split="train")
    return choose_recipe(training, StoredDocuments(training), imported_only=False)


def _qids(project: Project) -> dict[str, int]:
    """Most tools read a qid as an integer. Numbering both splits at once keeps two files' qids apart."""
    query_ids = sorted(active_queries(project).values_list("query_id", flat=True))
    keep_ids = all(map(_INTEGER.fullmatch, query_ids))
    return {query_id: int(query_id) if keep_ids else n for n, query_id in enumerate(query_ids, 1)}


def _parts(order: Order, recipe: Recipe) -> Iterator[_Part]:
    """`XGBRanker` wants qids that never fall, and as text 10 comes before 9."""
    qid_of = _qids(order.project)
    for index in index_parts(order.project, order.split, len(recipe.names), key=qid_of.__getitem__):
        grades = grades_of(index)
        if not len(rows := np.flatnonzero(~np.isnan(grades))):
            continue
        graded, whole_grades = index.only(rows), rounded(grades[rows]).astype(np.int64)
        qids = np.array([qid_of[query_id] for query_id in graded.query_ids])[graded.query_of_row]
        rows = np.argsort(qids, kind="stable")
        yield _Part(graded, rows, whole_grades[rows], qids[rows], compute_features(graded, recipe)[rows])


def _feature_columns(part: _Part) -> "list[pl.Series]":
    """Polars writes the fewest digits that give each value back."""
    import polars as pl

    return [pl.Series(str(n), values, nan_to_null=True) for n, values in enumerate(part.features.T)]


def _comments(part: _Part) -> list[str]:
    """What importing needs beyond the numbers. A query's text follows its first row."""
    queries, doc_ids = query_columns(part.index), part.index.doc_ids
    missing = np.isnan(part.features)
    numbers = np.arange(1, missing.shape[1] + 1).astype(str)
    positions = part.index.query_of_row[part.rows]
    rows = zip(part.rows.tolist(), positions.tolist(), (missing.sum(axis=1) > 0).tolist(), strict=True)
    comments, last = [], -1
    for place, (row, query, has_gaps) in enumerate(rows):
        gaps = f" missing = {','.join(numbers[missing[place]])}" if has_gaps else ""
        heading = ""
        if query != last:
            last, qid, (query_id, text, split) = query, part.qids[place], queries[query]
            about = (
                f"split = {split}" if str(qid) == query_id else f"query_id = {word(query_id)} split = {split}"
            )
            heading = _heading(qid, text) if text else ""
        comments.append(f"# docid = {word(doc_ids[row])} {about}{gaps}{heading}")
    return comments


def _heading(qid: int, text: str) -> str:
    """In this form a closing `*2` is the query's weight, so a text that ends so is given the weight 1."""
    remark = _remark(text)
    return f" # qid:{qid}: {remark}{'*1' if _LIKE_A_WEIGHT.search(remark) else ''}"


def _remark(text: str) -> str:
    return " ".join(text.split()).replace("#", STAND_INS["#"])
