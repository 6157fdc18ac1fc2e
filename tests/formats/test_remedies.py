"""What is unclear stops an import, and its remedy leads to the right result."""

import json

import pytest

from formats.mapping import merged
from formats.problems import BadFile


def lines(*rows):
    return "\n".join(map(json.dumps, rows))


def graded(header, cell):
    """Forty graded candidates, with one more column."""
    rows = (f"q{n // 4},d{n},{n * 7 % 10}.5,{n % 4},{cell(n % 4, n)}" for n in range(40))
    return "\n".join([f"query,doc_id,bm25,grade,{header}", *rows])


def values(reading):
    return reading.rows("judgments", "left", "value")


def features(reading):
    return sorted(reading.features()[0])


def documents(reading):
    return reading.rows("candidates", "doc_id")


CRITERIA = "query,left,right,{}criterion,choice\n" + "".join(
    f"q,a,{right},{{}}{criterion},{choice}\n"
    for right in "bc"
    for criterion, choice in (("style", "left"), ("facts", "right"))
)
NESTED = lines({"query": "q", "hits": [{"doc_id": "a", "grade": 2}, {"doc_id": "b", "grade": 0}]})
JUDGES = "query,doc_id,ann,bo\nq,a,3,3\nq,b,1,1\nq,c,2,\nq,d,2,2\nq,e,0,1\n"
WIDE_VOTES = "query,left,right,rater_1,rater_2\nq,x,y,left,tie\n"

# The file, some words of its refusal, the start of the remedy's label, and what must then be read.
CASES = {
    "two grades": (
        "query,doc_id,grade,label\nq,a,2,1\n",
        "could each be the grade",
        'Take "label"',
        values,
        [("a", 1)],
    ),
    "two ids": (
        "query,product_id,item_id\nq,a,b\n",
        "each be the document id",
        'Take "item_id"',
        documents,
        ["b"],
    ),
    "a row's id": (
        "id,query,title,page_id\n1,q,Oak,a\n2,q,Elm,b\n",
        "only of the row",
        'Take "page_id"',
        documents,
        ["a", "b"],
    ),
    "one name twice": (
        "query,doc_id,x,x\nq,a,1,2\n",
        "Two columns",
        "Ignore",
        lambda r: r.features(),
        [{"x": 1}],
    ),
    "an unused label": (
        "query,doc_id,human_label\nq,a,2\n",
        "like a label",
        'Take "human_label"',
        values,
        [("a", 2)],
    ),
    "a copy of the grade": (
        graded("gain7", lambda grade, n: 2**grade - 1),
        "too close",
        "Ignore",
        features,
        ["bm25"],
    ),
    "a blurred grade": (
        graded("x", lambda grade, n: grade + n / 500),
        "too close",
        "No label",
        features,
        ["bm25", "x"],
    ),
    "a second rating": (
        graded("rating", lambda grade, n: n % 3),
        "like grades",
        "Ignore",
        features,
        ["bm25"],
    ),
    "a score on a scale": (
        "query,doc_id,score\nq,a,2\nq,b,0\nq,c,1\n",
        "like grades",
        "Take",
        values,
        [("a", 2), ("b", 0), ("c", 1)],
    ),
    "judges by name": (
        JUDGES,
        "like grades",
        "Each is one",
        lambda r: r.rows("judgments", "annotator"),
        ["ann"] * 5 + ["bo"] * 4,
    ),
    "raters' votes": (
        WIDE_VOTES,
        "the answer",
        "Each is one",
        lambda r: r.rows("judgments", "annotator", "value"),
        [("rater_1", 1), ("rater_2", 0.5)],
    ),
    "an unnamed answer": (
        "query,left,right,pick\nq,x,y,b\n",
        "the answer",
        'Take "pick"',
        values,
        [("x", 0)],
    ),
    "no answer": ("query,left,right\nq,x,y\n", "the answer", "The right document", values, [("x", 0)]),
    "unknown sides": (
        "query,good,bad\nq,An oak,A mat\nr,An elm,A rug\n",
        "Only the queries",
        '"good" always',
        lambda r: r.contents()[0],
        {"text": "An oak"},
    ),
    "nested records": (NESTED, "nested records", "Make a row", values, [("a", 2), ("b", 0)]),
    "a wrapper with a query": (
        NESTED.replace("hits", "results"),
        "nested records",
        "Make a row",
        values,
        [("a", 2), ("b", 0)],
    ),
    "lists of negatives": (
        lines({"query": "q", "pos": ["An oak"], "neg": ["A mat", "A rug"]}),
        "lists of several",
        "Make a row",
        lambda r: r.rows("judgments", "value"),
        [1, 1],
    ),
    "an answer key": (
        "question,answer_a,answer_b,answer\nq,Oak,Elm,B\n",
        "answer to the query",
        "It says",
        lambda r: r.rows("judgments", "value"),
        [0],
    ),
    "verdicts in words": (
        "query,doc_id,fit\nq,a,Relevant\nq,b,Not relevant\n",
        "like a label",
        "Ignore",
        lambda r: r.contents(),
        [None, None],
    ),
    "ties beside winners": (
        "query,winner,loser,tie\nq,a,b,0\n",
        "like a label",
        "Ignore",
        values,
        [("a", 1)],
    ),
    "qrels or a ranking": ("1 1 12 1\n1 2 12 0\n", "may be data", "It is TREC", values, [("12", 1)]),
    "two lists": (
        json.dumps({"rows": [{"query": "q"}], "hits": [{"query": "q", "doc_id": "a"}]}),
        "more than one list",
        'Read "hits"',
        documents,
        ["a"],
    ),
    "criteria": (
        CRITERIA.format("worker,", *["w,"] * 4),
        "told apart only",
        'Keep only "facts"',
        values,
        [("a", 0)] * 2,
    ),
    "nameless criteria": (
        CRITERIA.format(*[""] * 5),
        "told apart only",
        "They all answer",
        lambda r: len(values(r)),
        4,
    ),
    "graded criteria": (
        "query,doc_id,title,judge,aspect,grade\nq,a,Oak,w,fit,3\nq,a,Oak,w,price,1\n",
        "told apart only",
        'Keep only "fit"',
        values,
        [("a", 3)],
    ),
    "rows above the header": (
        "q,a,2\nquery,doc_id,grade\nq,b,1\n",
        "rows above it",
        "Row 2",
        values,
        [("b", 1)],
    ),
    "no header": (
        "oak desk,a,2\noak desk,b,0\n",
        "may be data",
        "There is no header, and",
        values,
        [("a", 2), ("b", 0)],
    ),
    "a spaced ranking": (
        "1 70 1 0.9\n1 81 2 0.4\n",
        "may be data",
        "There is no header, and",
        documents,
        ["70", "81"],
    ),
    "minus one": (
        "query,doc_id,grade\nq,a,1\nq,b,-1\n",
        "or not judged",
        "-1 means not",
        values,
        [("a", 1), ("b", 0)],
    ),
    "gains": (
        "query,doc_id,grade\nq,a,0\nq,b,1\nq,c,10\n",
        "like gains",
        "They stand",
        values,
        [("a", 0), ("b", 1), ("c", 2)],
    ),
    "a split": (
        "query,doc_id,split\nq,a,dev\n",
        "not a split",
        'Take "dev" for test',
        lambda r: r.rows("queries", "split"),
        ["test"],
    ),
    "thousands": (
        "query;doc_id;x\nq;a;1.234\n",
        "or thousands",
        "The decimal mark is a comma",
        lambda r: r.features(),
        [{"x": 1234}],
    ),
    "a date": (
        "query,doc_id,grade,given_at\nq,a,1,01/02/2024\n",
        "or the month first",
        "The day",
        lambda r: r.rows("judgments", "given_at")[0].month,
        2,
    ),
}


def refused(read, content, mapping):
    with pytest.raises(BadFile) as caught:
        read(content, **mapping)
    return caught.value


@pytest.mark.parametrize("name", CASES)
def test_a_remedy_leads_to_the_right_result(read, name):
    content, words, label, look, right = CASES[name]
    problem = refused(read, content, {})
    assert words in str(problem)
    remedy = next(remedy for remedy in problem.remedies if remedy.label.startswith(label))
    assert look(read(content, **remedy.mapping)) == right


@pytest.mark.parametrize("name", CASES)
def test_no_remedy_leads_back_to_its_refusal(read, name):
    content = CASES[name][0]
    problem = refused(read, content, {})
    for remedy in problem.remedies:
        try:
            remedy.template or read(content, **remedy.mapping)
        except BadFile as again:
            assert str(again) != str(problem)


def test_two_lists_of_records_can_be_two_sides(read):
    sides = {
        "positive_passages": [{"docid": "a", "text": "Oak"}],
        "negative_passages": [{"docid": "b", "text": "Mat"}],
    }
    reading = read(lines({"query": "q", **sides}), unfold=list(sides))
    assert reading.rows("judgments", "left", "right", "value") == [("a", "b", 1)]
    assert reading.contents() == [{"text": "Oak"}, {"text": "Mat"}]


def test_among_other_files_a_remedy_is_for_its_own(read):
    files = {"titles.tsv": "1\tAn oak desk\n2\tA rug\n", "grades.csv": "query,doc_id,grade\nq,1,2\n"}
    remedy = refused(read, files, {}).offered(among_others=True)[0]
    reading = read(files, **merged({}, remedy["mapping"]))
    assert reading.contents("documents") == [{"text": "An oak desk"}, {"text": "A rug"}]
    assert values(reading) == [("1", 2)]


@pytest.mark.parametrize(
    ("mapping", "words"),
    [
        ({"keep": {"criterium": "facts"}}, 'names a column "criterium"'),
        ({"keep": {"criterion": "fact"}}, 'There are "facts" and "style"'),
        ({"files": {"other.csv": {"winner": "left"}}}, 'names a file "other.csv"'),
        ({"header_row": 9}, "no row 9"),
    ],
)
def test_a_slip_in_a_mapping_is_refused(refusal, mapping, words):
    assert words in refusal(CRITERIA.format(*[""] * 5), **mapping)


@pytest.mark.parametrize(
    "content",
    [
        graded("x", lambda grade, n: grade + n * 7 % 11 / 4),
        "query,doc_id,title,rating\nq,a,Oak,3\nq,b,Elm,0\n",
        "query,doc_id,title_hits,body_hits\nq,a,0,0\nq,b,0,0\nq,c,1,2\nq,d,2,3\nq,e,0,1\n",
        "query,doc_id,product_id,question,answer\nq,a,7,Why?,Because\n",
        "id,query,left,right,worker,choice,page\n1,q,x,y,w,left,5\n2,q,x,y,w,right,6\n",
        "query_id,query,language,category\n1,desk,en,home\n2,rug,en,home\n3,mat,en,home\n",
    ],
)
def test_a_clear_table_is_not_asked_about(read, content):
    assert read(content).batches
