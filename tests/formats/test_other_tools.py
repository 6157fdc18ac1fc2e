"""Files that other tools write."""

import json

import pytest


def test_letor(read):
    reading = read(
        "# qid:1: oak desk*1\r\n"
        "2 qid:1 1:7.5 2:0.25 # 007 oak desk\r\n"
        "1\tqid:2\t0:1  2:nan #docid = 008 inc = 1\r\n"
        "\r\n"
        "? qid:1 # 009 oak desk\r\n"
    )
    assert reading.rows("candidates", "query_id", "query", "doc_id") == [
        ("1", "oak desk", "007"),
        ("2", None, "008"),
        ("1", "oak desk", "009"),
    ]
    assert reading.features() == [
        {"f0": 0, "f1": 7.5, "f2": 0.25},
        {"f0": 1, "f1": 0},
        {"f0": 0, "f1": 0, "f2": 0},
    ]
    assert reading.rows("judgments", "value") == [2, 1]


def test_a_comment_that_differs_between_rows_is_not_the_query(read):
    assert read("1 qid:1 # 7 Rambo II\n0 qid:1 # 8 Rocky\n").rows("candidates", "query") == [None, None]
    assert read("1 qid:1 # 7 rambo\n0 qid:1 # 8 rambo\n").rows("candidates", "query") == ["rambo", "rambo"]


def test_ids_from_features_ignore_row_order_and_keep_equal_rows_apart(read, small_blocks):
    rows = ["2 qid:1 1:1 2:0", "0 qid:1 1:5", "1 qid:1 1:3 3:1", "0 qid:1 1:7", "0 qid:1 1:1"]
    ids = read("\n".join(rows)).rows("candidates", "doc_id")
    assert len(set(ids)) == 5
    assert read("\n".join(rows[::-1])).rows("candidates", "doc_id")[1:4] == ids[3:0:-1]


def test_lightgbm_groups(read, refusal):
    rows = "1 1:1\n0 1:2\n2 2:1\n"
    reading = read({"rank.train.query": "2\n1\n", "rank.train": rows})
    assert reading.rows("candidates", "query_id") == ["rank.train:1", "rank.train:1", "rank.train:2"]
    assert ".query file" in refusal(rows)
    assert "together" in refusal({"rank.train.query": "2\n"})
    for sizes in "2\n", "2\n2\n":
        assert "do not add up" in refusal({"rank.train.query": sizes, "rank.train": rows})


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1 qid:1 1:x", 'line 2: "1:x" is not a feature'),
        ("1 qid:1 1:1 2", 'line 2: "2" is not a feature'),
        ("1 qid:1 1:1:1", 'line 2: "1:1:1" is not a feature'),
        ("1 qid:1 99999999:1", "line 2"),
        ("1 qid:1 2:1 1:1 2:3", "line 2: Feature 2 is given twice"),
        ("1 qid:1 1:inf", "line 2"),
        ("qid:1 1:1", "line 2"),
        ("good qid:1 1:1", 'line 2, column "label": "good" is not a grade'),
    ],
)
def test_bad_letor_lines(refusal, line, message):
    assert message in refusal(f"1 qid:1 1:1\n{line}\n")


def test_negative_qrels_count_as_zero(read):
    reading = read("q1 0 007 2\nq1 0 008 -2\n")
    assert reading.rows("judgments", "left", "value") == [("007", 2), ("008", 0)]
    assert "Negative" in reading.tables[0]["notes"][0]


def test_a_run_is_candidates_a_feature_and_a_ranking(read, refusal):
    reading = read("q1 Q0 007 2 4.25 bm25\nq1\tQ0\t008  1 3.5 bm25\n")
    assert reading.rows("candidates", "doc_id", "ranking", "score") == [
        ("007", "bm25", 4.25),
        ("008", "bm25", 3.5),
    ]
    assert reading.features() == [{"bm25 score": 4.25}, {"bm25 score": 3.5}]
    assert "line 2: A line must have 6 values" in refusal("q1 Q0 007 1 4.25 bm25\nq1 Q0 008\n")


def test_beir(read):
    reading = read(
        {
            "corpus.jsonl": '{"_id": "d1", "title": "", "text": "Oak", "metadata": {}}',
            "queries.jsonl": '{"_id": "q1", "text": "desk", "metadata": {}}',
            "qrels/test.tsv": "query-id\tcorpus-id\tscore\nq1\td1\t1\n",
        }
    )
    assert [table["kind"] for table in reading.tables] == ["documents", "queries", "grades"]
    assert reading.rows("queries", "query_id", "query", "split") == [
        ("q1", "desk", None),
        ("q1", None, "test"),
    ]
    assert reading.rows("judgments", "value") == [1]


def test_quepid_ratings(read):
    reading = read("query,docid,rating\n -oak desk,007,2.0\n -oak desk,008,\n")
    assert reading.rows("candidates", "query") == ["-oak desk"] * 2
    assert reading.rows("judgments", "value") == [2]


@pytest.mark.parametrize("indent", [None, 2])
def test_quepid_book(read, indent):
    judgements = [
        {"rating": 3.0, "unrateable": False, "user_email": "a@example.org"},
        {"rating": None, "unrateable": True, "user_email": "b@example.org"},
        {"rating": None, "judge_later": True, "user_email": "c@example.org"},
    ]
    pairs = [
        {
            "query_text": "desk",
            "doc_id": "1",
            "position": 1,
            "document_fields": '{"title": "Oak"}',
            "judgements": judgements,
        },
        {
            "query_text": "desk",
            "doc_id": "2",
            "document_fields": {"title": "Pine"},
            "information_need": "To work at",
        },
    ]
    reading = read(
        json.dumps({"name": "Book", "scorer": {"scale": [0, 3]}, "query_doc_pairs": pairs}, indent=indent)
    )
    assert reading.contents()[:2] == [{"title": "Oak"}, {"title": "Pine"}]
    assert "To work at" in reading.rows("queries", "context")
    assert reading.rows("judgments", "annotator", "outcome", "value") == [
        ("a@example.org", "answer", 3),
        ("b@example.org", "cant_judge", None),
    ]


def test_label_studio_needs_its_sides_mapped(read, refusal):
    annotations = [
        {"completed_by": 1, "result": [{"value": {"selected": "left"}}]},
        {"completed_by": {"email": "b@example.org"}, "result": [{"value": {"choices": ["Tie"]}}]},
        {"completed_by": 3, "result": [], "was_cancelled": True},
        {"completed_by": 4, "result": []},
    ]
    data = {"query": "desk", "doc1_id": "d1", "doc2_id": "d2", "text1": "Oak", "text2": "Pine"}
    export = json.dumps([{"data": data, "annotations": annotations}])
    assert "which fields were on the left" in refusal(export)
    columns = {"doc2_id": "left", "doc1_id": "right", "text2": "left_text", "text1": "right_text"}
    reading = read(export, columns=columns)
    assert reading.rows("judgments", "left", "annotator", "outcome", "value") == [
        ("d2", "1", "answer", 1),
        ("d2", "b@example.org", "answer", 0.5),
        ("d2", "3", "cant_judge", None),
    ]
    assert set(reading.rows("candidates", "doc_id", "content")) == {
        ("d1", '{"text":"Oak"}'),
        ("d2", '{"text":"Pine"}'),
    }


@pytest.mark.parametrize("wrap", [str, lambda text: [{"role": "assistant", "content": text}]])
def test_trl_preferences(read, wrap):
    reading = read(json.dumps({"prompt": wrap("desk"), "chosen": wrap("Oak"), "rejected": wrap("Pine")}))
    ((query, left, right, value),) = reading.rows("judgments", "query", "left", "right", "value")
    contents = dict(reading.rows("candidates", "doc_id", "content"))
    assert (query, value) == ("desk", 1)
    assert "Oak" in contents[left] and "Pine" in contents[right]
