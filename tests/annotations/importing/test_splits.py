from annotations.importing.splits import split_by_hash, twin_key
from annotations.models import Query


def splits():
    return dict(Query.objects.values_list("query_id", "split"))


def test_a_fifth_is_held_out_unless_the_project_says_otherwise(ingest, project):
    ingest("query_id,query\n" + "".join(f"{n},query {n}\n" for n in range(1000)))
    assert 160 < list(splits().values()).count("test") < 240
    project.test_share = 0
    project.save()
    assert (
        ingest("query_id,query\n" + "".join(f"b{n},b {n}\n" for n in range(50))).summary["counts"][
            "held_out_queries"
        ]
        == 0
    )


def test_twins_share_a_group_or_their_text_and_context():
    assert twin_key("1", "Oak  desk?", "", "") == twin_key("2", "oak desk", "", "")
    assert twin_key("1", "desk", "", "g") == twin_key("2", "lamp", "", "g")
    assert twin_key("1", "desk", "office", "") != twin_key("2", "desk", "school", "")
    assert twin_key("1", "c++", "", "") != twin_key("2", "c", "", "")
    assert twin_key("1", "", "", "") != twin_key("2", "", "", "")


def test_a_query_follows_its_twin_even_in_a_later_file(ingest):
    assert split_by_hash(twin_key("", "desk", "", ""), 0.2) == "train"
    ingest("query_id,doc_id\n1,a\n", "query_id,query,split\n1,Desk,\n2,desk,test\n")
    ingest("query_id,query\n3,DESK\n")
    assert splits() == {"1": "test", "2": "test", "3": "test"}


def test_late_text_moves_no_query_and_shows_the_leak(ingest, view):
    ingest("query_id,doc_id,split\n1,a,train\n2,a,test\n")
    ingest("query_id,query\n1,desk\n2,Desk\n")
    assert splits() == {"1": "train", "2": "test"}
    assert view().index.leaked.tolist() == [False, True]
