"""Each limit, at its real value wherever that is quick."""

import gzip
import io
import json
import zipfile

import openpyxl
import pytest

from formats import limits
from formats.problems import BadFile
from formats.unpacking import Source, unpack


def test_file_size(tmp_path):
    with (tmp_path / "big").open("wb") as file:
        file.truncate(limits.FILE_BYTES + 1)
    with pytest.raises(BadFile, match="larger than the limit"):
        unpack([Source("big", tmp_path / "big")], tmp_path)


def zipped(members):
    with zipfile.ZipFile(output := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return output.getvalue()


def test_unpacked_size(refusal, monkeypatch):
    assert "unpacks to more" in refusal(gzip.compress(bytes(2**20)) * 200)
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 1000)
    assert "unpacks to more" in refusal(zipped({"a": "x" * 600, "b": "x" * 600}))


def test_archives_do_not_nest(refusal):
    assert "inside an archive" in refusal(zipped({"a.zip": zipped({"a": "x"})}))


def test_files_in_an_import(refusal):
    assert "at most 100 files" in refusal(zipped({str(n): "x" for n in range(limits.FILES + 1)}))


def test_workbook_size(refusal, monkeypatch):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "query", "far"
    book.save(output := io.BytesIO())
    assert "spans more than the limit" in refusal(output.getvalue())
    monkeypatch.setattr(limits, "WORKBOOK_UNPACKED_BYTES", 1000)
    assert "unpacks to more" in refusal(output.getvalue())


@pytest.mark.parametrize("form", ["{}", "[{}]"])
@pytest.mark.parametrize(("opening", "closing"), [("[", "]"), ('{"a":', "}")])
def test_nesting(refusal, form, opening, closing):
    row = '{"query": "q", "doc_id": "1", "x": ' + opening * 40 + "1" + closing * 40 + "}"
    assert "nested more deeply" in refusal(form.format(row))


def test_endless_nesting(refusal):
    assert "nested more deeply" in refusal("[" * 1_000_000)


@pytest.mark.parametrize("start", ["query,doc_id\nq,", 'query,doc_id\nq,"', '[{"query": "', "1 qid:1 # "])
def test_record_length(refusal, start):
    assert "longer than the limit" in refusal(start + "x" * 2 * limits.RECORD_CHARACTERS)


@pytest.mark.parametrize(
    ("column", "limit"),
    [
        ("title", limits.FIELD_CHARACTERS),
        ("doc_id", limits.ID_CHARACTERS),
        ("query", limits.QUERY_CHARACTERS),
    ],
)
def test_text_length(read, refusal, column, limit):
    row = {"query": "q", "doc_id": "1", "title": "Oak"}
    assert read(json.dumps({**row, column: "x" * limit})).tables[0]["rows"] == 1
    assert f"limit of {limit:,}" in refusal(json.dumps({**row, column: "x" * (limit + 1)}))


def test_name_length(refusal):
    assert "1 to 100 characters" in refusal(f"query,doc_id,{'x' * 101}\nq,1,2\n")


def test_features_fields_and_columns(refusal):
    pairs = " ".join(f"{n}:1" for n in range(limits.FEATURES + 1))
    assert "more features than the limit" in refusal(f"1 qid:1 {pairs}")
    fields = {f"text {n}": "x" for n in range(limits.FIELDS + 1)}
    assert "more fields than the limit" in refusal(json.dumps({"doc_id": "1", **fields}))
    header = ",".join(f"c{n}" for n in range(limits.COLUMNS))
    assert "more columns than the limit" in refusal(f"query,doc_id,{header}\n")
