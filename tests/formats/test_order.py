"""No order of rows or of columns changes what is read, or what is refused."""

import json
import random

import pytest

from formats.problems import BadFile


def candidate(n):
    return {"query": f"q{n // 4}", "doc_id": f"d{n}", "title": f"Desk {n}", "bm25": n * 7 % 10 + 0.5}


def vote(n):
    return {"query": f"q{n // 4}", "left": f"d{n}", "right": f"e{n}", "choice": ("left", "tie", "b")[n % 3]}


def rows(make, *more):
    return [make(n) for n in range(12)] + list(more)


# In each, one row or a few decide what a column is.
TABLES = {
    "a late repeat": rows(
        lambda n: candidate(n) | {"grade": n % 3, "batch_no": n}, candidate(0) | {"grade": 2, "batch_no": 99}
    ),
    "a late grade": rows(candidate, candidate(12) | {"grade": 1}),
    "mostly codes": rows(lambda n: candidate(n) | {"size": str(n) if n < 4 else f"XL{n}"}),
    "a leading zero": rows(lambda n: candidate(n) | {"zip": f"{n + 9999:05}"}),
    "tags of a document": rows(lambda n: candidate(n) | {"tags": "new" if n == 7 else "oak"}),
    "ranks by system": rows(lambda n: candidate(n) | {"rank": min(n, 10), "system": "ab"[n == 11]}),
    "one clear number": rows(lambda n: candidate(n) | {"bm25": "0,5" if n == 9 else f"{n + 1},250"}),
    "one clear date": rows(lambda n: vote(n) | {"given_at": f"{n + 2}/01/2024", "worker": "w"}),
    "no ids": rows(lambda n: {"query": f"q{n // 4}", "colour": f"c{n}", "wood": f"w{n}"}),
    "texts": rows(lambda n: {"prompt": f"p{n}", "chosen": f"Yes {n}", "rejected": f"No {n}"}),
    "two labels": rows(lambda n: candidate(n) | {"label": 1, "relevance": 2}),
    "criteria": rows(lambda n: vote(n // 2 * 2) | {"choice": "ab"[n % 2], "aspect": "xy"[n % 2]}),
}


def saved(table, headers, form):
    if form == "jsonl":
        return "\n".join(json.dumps({name: row[name] for name in headers if name in row}) for row in table)
    return "\n".join(
        "\t".join(str(row.get(name, "")) for name in headers)
        for row in [dict(zip(headers, headers, strict=True)), *table]
    )


def understood(read, content):
    try:
        reading = read(content)
    except BadFile as problem:
        return problem.cause, [remedy.mapping for remedy in problem.remedies]
    parts = [
        *(reading.rows(part) for part in ("candidates", "judgments")),
        map(dict.items, reading.features()),
    ]
    records = [sorted(repr(sorted(map(repr, row))) for row in part) for part in parts]
    return reading.kind, reading.roles, set(map(repr, reading.rows("queries"))), records


@pytest.mark.parametrize("form", ["tsv", "jsonl"])
@pytest.mark.parametrize("name", TABLES)
def test_any_order_gives_the_same(read, name, form, monkeypatch):
    table, chance = list(TABLES[name]), random.Random(0)
    headers = list(dict.fromkeys(header for row in table for header in row))
    right = understood(read, saved(table, headers, form))
    # Rows then come three to a frame, as those of a large file come ten thousand to one.
    monkeypatch.setattr("formats.text.BLOCK_CHARACTERS", 90)
    monkeypatch.setattr("formats.records.BATCH_BYTES", 1)
    monkeypatch.setattr("formats.objects.rows_a_batch", lambda columns: 3)
    for _ in range(3):
        assert understood(read, saved(table, headers, form)) == right
        chance.shuffle(table)
        chance.shuffle(headers)


def test_a_sample_does_not_depend_on_the_order(read, small_blocks):
    """With room for two rows, the sample decides whether `size` is text or a number."""
    table, headers = TABLES["mostly codes"], ["query", "doc_id", "size"]
    found = [understood(read, saved(order, headers, "tsv")) for order in (table, table[::-1])]
    assert found[0][:2] == found[1][:2]


def test_a_column_that_comes_after_the_survey_must_be_mapped(read, refusal, small_blocks, monkeypatch):
    monkeypatch.setattr("formats.survey.SURVEYED_BYTES", 1)
    content = "\n".join(map(json.dumps, TABLES["a late grade"]))
    assert "first appears here" in refusal(content)
    assert read(content, columns={"grade": "grade"}).rows("judgments", "left", "value") == [("d12", 1)]
