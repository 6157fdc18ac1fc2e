"""Pairs with their soft targets: as our own table, and as the chosen and rejected texts that TRL reads."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from annotations.data.parts import WIDTH_OF_TEXT, index_parts, query_columns
from annotations.index import CandidateIndex, load_index
from annotations.labels import load_labels
from annotations.models import Field, Query
from projects.db.snapshots import ROWS_A_BATCH
from projects.errors import Refusal
from projects.web.tables import json_line, write_table
from rankmath.pairs import Pairs
from rankproj.exports.contents import contents_of
from rankproj.exports.orders import Order
from training.runs.targets import training_targets

COLUMNS = ("query_id", "query", "split", "left", "right", "probability", "weight")
_DECIMALS = 9


def write_pairs(order: Order) -> Iterator[bytes]:
    def batches() -> Iterator[list[tuple[Any, ...]]]:
        for index, pairs in _parts(order, _pairs_by_split(order)):
            queries, doc_ids = query_columns(index), index.doc_ids
            for rows in _batches(index, pairs):
                yield [(*queries[q], doc_ids[a], doc_ids[b], *numbers) for q, a, b, *numbers in rows]

    return write_table(COLUMNS, batches(), order.format)


def write_trl(order: Order) -> Iterator[bytes]:
    readable = [Field.Type.TEXT, Field.Type.MARKDOWN]
    shown = Field.objects.visible(order.project).filter(shown=True, type__in=readable)
    if not (names := list(shown.values_list("name", flat=True))):
        raise Refusal(
            "TRL needs the candidates' text, and this project shows no text field. Export pairs instead."
        )
    every = _pairs_by_split(order)
    margins = {split: np.abs(2 * pairs.target - 1).round(_DECIMALS) for split, pairs in every.items()}
    kept = {split: (margin > 0) & (margin >= order.min_margin) for split, margin in margins.items()}
    decided = {split: pairs.take(kept[split]) for split, pairs in every.items()}
    ties = sum(np.count_nonzero(margin == 0) for margin in margins.values())
    weak = sum(np.count_nonzero(~chosen) for chosen in kept.values()) - ties
    order.notes.append(
        f"Left out {ties:,} tied {'pair' if ties == 1 else 'pairs'}, which TRL cannot express."
    )
    order.leave_out(int(weak), "pair", "pairs", f"whose margin is under {order.min_margin:g}")
    order.name_parts.append(f"without-{ties}-{'tie' if ties == 1 else 'ties'}")

    textless = 0
    for index, pairs in _parts(order, decided, WIDTH_OF_TEXT):
        queries, doc_ids = query_columns(index), index.doc_ids
        texts = [_text_of(content, names) for content in contents_of(index)]
        for rows in _batches(index, pairs):
            lines = []
            for query, a, b, target, _ in rows:
                query_id, text, split = queries[query]
                chosen, rejected = (a, b) if target > 0.5 else (b, a)
                record = {"prompt": text, "chosen": texts[chosen], "rejected": texts[rejected]}
                if all(record.values()):
                    ids = {"chosen_id": doc_ids[chosen], "rejected_id": doc_ids[rejected]}
                    about = {"query_id": query_id, "split": split, **ids}
                    probability = round(max(target, 1 - target), _DECIMALS)
                    lines.append(json_line({**record, **about, "probability": probability}))
            textless += len(rows) - len(lines)
            yield b"".join(lines)
    order.leave_out(textless, "more", "more", "whose query or candidates have no text")


def _pairs_by_split(order: Order) -> dict[str, Pairs]:
    """Each split whole and by itself, so that the training pairs are the very ones that a run learns from."""
    found = {}
    for split in [order.split] if order.split else Query.Split.values:
        index = load_index(order.project, split)
        found[split] = training_targets(index, load_labels(index)).pairs if len(index) else Pairs.empty()
    return found


def _parts(
    order: Order, by_split: dict[str, Pairs], width: int = 0
) -> Iterator[tuple[CandidateIndex, Pairs]]:
    """A split's parts follow one another as its whole index does, so each has a run of the sorted pairs."""
    for split, pairs in by_split.items():
        start = 0
        for index in index_parts(order.project, split, width):
            own = pairs.take(slice(*np.searchsorted(pairs.a, [start, start + len(index)])))
            if len(own):
                yield index, replace(own, a=own.a - start, b=own.b - start)
            start += len(index)


def _batches(index: CandidateIndex, pairs: Pairs) -> Iterator[list[tuple[Any, ...]]]:
    """Of (query, a, b, target, weight)."""
    for start in range(0, len(pairs), ROWS_A_BATCH):
        some = pairs.take(slice(start, start + ROWS_A_BATCH))
        numbers = some.target.round(_DECIMALS), some.weight.round(_DECIMALS)
        columns = index.query_of_row[some.a], some.a, some.b, *numbers
        yield list(zip(*(column.tolist() for column in columns), strict=True))


def _text_of(content: dict[str, Any], names: list[str]) -> str:
    values = (content[name] for name in names if content.get(name))
    return "\n\n".join("\n".join(value) if isinstance(value, list) else str(value) for value in values)
