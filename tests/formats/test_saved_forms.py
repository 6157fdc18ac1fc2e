"""One table, saved in the ways that people save it."""

import csv
import gzip
import io
import json
import zipfile

import openpyxl
import polars as pl
import pytest
from defusedcsv import csv as guarded_csv

HEADER = ["query_id", "query", "doc_id", "title", "bm25", "grade"]
ROWS = [
    ["007", "oak desk", "001", 'Café desk, 5" legs', 1249.5, 3],
    ["007", "oak desk", "002", "Pine shelf\nfor €5", -0.25, 0],
    ["8", "=lamp|shade", "003", "Señor lamp", 12, 1],
]
OBJECTS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]


def delimited(rows=(HEADER, *ROWS), writer=csv.writer, **dialect):
    output = io.StringIO()
    writer(output, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return output.getvalue()


def workbook(rows, notes=False):
    book = openpyxl.Workbook()
    if notes:
        book.active.append(["Exported on Monday"])
    sheet = book.create_sheet("Data")
    for row in rows:
        sheet.append(row)
    for row in sheet.iter_rows():
        for cell in row:
            if cell.data_type == "f":
                cell.data_type = "s"
    book.save(output := io.BytesIO())
    return output.getvalue()


def parquet():
    pl.DataFrame(OBJECTS).write_parquet(output := io.BytesIO())
    return output.getvalue()


def zipped(**members):
    with zipfile.ZipFile(output := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return output.getvalue()


COMMAS = [[*row[:4], str(row[4]).replace(".", ","), row[5]] for row in ROWS]
FORMS = {
    "tabs": lambda: delimited(delimiter="\t"),
    "semicolons and decimal commas": lambda: delimited([HEADER, *COMMAS], delimiter=";"),
    "thousands": lambda: delimited().replace("1249.5", '"1,249.5"'),
    "byte-order mark": lambda: delimited().encode("utf-8-sig"),
    "UTF-16": lambda: delimited(delimiter="\t").encode("utf-16"),
    "Windows-1252": lambda: delimited().encode("cp1252"),
    "CRLF": lambda: delimited().replace("\n", "\r\n"),
    "CR": lambda: delimited().replace("\n", "\r"),
    "all quoted": lambda: delimited(quoting=csv.QUOTE_ALL),
    "blank rows": lambda: delimited([[], HEADER, ROWS[0], [], [""] * 6, *ROWS[1:], []]),
    "a title": lambda: delimited([["Query review, March"], ["Rank", "final"], [], HEADER, *ROWS]),
    "a sep line": lambda: "sep=;\n" + delimited([HEADER, *COMMAS], delimiter=";"),
    "other names": lambda: delimited([["QID", " Query ", "Doc ID", "title", "bm25", "Relevance"], *ROWS]),
    "joined end to end": lambda: delimited([HEADER, ROWS[0], HEADER, *ROWS[1:]]),
    "a row index": lambda: delimited([["", *HEADER], *([i, *row] for i, row in enumerate(ROWS))]),
    "guarded against formulas": lambda: delimited(writer=guarded_csv.writer),
    "in a chat's fence": lambda: f"```csv\n{delimited()}```",
    "JSON in a chat's fence": lambda: f"```json\n{json.dumps(OBJECTS)}\n```\n",
    "gzip": lambda: gzip.compress(delimited().encode()),
    "a Mac's zip": lambda: zipped(**{"a.csv": delimited(), "__MACOSX/._a.csv": "\0", "README.md": "Hello"}),
    "JSON Lines": lambda: "\n".join(map(json.dumps, OBJECTS)),
    "JSON": lambda: json.dumps(OBJECTS, indent=2),
    "wrapped JSON": lambda: json.dumps({"version": 1, "rows": OBJECTS}),
    "Parquet": parquet,
    "xlsx": lambda: workbook([HEADER, *ROWS]),
    "xlsx with a title and notes": lambda: workbook([[], ["Review"], [], HEADER, *ROWS], notes=True),
    "xlsx with a margin": lambda: workbook([[], *([None, *row] for row in [HEADER, *ROWS])]),
}


def test_the_clean_table(read):
    reading = read(delimited())
    assert reading.rows("judgments", "query_id", "left", "value") == [
        ("007", "001", 3),
        ("007", "002", 0),
        ("8", "003", 1),
    ]
    assert reading.contents() == [{"title": row[3]} for row in ROWS]
    assert reading.features() == [{"bm25": row[4]} for row in ROWS]


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_records(read, form):
    assert read(FORMS[form]()).records() == read(delimited()).records()


@pytest.mark.parametrize(
    "form", ["CRLF", "blank rows", "JSON Lines", "Parquet", "xlsx", "guarded against formulas"]
)
def test_block_boundaries_change_nothing(read, form, small_blocks):
    assert read(FORMS[form]()).records() == read(delimited()).records()


@pytest.mark.parametrize("save", [delimited, workbook])
@pytest.mark.parametrize(
    "rows",
    [
        [HEADER, *ROWS, ["Total", None, None, None, 1261.25, 4]],
        [HEADER, *ROWS, [], [None, "TOTALS:", None, None, 1261.25, None], []],
        [["query", "searches", "share"], ["oak desk", 900, "75%"], ["Grand Total", "1,200", "100%"]],
        [["doc_id", "title", "price"], ["a", "Desk", "€5"], ["b", "Lamp", "€2"], ["Sum", None, "€7"]],
    ],
)
def test_a_row_of_totals_is_not_taken_for_data(refusal, small_blocks, save, rows):
    assert "looks like totals. Delete it" in refusal(save(rows))


@pytest.mark.parametrize(
    "table",
    [
        "query\nshell\nTotal",
        "query,searches\nshell,9\ntotal,3",
        "query,searches\nTotal,3\nshell,9",
        "query,searches\nshell,9\nTotal Recall,3",
        "query,doc_id,grade\nshell,1,2\nTotal,2,0\nTotal,3,2",
        "query,doc_id,grade\nshell,a,2\nTotal,b,2",
    ],
)
def test_a_query_may_be_called_total(read, table):
    assert set(read(table).rows("queries", "query")) == {row.split(",")[0] for row in table.split("\n")[1:]}


def test_a_workbook_names_the_row_of_a_fault(refusal):
    assert 'row 5, column "grade"' in refusal(workbook([[], [], HEADER, ROWS[0], [*ROWS[1][:5], "good"]]))


@pytest.mark.parametrize(
    ("table", "point", "comma"), [("a;1;1.234", 1.234, 1234), ("a;1;1,234", 1234, 1.234)]
)
def test_a_number_with_two_readings_needs_the_decimal_mark(read, refusal, table, point, comma):
    table = f"query;doc_id;price\n{table}\n"
    assert 'line 2, column "price"' in refusal(table)
    assert read(table, decimal="point").features() == [{"price": pytest.approx(point)}]
    assert read(table, decimal="comma").features() == [{"price": pytest.approx(comma)}]


def test_another_column_can_settle_the_decimal_mark(read):
    assert read("query;doc_id;price;bm25\na;1;1.234;0,5\n").features() == [{"price": 1234, "bm25": 0.5}]


def test_what_a_spreadsheet_or_a_data_frame_leaves_in_a_csv(read):
    reading = read("qid,doc_id,x,grade,annotator,given_at\n1.0,1.0,#DIV/0!,1,a,45365.5\n2.0,1.1,2,1,a,\n")
    assert reading.rows("candidates", "query_id", "doc_id") == [("1", "1.0"), ("2", "1.1")]
    assert reading.features() == [{}, {"x": 2}]
    assert reading.rows("judgments", "given_at")[0].isoformat() == "2024-03-14T12:00:00+00:00"


@pytest.mark.parametrize(
    "time",
    [
        "14 March 2024 9:30 PM",
        "3/14/24 21:30",
        "14.03.2024 22:30 CET",
        "Thu Mar 14 14:30:00 PDT 2024",
        "1710451800",
    ],
)
def test_a_time_with_one_reading(read, time):
    (moment,) = read(f"query,doc_id,grade,given_at\nq,a,1,{time}\n").rows("judgments", "given_at")
    assert moment.isoformat() == "2024-03-14T21:30:00+00:00"


@pytest.mark.parametrize("time", ["March 2024", "21:30", "14 March 2024 21:30 IST", "7"])
def test_part_of_a_time_is_none(refusal, time):
    assert "is not a time" in refusal(f"query,doc_id,grade,given_at\nq,a,1,{time}\n")


def test_an_encoding_can_be_named(read):
    table = "query,doc_id,title\nстол,1,Дубовый стол\n".encode("cp1251")
    assert read(table, encoding="cp1251").contents() == [{"title": "Дубовый стол"}]


def test_a_late_accent_settles_the_encoding(read):
    table = "query,doc_id,title\n" + f"a,1,{'desk ' * 100}\n" * 600 + "a,2,Café\n"
    assert read(table.encode("cp1252")).contents()[-1] == {"title": "Café"}


def test_quotes_in_unquoted_tsv_are_text(read):
    reading = read('query\tdoc_id\ttitle\n"oak" desk\t1\t5" legs\nlamp\t2\t7" shade\n')
    assert reading.rows("candidates", "query") == ['"oak" desk', "lamp"]
    assert reading.contents() == [{"title": '5" legs'}, {"title": '7" shade'}]
