"""Which format each file is in, told by its content, and the tables that it holds."""

import re
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import PurePosixPath

import numpy as np

from . import delimited, headers, json_rows, label_studio, letor, parquet, quepid, trec, workbook
from .mapping import Mapping
from .problems import BadFile, counted_in, located
from .records import Table
from .text import Text, open_text
from .unpacking import Source, is_workbook

_NUMBER = r"[-+]?\d[\d.]*(?:[eE][-+]?\d+)?"
_LINES = {
    "letor": re.compile(rf"(?:\S+\s+qid:\S|{_NUMBER}\s+\d+:{_NUMBER}(?:\s+\d+:{_NUMBER})*\s*(?:#|$))"),
    "run": re.compile(rf"[^\s,;]+\s+(?:[Qq]0|0)\s+\S+\s+\d+\s+{_NUMBER}\s+\S+$"),
    "qrels": re.compile(rf"[^\s,;]+\s+(?:[Qq]0|\d[\d.]*)\s+\S+\s+{_NUMBER}$"),
}
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"


def with_group_sizes(sources: Sequence[Source]) -> dict[Source, Source | None]:
    """Each data file, and LightGBM's `.query` file if one goes with it."""
    sizes = {_bare(source).removesuffix(".query"): source for source in sources if _is_group_file(source)}
    for name in sizes.keys() - {_bare(source) for source in sources}:
        with located(sizes[name].name):
            raise BadFile(
                f"This lists the group sizes of {PurePosixPath(name).name}. Import the two together."
            )
    return {source: sizes.get(_bare(source)) for source in sources if not _is_group_file(source)}


def open_tables(
    source: Source, group_sizes: Source | None, mapping: Mapping, files: ExitStack
) -> list[Table]:
    """The tables in an unpacked file. They can be read until `files` is closed."""
    with located(source.name):
        return _open(source, mapping, _group_sizes(group_sizes) if group_sizes else None, files)


def _bare(source: Source) -> str:
    return source.name.removesuffix(".gz")


def _is_group_file(source: Source) -> bool:
    return _bare(source).endswith(".query")


def _group_sizes(source: Source) -> np.ndarray:
    with located(source.name), open_text(source.path) as text:
        return letor.read_group_sizes(text)


def _open(source: Source, mapping: Mapping, group_sizes: np.ndarray | None, files: ExitStack) -> list[Table]:
    name, start = source.name, source.start(4)
    if start == _OLD_EXCEL:
        raise BadFile("This is an old or locked Excel file. Save it as xlsx or CSV.")
    if mapping.format == "parquet" or (start == b"PAR1" and not mapping.format):
        return [parquet.read(source)]
    if mapping.format == "xlsx" or is_workbook(source):
        return workbook.read(source, mapping)
    text = files.enter_context(open_text(source.path, mapping.encoding))
    format = mapping.format or ("letor" if group_sizes is not None else _text_format(text, mapping))
    text.rewind()
    readers = {
        "csv": lambda: [delimited.read(name, text, mapping)],
        "json": lambda: [json_rows.read_array(name, text)],
        "jsonl": lambda: [json_rows.read_lines(name, text)],
        "letor": lambda: [letor.read(name, text, group_sizes)],
        "qrels": lambda: [trec.read_qrels(name, text)],
        "run": lambda: [trec.read_run(name, text)],
        "quepid": lambda: quepid.read(name, text, files.enter_context(open_text(source.path, text.encoding))),
        "label-studio": lambda: [label_studio.read(name, text)],
    }
    tables = readers[format]()
    if text.encoding != "utf-8":
        tables[0].notes.append(f"The text was read as {text.encoding}.")
    return tables


def _text_format(text: Text, mapping: Mapping) -> str:
    lines = (line.strip() for line in iter(lambda: text.line(2**20), ""))
    first = next((line for line in lines if line and not line.startswith(("#", "//", "```"))), None)
    if first is None:
        raise BadFile("The file is empty.")
    if re.match(r'\{\s*(?:["}\']|$)|\[\s*(?:[\[\]{]|$)', first):
        return _json_format(text, first)
    found = next((format for format, pattern in _LINES.items() if pattern.match(first)), "csv")
    return "csv" if found != "letor" and headers.recognised(first.split()[:6], mapping) >= 2 else found


def _json_format(text: Text, first: str) -> str:
    wrapped = any(re.search(rf'"{name}"\s*:\s*\[\s*(?:\{{|\]|$)', first) for name in json_rows.WRAPPERS)
    if first.startswith("{") and len(first) > 1 and not wrapped and not first.endswith(("[", "{", ",")):
        return "jsonl"
    if wrapped and first.endswith("}") and text.line(100).lstrip().startswith("{"):
        return "jsonl"
    text.rewind()
    with counted_in("row"):
        row = next(json_rows.array_rows(text), (0, 0, None))[2]
    keys = set(row) if isinstance(row, dict) else set()
    if {"data", "annotations"} <= keys:
        return "label-studio"
    return (
        "quepid" if {"query_text", "doc_id"} <= keys and keys & {"judgements", "document_fields"} else "json"
    )
