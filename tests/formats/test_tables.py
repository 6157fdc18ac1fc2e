"""What our own tables' columns and answers are taken for."""

import json
from datetime import UTC, datetime

import pytest


@pytest.mark.parametrize(
    ("table", "kind"),
    [
        ("query_id,query,context,tags\n1,desk,for an office,a;b", "queries"),
        ("id,query\n1,desk", "queries"),
        ("query_id,query,searches\n,desk,9\n,lamp,4\n1,sofa,2", "queries"),
        ("query_id,query,title\n,desk,Oak\n,desk,Pine", "candidates"),
        ("query_id,text\n1,desk", "queries"),
        ("id,title,rating\n1,Heat,4.5", "documents"),
        ("query,doc_id,title,grade\ndesk,1,Oak,2", "candidates"),
        ("query,text\ndesk,Oak", "candidates"),
        ("query,docid,rating\ndesk,1,2.0", "grades"),
        ("qid,docid,label,worker,confidence\n1,1,2,a,0.5\n1,1,1,b,0.9", "grades"),
        ("query,doc_id,grade,confidence\ndesk,1,2,0.9", "grades"),
        ("query,doc_id,a,b,label\ndesk,1,0.5,0.1,1", "candidates"),
        ("id,query,text_a,text_b,winner\n1,desk,Oak,Pine,a", "preferences"),
        ("query,left,right,probability\ndesk,1,2,0.6", "preferences"),
        ("query,text_a,text_b,winner\ndesk,Oak,Pine,a", "preferences"),
    ],
)
def test_the_columns_tell_the_kind(read, table, kind):
    assert read(table).kind == kind


def test_labels_and_systems_are_never_features_or_shown(read):
    reading = read(
        "query,doc_id,title,score,rank,grade,human_label,system,model,brand_id,zip\n"
        "desk,1,1917,7.5,1,2,1,dense,gpt,12,01234\n",
        columns={"human_label": "ignore"},
    )
    assert reading.roles == {
        **{"query": "query", "doc_id": "doc_id", "title": "field", "score": "feature", "rank": "rank"},
        **{"grade": "grade", "human_label": "ignore", "system": "system", "model": "hidden"},
        **{"brand_id": "hidden", "zip": "field"},
    }
    assert reading.features() == [{"score": 7.5}]
    assert reading.contents() == [{"title": "1917", "model": "gpt", "brand_id": "12", "zip": "01234"}]


def test_what_differs_between_two_grades_is_no_feature(read):
    reading = read("query,doc_id,bm25,worker,grade,certainty\nq,1,7,a,2,0.9\nq,1,7,b,0,0.2\n")
    assert reading.features() == [{"bm25": 7}] * 2


def test_a_documents_numbers_lists_and_images(read):
    film = {"id": 7, "rating": 4.5, "genres": ["Crime", "Drama"], "poster": "https://example.org/7"}
    reading = read(json.dumps(film))
    assert reading.rows("documents", "doc_id") == ["7"]
    assert reading.contents("documents") == [{key: film[key] for key in ("rating", "genres", "poster")}]
    assert [column["type"] for column in reading.tables[0]["columns"]] == ["", "number", "text", "image"]


def test_a_missing_feature_is_not_zero(read):
    assert read("query,doc_id,a,b\nq,1,0,\nq,2,n/a,2\n").features() == [{"a": 0}, {"b": 2}]


@pytest.mark.parametrize("features", [{"f1": 1, "f2": 0.5}, [1, 0.5], '{"f1": 1, "f2": 0.5}'])
def test_features_in_one_member(read, features):
    assert read(json.dumps({"query": "q", "doc_id": "1", "features": features})).features() == [
        {"f1": 1, "f2": 0.5}
    ]


def test_members_that_come_late_are_read(read, small_blocks):
    rows = [{"query": "q", "doc_id": str(n), "title": "Oak", "price": None} for n in range(4)]
    rows.append({"query": "q", "doc_id": "9", "price": 5, "grade": 2})
    reading = read("\n".join(map(json.dumps, rows)))
    assert reading.features()[-1] == {"price": 5}
    assert reading.rows("judgments", "left", "value") == [("9", 2)]


def test_a_missing_id_comes_from_the_content(read):
    first = read("query,title,brand\nq,Oak,A\nq,Pine,B\n").rows("candidates", "doc_id")
    second = read("brand,title,query\nB,Pine,r\nA,Oak,r\n").rows("candidates", "doc_id")
    assert first == second[::-1] and first[0] != first[1]


def test_tags_that_vary_within_a_query_are_the_documents(read):
    assert read("query,doc_id,tags\nq,1,oak\nq,2,pine\n").roles["tags"] == "field"
    assert read("query,doc_id,tags\nq,1,head\nq,2,head\n").rows("queries", "tags") == [["head"]]


def test_ranks_make_one_ranking_or_one_for_each_system(read):
    table = "query,doc_id,system,rank\nq,1,bm25,1\nq,2,dense,{}\n"
    assert read(table.format(2)).rows("candidates", "ranking", "score") == [
        ("imported rank", -1),
        ("imported rank", -2),
    ]
    assert read(table.format(1)).rows("candidates", "ranking") == ["bm25", "dense"]


@pytest.mark.parametrize(
    ("choice", "judgment"),
    [
        ("Left", [("answer", 1)]),
        ("B", [("answer", 0)]),
        ("same", [("answer", 0.5)]),
        ("Right slightly better", [("answer", 0.25)]),
        ("neither", [("neither", 0.5)]),
        ("Can't judge", [("cant_judge", None)]),
        ("undo", [("undo", None)]),
        ("d2", [("answer", 0)]),
        ("", []),
    ],
)
def test_choices(read, choice, judgment):
    assert (
        read(f"query,left,right,choice\nq,d1,d2,{choice}\n").rows("judgments", "outcome", "value") == judgment
    )


def test_columns_and_values_can_be_mapped(read, refusal):
    table = "Suche,eins,zwei,Urteil\nq,d1,d2,1\nq,d1,d3,-1\nq,d2,d3,?\n"
    columns = {"suche": "query", "eins": "left", "zwei": "right", "Urteil": "choice"}
    assert "No column is known to be" in refusal(table)
    assert 'line 2, column "Urteil": "1" is not an answer' in refusal(table, columns=columns)
    reading = read(table, columns=columns, values={"1": "left", "-1": "right", "?": "skip"})
    assert reading.rows("judgments", "value") == [1, 0]


def test_a_mapped_column_that_no_file_has_is_refused(refusal):
    assert '"relevence"' in refusal("query,doc_id,x\nq,1,2\n", columns={"relevence": "grade"})


def test_gains_need_a_mapping(read, refusal):
    table = "query,doc_id,grade\nq,1,0\nq,2,1\nq,3,10\n"
    assert "look like gains" in refusal(table)
    assert "line 5" in refusal(table + "q,4,100\n")
    assert read(table + "q,4,100\n", values={"10": "2", "100": "3"}).rows("judgments", "value") == [
        0,
        1,
        2,
        3,
    ]


def test_preferences_and_grades_in_one_table(read):
    reading = read(
        "query_id,left,right,doc_id,choice,probability,grade,annotator,annotator_kind,given_at,seconds,comment\n"
        "q,d1,d2,,left,0.75,,a,person,2024-03-01T10:00:00.250+01:00,1.5,close\n"
        "q,,,d1,,,2,b,model,2024-03-02,,\n"
        "q,,,d1,undo,,,b,model,1709424000,,\n"
    )
    assert reading.rows("judgments", "left", "right", "outcome", "value", "annotator_kind", "given_at") == [
        ("d1", "d2", "answer", 0.75, "person", datetime(2024, 3, 1, 9, 0, 0, 250000, UTC)),
        ("d1", None, "answer", 2, "model", datetime(2024, 3, 2, tzinfo=UTC)),
        ("d1", None, "undo", None, "model", datetime(2024, 3, 3, tzinfo=UTC)),
    ]


@pytest.mark.parametrize(
    ("answer", "judgment"), [("a,b,,left,1,", ("a", "b", 1)), (",,a,,,2", ("a", None, 2))]
)
def test_a_judgments_export_with_one_kind_of_answer(read, answer, judgment):
    header = "id,query_id,query,split,left,right,doc_id,choice,probability,grade,annotator,annotator_kind"
    reading = read(f"{header},instructions_version\n7,q,desk,train,{answer},ann,person,1\n")
    assert reading.rows("judgments", "left", "right", "value") == [judgment]


def test_mechanical_turk_results(read):
    reading = read(
        "HITId,WorkerId,SubmitTime,Input.query,Input.docA,Input.docB,Answer.note,Answer.pick\n"
        "1,W1,Thu Apr 15 02:55:02 PDT 2010,q,d1,d2,,b\n"
    )
    assert reading.rows("judgments", "annotator", "value", "given_at") == [
        ("W1", 0, datetime(2010, 4, 15, 9, 55, 2, tzinfo=UTC))
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "The file is empty"),
        ("query,doc_id\n", "no rows"),
        ("query,doc_id,x\nq,1,1\nq,2,2\n\nq,3,many\n", 'line 5, column "x": "many" is not a number'),
        ('query,doc_id,title,x\nq,1,"a\nb",1\nq,2,c,inf\n', 'line 4, column "x": "inf" is infinite'),
        ("query,doc_id,x\nq,1,1e39\n", "too large"),
        ("query,doc_id,title\nq,1,Oak\nq,2,Oak, solid\n", "line 3: This row has 4 cells"),
        ("query,doc_id,title\nq,1,Oak\nq,2", "line 3: This row has 2 cells"),
        ('query,doc_id,title\nq,1,"Oak\nq,2,Pine\n', "line 2: A double quote"),
        ("query,doc_id,title\nq,1,O\0ak\n", "line 2: There is a NUL byte"),
        ("query,doc_id,title\nq,1\nq,2,Oak,solid\n", "line 2: This row has 2 cells"),
        ("query,doc_id,title\nq,1,Oak,solid\nq,2\n", "line 2: This row has 4 cells"),
        ("query,doc_id,title\nq,0,Elm\nq,1,Oak,\nq,2\n", "line 4: This row has 2 cells"),
        ("query,doc_id,x,x\nq,1,1,2\n", 'Two columns are named "x"'),
        ("query,doc_id,grade\n,1,2\n", 'line 2, column "query": The query is empty'),
        ("query,doc_id,split\nq,1,dev\n", '"dev" is not a split'),
        ("query,left,right,choice\nq,1,1,tie\n", "same document"),
        ("query,left,right,choice\nq,b,a,a\n", "a side or a document"),
        ("query,left,right,probability\nq,1,2,60\n", "between 0 and 1"),
        ("query,left,right,choice,given_at\nq,1,2,tie,01/02/2024\n", "the day or the month first"),
        ('{"query": "q", "doc_id": "1"}\n{"query": "q", "doc_id": NaN}', "line 2: This is not valid JSON"),
        ('[\n{"query": "q", "doc_id": "1"},\n{"query": }]', "line 3: This is not valid JSON"),
        ('[{"query": "q", "doc_id": "1"}, 5]', "row 2: Each row must be an object"),
        ('{"query": "q", "doc_id": "1", "title": "\\u0000"}', 'column "title": The text holds a NUL'),
        ('{"query": "q", "doc_id": 123456789012345678901234}', "has lost digits"),
        (b"\x1f\x8b\x08\x00", "damaged"),
        (b"PAR1 and no more", "damaged"),
    ],
)
def test_a_refusal_names_the_place_and_the_cause(refusal, content, message):
    assert message in refusal(content)


@pytest.mark.parametrize(
    ("table", "queries"),
    [
        ("query_id,query,searches\n,desk,9\n,lamp,4", [(None, "desk"), (None, "lamp")]),
        ("query_id,text\n,desk\n,lamp", [(None, "desk"), (None, "lamp")]),
        ("id,query_id,query\n1,,desk\n2,,lamp", [("1", "desk"), ("2", "lamp")]),
    ],
)
def test_an_empty_column_of_query_ids_is_as_good_as_none(read, table, queries):
    reading = read(table)
    assert (reading.kind, reading.rows("queries", "query_id", "query")) == ("queries", queries)


def test_a_querys_tags_stay_its_own_where_its_id_is_empty(read):
    assert read("query_id,query,doc_id,tags\n,desk,1,a\n,desk,2,a\n,lamp,3,b").roles["tags"] == "tags"
