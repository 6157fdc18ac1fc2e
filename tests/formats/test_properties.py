"""Whatever the bytes, a reader gives records or a refusal."""

import csv
import gzip
import io
import json
import os
from contextlib import suppress

import openpyxl
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from formats.problems import BadFile

quickly = settings(
    max_examples=int(os.environ.get("EXAMPLES", 12)), deadline=None, derandomize=True, database=None
)
ROW = {"query": "desk", "doc_id": "1", "title": "Oak", "bm25": 1.5, "rank": 1, "grade": 2}
TASK = {"query": "desk", "left_text": "Oak", "right_text": "Pine"}
ANNOTATION = {"completed_by": 1, "lead_time": 2, "result": [{"value": {"selected": "left"}}]}
PAIR = {
    "query_text": "desk",
    "doc_id": "1",
    "document_fields": {"title": "Oak"},
    "judgements": [{"rating": 1}],
}


def workbook():
    book = openpyxl.Workbook()
    book.active.append(list(ROW))
    book.active.append(list(ROW.values()))
    book.save(output := io.BytesIO())
    return output.getvalue()


def parquet():
    pl.DataFrame([ROW]).write_parquet(output := io.BytesIO())
    return output.getvalue()


SAMPLES = {
    "candidates": b'query;doc_id;title;bm25;grade;tags\ndesk;1;"Oak; solid";1,5;2;a\ndesk;2;Pine;3;0;a\n',
    "preferences": b"query,left,right,choice,worker,given_at\ndesk,1,2,left,a,2024-01-02\n",
    "jsonl": json.dumps({**ROW, "features": {"a": 1}}).encode(),
    "json": json.dumps([ROW, ROW], indent=1).encode(),
    "letor": b"# qid:1: desk\n2 qid:1 1:7.5 2:0.25 # 007 desk\n0 qid:1 2:1\n",
    "qrels": b"q1 0 007 2\nq1 0 008 0\n",
    "run": b"q1 Q0 007 1 4.25 a\nq1 Q0 008 2 3 b\n",
    "quepid": json.dumps({"query_doc_pairs": [PAIR]}).encode(),
    "label-studio": json.dumps([{"data": TASK, "annotations": [ANNOTATION]}]).encode(),
    "gzip": gzip.compress(b"q1 0 007 2\n", mtime=0),
    "xlsx": workbook(),
    "parquet": parquet(),
}
PIECES = st.sampled_from(
    [*(bytes([byte]) for byte in b',;:\t\n\r "#{}[]-.09e\0\xff*^$'), b"", b"nan", b"9" * 30]
)
OTHER_NAMES = "query_id left right choice probability tags split features given_at annotator id text chosen"
ODD_NAMES = ["rejected", "data", "annotations", "value", "", "*", "^a$", "line"]
NAMES = st.sampled_from([*ROW, *TASK, *ANNOTATION, *PAIR, *OTHER_NAMES.split(), *ODD_NAMES])
SCALARS = (
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(max_size=4)
    | st.sampled_from(["left", "1"])
)
VALUES = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(NAMES, inner, max_size=2),
    max_leaves=4,
)


@pytest.mark.parametrize("format", SAMPLES)
@quickly
@given(st.lists(st.tuples(st.integers(0, 6000), st.integers(0, 3), PIECES), min_size=1, max_size=3))
def test_damaged_files(read, format, edits):
    content = SAMPLES[format]
    assert read(content).batches
    for place, length, piece in edits:
        place %= len(content)
        content = content[:place] + piece + content[place + length :]
    with suppress(BadFile):
        read(content)


@pytest.mark.parametrize("form", ["lines", "array", "book", "tasks"])
@quickly
@given(st.lists(st.dictionaries(NAMES, VALUES, max_size=4), min_size=1, max_size=3))
def test_any_json_values(read, form, rows):
    content = {
        "lines": "\n".join(json.dumps({**ROW, **row}) for row in rows),
        "array": json.dumps([{"query": "q", **row} for row in rows]),
        "book": json.dumps({"query_doc_pairs": [{**PAIR, **row} for row in rows]}),
        "tasks": json.dumps(
            [{"data": {**TASK, **row}, "annotations": [{**ANNOTATION, **row}]} for row in rows]
        ),
    }[form]
    with suppress(BadFile):
        read(content)


@quickly
@given(
    st.lists(st.text('ab é€",;|\t\n', min_size=1).map("x{}x".format), min_size=1, max_size=4),
    st.sampled_from(",;\t|"),
)
def test_text_survives_csv(read, titles, separator):
    writer = csv.writer(output := io.StringIO(), delimiter=separator)
    writer.writerows([("query", "doc_id", "title"), *(("q", n, title) for n, title in enumerate(titles))])
    assert read(output.getvalue()).contents() == [{"title": title} for title in titles]


@quickly
@given(
    st.lists(
        st.dictionaries(st.integers(0, 9), st.floats(width=32, allow_nan=False, allow_infinity=False)),
        min_size=1,
    )
)
def test_numbers_survive_letor(read, rows):
    lines = ("1 qid:1 " + " ".join(f"{index}:{value!r}" for index, value in row.items()) for row in rows)
    indices = set().union(*rows)
    indices |= set(range(1, max(indices, default=0)))
    assert read("\n".join(lines)).features() == [{f"f{i}": row.get(i, 0) for i in indices} for row in rows]
