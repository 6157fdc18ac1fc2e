"""Gzip and zip, unpacked to a scratch folder within the limits."""

import gzip
import lzma
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

from . import limits
from .problems import BadFile, located

GZIP, ZIP = b"\x1f\x8b", b"PK\x03\x04"
DAMAGED = (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, lzma.LZMAError, EOFError, UnicodeDecodeError)
# What zipfile raises for a password, an unknown method and a directory that points outside the file.
UNREADABLE = (RuntimeError, NotImplementedError, ValueError)
# Data sets come with these beside the data.
NOT_DATA = ("readme", "license", "licence", ".", "thumbs.db")


@dataclass(frozen=True)
class Source:
    """A file to read, and the name by which the user knows it."""

    name: str
    path: Path

    def start(self, size: int) -> bytes:
        with self.path.open("rb") as file:
            return file.read(size)


def unpack(sources: Iterable[Source], scratch: Path) -> list[Source]:
    """The plain files in `sources`. A zip may hold gzipped files, but no other zips."""
    unpacked: list[Source] = []
    for source in sources:
        with located(source.name):
            size = source.path.stat().st_size
            if size > limits.FILE_BYTES:
                raise BadFile(f"The file is larger than the limit of {megabytes(limits.FILE_BYTES)}.")
            unpacker = _Unpacker(size, scratch)
            try:
                unpacked += [unpacker.gunzip(member) for member in unpacker.unzip(source)]
            except DAMAGED + UNREADABLE as error:
                raise BadFile(f"The archive is damaged, cut short or locked ({error}).") from None
    _check_count(len(unpacked))
    return unpacked


def is_workbook(source: Source) -> bool:
    if source.start(4) != ZIP:
        return False
    with zipfile.ZipFile(source.path) as archive:
        return "xl/workbook.xml" in archive.namelist()


def megabytes(size: int) -> str:
    return f"{size // 2**20:,} MB"


def _check_count(files: int) -> None:
    if files > limits.FILES:
        raise BadFile(f"An import takes at most {limits.FILES} files, and this has {files:,}.")


class _Unpacker:
    def __init__(self, packed_size: int, scratch: Path) -> None:
        self.scratch = scratch
        self.room = _room_for(packed_size)

    def unzip(self, source: Source) -> list[Source]:
        if source.start(4) != ZIP or is_workbook(source):
            return [source]
        with zipfile.ZipFile(source.path) as archive:
            members = [member for member in archive.infolist() if _is_data(member)]
            if not members:
                raise BadFile("The archive holds no data files.")
            _check_count(len(members))
            self._check_room(sum(member.file_size for member in members))
            return [self._copy(f"{source.name}/{each.filename}", archive.open(each)) for each in members]

    def gunzip(self, source: Source) -> Source:
        if source.start(2) == GZIP:
            with source.path.open("rb") as file:
                source = self._copy(source.name, gzip.open(file), file.tell)  # noqa: SIM115
        if source.start(4).startswith((GZIP, ZIP)) and not is_workbook(source):
            raise BadFile("An archive inside an archive is not read. Unpack it first.")
        return source

    def _copy(
        self, name: str, packed: IO[bytes] | gzip.GzipFile, read_so_far: Callable[[], int] | None = None
    ) -> Source:
        with packed, tempfile.NamedTemporaryFile(dir=self.scratch, delete=False) as plain:
            while block := packed.read(2**20):
                self._check_room(len(block))
                self.room -= len(block)
                plain.write(block)
                # Gzip does not say its size beforehand, and a bomb should not get to fill the disk.
                if read_so_far and plain.tell() > _room_for(read_so_far()):
                    raise _too_large()
        return Source(name, Path(plain.name))

    def _check_room(self, size: int) -> None:
        if size > self.room:
            raise _too_large()


def _room_for(packed_size: int) -> int:
    return min(limits.UNPACKED_BYTES, max(limits.FREELY_UNPACKED_BYTES, packed_size * limits.PACKING_RATIO))


def _too_large() -> BadFile:
    return BadFile(
        f"The file unpacks to more than the limit: {megabytes(limits.UNPACKED_BYTES)}, "
        f"or {limits.PACKING_RATIO} times its own size."
    )


def _is_data(member: zipfile.ZipInfo) -> bool:
    path = PurePosixPath(member.filename)
    return not (member.is_dir() or "__MACOSX" in path.parts or path.name.lower().startswith(NOT_DATA))
