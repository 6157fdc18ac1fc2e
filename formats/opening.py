"""Which format each file is in, told by its content, and the tables that it holds."""

import re
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from itertools import islice
from pathlib import PurePosixPath

import numpy as np
import orjson

from . import delimited, json_rows, known, parquet, workbook
from .known import letor
from .known.signatures import TextFile
from .mapping import Mapping
from .problems import BadFile, located
from .records import Table
from .text import Text, open_text
from .unpacking import Source, is_workbook

_JSON = re.compile(r'\{\s*(?:["}\']|$)|\[\s*(?:[\[\]{]|$)')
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
    start, said = source.start(4), mapping.of(source.name)
    if start == _OLD_EXCEL:
        raise BadFile("This is an old or locked Excel file. Save it as xlsx or CSV.")
    if said.format == "parquet" or (start == b"PAR1" and not said.format):
        return [parquet.read(source)]
    if said.format == "xlsx" or is_workbook(source):
        return workbook.read(source, mapping)
    text = files.enter_context(open_text(source.path, said.encoding))
    lines = _first_lines(text)
    paths = json_rows.first_paths(text) if _JSON.match(lines[0]) else set()
    text.rewind()

    def again() -> Text:
        return files.enter_context(open_text(source.path, text.encoding))

    tables = _read_text(TextFile(source.name, text, said, lines, paths, group_sizes, again))
    if not text.encoding.startswith("utf-8"):
        tables[0].notes.append(f"The text was read as {text.encoding}.")
    return tables


def _first_lines(text: Text) -> list[str]:
    pieces = (piece.strip() for piece in iter(lambda: text.line(2**20), ""))
    lines = list(islice((line for line in pieces if line and not line.startswith(("#", "//", "```"))), 10))
    text.rewind()
    if not lines:
        raise BadFile("The file is empty.")
    return lines


def _read_text(file: TextFile) -> list[Table]:
    format, mapping = file.mapping.format, file.mapping
    if mapping.separator and not format:
        format = "csv"
    if module := known.TEXT_FORMATS.get(format or known.text_format(file)):
        return module.read(file)
    if format == "csv" or not (format or file.paths):
        return [delimited.read(file.name, file.text, mapping)]
    path = json_rows.path_of_rows(file.paths, mapping)
    if format == "jsonl" or (
        not format and _is_an_object(file.lines[0]) and (len(file.lines) > 1 or not path)
    ):
        return [json_rows.read_lines(file.name, file.text)]
    return [json_rows.read_document(file.name, file.text, path, mapping)]


def _is_an_object(line: str) -> bool:
    with suppress(orjson.JSONDecodeError):
        return isinstance(orjson.loads(line), dict)
    return False
