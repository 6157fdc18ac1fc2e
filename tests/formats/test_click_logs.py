import json

import pytest

from formats.problems import BadFile

HEADER = "search_id,query,doc_id,position,clicked"
LOG = f"{HEADER}\ns1,desk,007,1,0\ns1,desk,b,2,1\n"
ROWS = [("s1", None, "desk", "007", 1, None, 0), ("s1", None, "desk", "b", 2, None, 1)]


def lines(*records):
    return "\n".join(map(json.dumps, records))


def event(action, doc_id, ordinal=None, **more):
    attributes = {"object": {"object_id": doc_id}, "position": {"ordinal": ordinal}, "ip": "192.0.2.7"}
    return {"action_name": action, "query_id": "s1", "event_attributes": attributes, **more}


@pytest.mark.parametrize(
    "content",
    [
        LOG,
        "Clicks in May\n\nSearch ID;Query;Doc ID;Rank;Is Clicked;IP\n"
        "s1;desk;007;1,0;no;x\n;;;;;\ns1;desk;b;2;TRUE;x",
        f"{HEADER}\ns1,desk,007,1.0,\n{HEADER}\ns1,desk,b,2,3\n",
        lines(
            {"search_id": "s1", "query": "desk", "doc_id": "007", "position": 1, "clicked": False},
            {"search_id": "s1", "query": "desk", "doc_id": "b", "position": 2, "clicked": True},
        ),
    ],
)
def test_a_log_is_read_however_it_was_saved(read, content):
    reading = read(content)
    assert (reading.kind, reading.rows("clicks")) == ("clicks", ROWS)
    assert not reading.rows("candidates") and not reading.rows("judgments")


def test_a_log_may_have_its_own_names_or_a_list_for_each_search(read):
    own = {"visit": "search_id", "slot": "position", "hit": "clicked"}
    assert read(LOG.replace(HEADER, "visit,query,doc_id,slot,hit"), columns=own).rows("clicks") == ROWS
    results = [{"doc_id": "007", "position": 1, "clicked": 0}, {"doc_id": "b", "position": 2, "clicked": 1}]
    nested = lines({"search_id": "s1", "query": "desk", "shown": results})
    assert read(nested, unfold=["shown"]).rows("clicks") == ROWS


def test_numbers_may_be_written_as_a_data_frame_does(read):
    assert read(f"{HEADER}\n12.0,q,a,1E+00,1.0").rows("clicks", "search_id", "position") == [("12", 1)]


def test_the_strongest_action_is_taken(read):
    content = f"{HEADER},add_to_cart,purchased\ns,q,a,1,1,0,0\ns,q,b,2,1,1,0\ns,q,c,3,0,0,1\ns,q,d,4,0,0,0"
    assert read(content).rows("clicks", "action") == [1, 2, 3, 0]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (LOG.replace("007,1", "007,0"), 'line 2, column "position": "0" is no position'),
        (LOG.replace("007,1", "007,1.5"), '"1.5" is no position'),
        (LOG.replace("2,1", "2,0.4"), 'line 3, column "clicked": "0.4" is neither yes nor no'),
        (LOG.replace("s1,desk,b", ",desk,b"), "The search id is empty"),
        (LOG.replace("search_id", "session_id"), "no column is known to be its search_id"),
        (LOG.replace("position", "slot"), "no column is known to be its position"),
        (f"{HEADER},grade\ns,q,a,1,1,2", '"grade" would be lost'),
        (HEADER + "".join(f"\ns{n},q,a,1,1" for n in range(30)), "Every row of this log is a click"),
    ],
)
def test_a_log_that_would_mislead_is_refused(refusal, content, cause):
    assert cause in refusal(content)


def test_clicks_are_never_grades_and_the_remedy_reads_them_as_a_log(read, refusal):
    with pytest.raises(BadFile, match="Clicks cannot be grades") as caught:
        read(LOG, columns={"clicked": "grade"})
    assert read(LOG, **caught.value.remedies[0].mapping).rows("clicks") == ROWS
    assert "Clicks cannot be grades" in refusal("query,doc_id,CTR\nq,a,0.2", columns={"CTR": "grade"})


def test_a_documents_popularity_stays_a_feature(read):
    assert read("query,doc_id,rank,clicks\nq,a,1,40\nq,b,2,7").roles["clicks"] == "feature"


QUERY = {"query_id": "s1", "user_query": "desk", "client_id": "c9", "query_response_hit_ids": ["007", 8]}
RECORDS = [QUERY, event("impression", "007", 0), event("add_to_cart", 8), event("product_hover", "007", 1)]


@pytest.mark.parametrize(
    "content",
    [
        lines(*RECORDS),
        lines(*(line for record in RECORDS for line in ({"index": {"_index": "ubi"}}, record))),
        lines(*({"_id": "x", "_source": record} for record in RECORDS)),
        json.dumps(RECORDS, indent=1),
        json.dumps({"hits": {"hits": [{"_id": "x", "_source": record} for record in RECORDS]}}),
    ],
)
def test_ubi_is_read_in_each_of_its_wrappings(read, content):
    reading = read(content)
    assert reading.rows("clicks", "query", "doc_id", "position", "ordinal", "action") == [
        ("desk", "007", 1, None, 0),
        ("desk", "8", 2, None, 0),
        (None, "007", None, 0, 0),
        (None, "8", None, None, 2),
    ]
    assert reading.tables[0]["format"] == "ubi"
    assert "no impression, click, add_to_cart or purchase: 1" in reading.tables[0]["notes"][0]


def test_a_broken_line_is_named_and_not_quoted(refusal):
    message = refusal(lines(*RECORDS[:2])[:-2])
    assert "line 2" in message and "192.0" not in message
