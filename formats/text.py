"""A file as text, in blocks of whole lines that know their line numbers."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import chardet
import polars as pl

from . import limits
from .problems import BadFile, Remedy
from .records import LINE

BLOCK_CHARACTERS = 2 * 2**20
_NAME_THE_ENCODING = [Remedy("Name its encoding, such as cp1251", {"encoding": "NAME"}, template=True)]
# What a chat assistant puts around a table or JSON.
_FENCE = re.compile(r"^```\w*$", re.MULTILINE)

# Undecodable bytes become NUL, so that one check finds both, with the line.
codecs.register_error("to_nul", lambda error: ("\0", error.end))


def detect_encoding(path: Path) -> str:
    """Judged by the first stretch of the file that is not plain ASCII, however late that comes."""
    with path.open("rb") as file:
        blocks = iter(lambda: file.read(2**17), b"")
        sample = next((block for block in blocks if not block.isascii() or b"\0" in block), b"")
        sample += file.read(2**16)
    found = chardet.detect(sample, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True)
    if found["encoding"] is None:
        raise BadFile(
            "This is neither text nor a kind of file that can be read.", remedies=_NAME_THE_ENCODING
        )
    return codecs.lookup(found["encoding"]).name


class Text:
    """Reads lines that all end in a line feed, and refuses NUL, undecodable bytes and endless lines."""

    def __init__(self, path: Path, encoding: str) -> None:
        self.encoding = encoding
        self._size = max(path.stat().st_size, 1)
        self._file = io.TextIOWrapper(path.open("rb"), encoding=encoding, errors="to_nul")
        self.lines_read = 0
        self._is_fenced = False
        self.rewind()
        self._is_fenced = bool(_FENCE.match(self._read(20, line=True)))
        self.rewind()

    def rewind(self) -> None:
        self._file.seek(0)
        if self._read(1) != "\ufeff":
            self._file.seek(0)
        self.lines_read = 0

    def read(self, size: int) -> str:
        """Up to `size` characters, wherever that ends."""
        text = self._read(size)
        self._count(text)
        return text

    def line(self, size: int = 0) -> str:
        """The next line, or its first `size` characters."""
        text = self._read(size or limits.RECORD_CHARACTERS + 1, line=True)
        if len(text) > limits.RECORD_CHARACTERS:
            raise too_long(self.lines_read + 1)
        self._count(text)
        return text

    def blocks(self) -> Iterator[tuple[int, str]]:
        """Blocks of whole lines, each with the number of its first line."""
        while True:
            first = self.lines_read + 1
            block = self.read(BLOCK_CHARACTERS)
            if not block:
                return
            if not block.endswith("\n"):
                block += self.line()
            if not block.endswith("\n"):
                block += "\n"
                self.lines_read += 1
            yield first, block

    def frames(self) -> Iterator[pl.DataFrame]:
        """The lines that are not blank, trimmed, as `text` beside their numbers."""
        for first, block in self.blocks():
            lines = pl.Series("text", block[:-1].split("\n")).str.strip_chars().to_frame()
            yield lines.with_columns(pl.int_range(first, first + len(lines)).alias(LINE)).filter(
                pl.col("text") != ""
            )

    def fraction_read(self) -> float:
        return 1.0 if self._file.closed else self._file.buffer.tell() / self._size

    def close(self) -> None:
        self._file.close()

    def _read(self, size: int, *, line: bool = False) -> str:
        try:
            text = self._file.readline(size) if line else self._file.read(size)
        except UnicodeError as error:
            raise BadFile(
                f"This is not {self.encoding} text ({error}).", remedies=_NAME_THE_ENCODING
            ) from None
        return _FENCE.sub(" ", text) if self._is_fenced else text

    def _count(self, text: str) -> None:
        if (position := text.find("\0")) >= 0:
            raise BadFile(
                f"There is a NUL byte here, or bytes that are not {self.encoding} text.",
                remedies=_NAME_THE_ENCODING,
                line=self.lines_read + 1 + text.count("\n", 0, position),
            )
        self.lines_read += text.count("\n")


@contextmanager
def open_text(path: Path, encoding: str = "") -> Iterator[Text]:
    text = Text(path, encoding or detect_encoding(path))
    try:
        yield text
    finally:
        text.close()


def too_long(line: int, limit: int = limits.RECORD_CHARACTERS) -> BadFile:
    return BadFile(f"A record is longer than the limit of {limit:,} characters.", line=line)
