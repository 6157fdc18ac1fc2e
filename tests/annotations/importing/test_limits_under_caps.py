"""The real command refuses a file past each limit, at its real value, within little memory and CPU time."""

import gzip
import io
import json
import subprocess
import time
import zipfile
from contextlib import suppress

import openpyxl
import psutil
import pytest

from formats import limits
from tests.harness import Site

MEMORY_CAP, CPU_SECONDS_CAP = 500 * 2**20, 20
ROW = {"query": "q", "doc_id": "1"}


def zipped(members):
    with zipfile.ZipFile(output := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return output.getvalue()


def workbook(far_cell="A2", **more_members):
    book = openpyxl.Workbook()
    book.active["A1"], book.active[far_cell] = "query", "far"
    book.save(output := io.BytesIO())
    with zipfile.ZipFile(output) as saved:
        return zipped({name: saved.read(name) for name in saved.namelist()} | more_members)


def lines(header, line, count):
    return header + "".join(line.format(n) for n in range(count))


# What makes the file (a number is a size to stretch it to), and words of the refusal.
CASES = {
    "file": (lambda: limits.FILE_BYTES + 1, "larger than the limit"),
    "unpacked": (lambda: gzip.compress(bytes(2**24)) * 600, "unpacks to more"),
    "workbook": (lambda: workbook(filler=bytes(limits.WORKBOOK_UNPACKED_BYTES)), "unpacks to more"),
    "cells": (lambda: workbook("XFD1048576"), "spans more than the limit"),
    "files": (lambda: zipped({str(n): "x" for n in range(10_000)}), "at most 100 files"),
    "nesting": (lambda: "[" * 5_000_000, "nested more deeply"),
    "record": (lambda: 'query,doc_id\nq,"' + "x" * 10 * limits.RECORD_CHARACTERS, "longer than the limit"),
    "field": (lambda: json.dumps({**ROW, "title": "x" * 5 * limits.FIELD_CHARACTERS}), "limit of 1,000,000"),
    "query": (lambda: json.dumps({**ROW, "query": "x" * 1_000_000}), "limit of 20,000"),
    "id": (lambda: json.dumps({**ROW, "doc_id": "x" * 1_000_000}), "limit of 255"),
    "name": (lambda: json.dumps({**ROW, "x" * 100_000: 1}), "1 to 100 characters"),
    "features": (lambda: lines("1 qid:1", " {}:1", 100_000), "limit"),
    "feature number": (lambda: "1 qid:1 1:1 2000000000:1", "an index up to"),
    "fields": (lambda: json.dumps(ROW | {f"text {n}": "x" for n in range(100_000)}), "limit"),
    "candidates": (lambda: lines("query,doc_id\n", "q,d{}\n", 1_000_000), "10,000"),
    "rankings": (lambda: lines("query,doc_id,rank,system\n", "q,d{0},1,s{0}\n", 5000), "200"),
}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return Site(tmp_path_factory.mktemp("site"))


@pytest.mark.parametrize("limit", CASES)
def test_a_file_past_a_limit_is_refused_cheaply(site, tmp_path, limit):
    make, words = CASES[limit]
    with (path := tmp_path / "data").open("wb") as file:
        if isinstance(content := make(), int):
            file.truncate(content)
        else:
            file.write(content.encode() if isinstance(content, str) else content)
    command = [site.program, "ingest", "shop", path]
    with (tmp_path / "errors").open("w") as errors:
        process = psutil.Popen(command, env=site.env, stdout=subprocess.DEVNULL, stderr=errors)
    try:
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                assert process.memory_info().rss < MEMORY_CAP
                assert sum(process.cpu_times()[:2]) < CPU_SECONDS_CAP
            time.sleep(0.01)
    finally:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    message = (tmp_path / "errors").read_text()
    assert (process.returncode, words in message, len(message) < 1000) == (1, True, True), message[:2000]
