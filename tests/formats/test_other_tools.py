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


def test_quepids_older_ratings_are_an_object(read):
    reading = read(json.dumps({"queries": [{"query": "desk", "ratings": {"007": 2}}, {"query": "rug"}]}))
    assert reading.rows("judgments", "query", "left", "value") == [("desk", "007", 2)]
    assert reading.rows("queries", "query") == ["desk", "rug"]


def test_a_quepid_snapshot(read):
    header = "Snapshot Name,Snapshot Time,Case ID,Query Text,Doc ID,Doc Position,title\n"
    reading = read(header + "May,2024-05-01,7,desk,a,2,Oak\nMay,2024-05-01,7,rug\n")
    assert reading.rows("candidates", "query", "content", "score") == [("desk", '{"title":"Oak"}', -2)]
    assert reading.rows("queries", "query") == ["desk", "rug"]


def test_a_fetched_workbench_list_by_an_llm(read):
    ratings = [{"query": "desk", "ratings": [{"docId": "a", "rating": "0.750"}]}]
    source = {"judgmentRatings": ratings, "name": "Shop", "type": "LLM_JUDGMENT"}
    reading = read(json.dumps({"hits": {"hits": [{"_id": "1", "_source": source}]}}))
    assert reading.rows("judgments", "left", "value", "annotator", "annotator_kind") == [
        ("a", 0.75, "Shop", "model")
    ]
    assert read(json.dumps({"querySetQueries": [{"queryText": "tv"}]})).rows("queries", "query") == ["tv"]


@pytest.mark.parametrize(
    ("search", "text"),
    [
        ({"template_id": "t", "params": {"field": "title", "query_string": "desk"}}, "desk"),
        ({"request": {"query": {"match": {"title": {"query": "desk", "operator": "and"}}}}}, "desk"),
        (
            {
                "request": {
                    "query": {"bool": {"must": [{"match": {"a": "desk"}}], "filter": {"match": {"b": "x"}}}}
                }
            },
            "desk",
        ),
        ({"request": {"query": {"match_all": {}}}}, None),
    ],
)
def test_the_text_of_a_rank_eval_request(read, search, text):
    request = {"id": "r1", **search, "ratings": [{"_index": "shop", "_id": "a", "rating": 1}]}
    assert read(json.dumps({"requests": [request]})).rows("judgments", "query_id", "query") == [("r1", text)]


def solr_response(query):
    found = {"id": "007", "title": ["Oak"], "score": 1.5, "[features]": "age=3.0", "_version_": 1}
    response = {"numFound": 11, "start": 10, "docs": [found]}
    return json.dumps({"responseHeader": {"params": {"q": query}}, "response": response})


def test_solr_responses(read):
    reading = read(solr_response("desk") + "\n" + solr_response("oak"))
    assert reading.rows("candidates", "query", "doc_id", "score") == [
        ("desk", "007", -11),
        ("oak", "007", -11),
    ]
    assert (reading.contents()[0], reading.features()[0]) == ({"title": "Oak"}, {"score": 1.5, "age": 3})
    assert read(solr_response("*:*")).contents("documents") == [{"title": "Oak"}]


def test_an_elasticsearch_response(read):
    log = {"_ltrlog": [{"main": [{"name": "bm25", "value": 2.5}, {"name": "exact"}]}]}
    hit = {"_id": "007", "_score": 1.5, "_source": {"title": "Oak", "label": "Acme"}, "fields": log}
    response = json.dumps({"took": 1, "hits": {"total": {"value": 1}, "hits": [hit]}})
    assert read(response).contents("documents") == [{"title": "Oak", "label": "Acme"}]
    reading = read(response, query="desk")
    assert reading.rows("candidates", "query", "doc_id", "score") == [("desk", "007", -1)]
    assert reading.features() == [{"score": 1.5, "bm25": 2.5, "exact": 0}]


@pytest.mark.parametrize(
    "topics",
    [
        "<top>\n<num> Number: 051\n<title> Topic: oak &amp; ash\n"
        "<desc> Description:\nWhich\nis harder?\n</top>",
        '<?xml version="1.0"?>\n<topics>\n<topic number="51" type="faceted"><query>oak &amp; ash</query>'
        '<description>Which is harder?</description><subtopic number="1">Oak</subtopic></topic></topics>',
    ],
)
def test_trec_topics(read, topics):
    assert read(topics).rows("queries", "query_id", "query", "context") == [
        ("51", "oak & ash", "Which is harder?")
    ]


def test_rounds_of_judging_are_not_subtopics(read):
    assert read("1 0.5 abc 2\n1 4 def 0\n").rows("judgments", "left", "value") == [("abc", 2), ("def", 0)]


def test_mechanical_turks_own_columns_and_short_rows(read):
    header = "HITId,Title,Keywords,Reward,WorkerId,Input.query,Input.doc_id,Answer.q1,Approve,Reject"
    reading = read(f"{header}\nh,Rate,search,$1,W1,desk,a,2\nh,Rate,search,$1,W2,desk,a,0,,spam\n")
    assert reading.rows("judgments", "query", "annotator", "value") == [("desk", "W1", 2)]
    assert reading.contents() == [None] and not reading.features()


def test_arena_battles_with_a_column_for_each_outcome(read):
    header = "id,model_a,model_b,prompt,response_a,response_b,winner_model_a,winner_model_b,winner_tie\n"
    reading = read(header + '1,m,n,"[""desk""]","[""Oak""]","[""Elm""]",0,1,0\n2,m,n,rug,Same,Same,0,0,1\n')
    assert reading.rows("judgments", "query", "value") == [("desk", 0)]
    assert reading.rows("candidates", "system", "content") == [
        ("m", '{"response":"Oak"}'),
        ("n", '{"response":"Elm"}'),
    ]
    assert "both are the same: 1" in reading.tables[0]["notes"][0]


def said(*texts):
    return [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(texts)]


@pytest.mark.parametrize(
    ("row", "query"),
    [
        ({"chosen": said("desk", "Oak"), "rejected": said("desk", "Pine")}, "desk"),
        (
            {
                "prompt": "desk",
                "chosen": said("desk", "Oak"),
                "rejected": said("desk", "Pine"),
                "messages": said("desk"),
            },
            "desk",
        ),
        (
            {"chosen": said("hi", "Yes?", "desk", "Oak"), "rejected": said("hi", "Yes?", "desk", "Pine")},
            "User: hi\n\nAssistant: Yes?\n\nUser: desk",
        ),
        ({"chosen": "The desk is Oak", "rejected": "The desk is Pine"}, "The desk is"),
        (
            {
                "instruction": "desk",
                "chosen": "Oak",
                "rejected": "Pine",
                "score_chosen": 9,
                "score_rejected": 2,
            },
            "desk",
        ),
    ],
)
def test_the_prompt_is_no_part_of_a_document(read, row, query):
    reading = read(json.dumps(row))
    assert reading.rows("judgments", "query", "value") == [(query, 1)]
    assert reading.contents() == [{"text": "Oak"}, {"text": "Pine"}]


def test_unpaired_trl_preferences_are_grades(read):
    reading = read(json.dumps({"prompt": said("desk"), "completion": said("desk", "Oak")[1:], "label": True}))
    assert (reading.rows("judgments", "query", "value"), reading.contents()) == (
        [("desk", 1)],
        [{"completion": "Oak"}],
    )
