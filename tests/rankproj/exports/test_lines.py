from itertools import pairwise
from types import SimpleNamespace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from rankproj.exports.lines import qrels_lines, run_lines, word


def one_query(size):
    return SimpleNamespace(
        query_ids=["q"], query_of_row=np.zeros(size, int), doc_ids=list(map(str, range(size)))
    )


@given(st.lists(st.floats(allow_infinity=False) | st.sampled_from([0.0, 1.0, 1 + 1e-12, -1.0]), max_size=30))
def test_a_run_keeps_the_order_with_scores_that_fall_strictly_in_single_precision(values):
    scores = np.array(values)
    rows = [
        line.split() for line in run_lines(one_query(len(scores)), scores, "my run").decode().splitlines()
    ]
    assert [int(row[3]) for row in rows] == list(range(1, np.count_nonzero(~np.isnan(scores)) + 1))
    for above, below in pairwise(rows):
        assert np.float32(above[4]) > np.float32(below[4])
        assert scores[int(above[2])] >= scores[int(below[2])]


def test_qrels_round_halves_up_and_leave_out_the_unjudged():
    lines = qrels_lines(one_query(4), np.array([0.5, 2.5, np.nan, 0.49]))
    assert lines == b"q 0 0 1\nq 0 1 3\nq 0 3 0\n"


@given(st.text(min_size=1))
def test_any_id_becomes_one_word_that_starts_no_comment(text):
    assert word(text).split() == [word(text)]
    assert "#" not in word(text)
