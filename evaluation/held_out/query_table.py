"""The held-out queries as a table to search, sort and page through."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from evaluation.held_out.relevance import Status
from evaluation.held_out.report_types import QueryRow
from evaluation.held_out.scoreboard import CHANCE, Scoreboard
from evaluation.report_types import number

SORTS = ("query_id", "ndcg", "against_ndcg", "difference", "chance", "judged_share", "candidates")


class QueryTable(Sequence[QueryRow]):
    """Rows are made only when they are read. `sort` is one of `SORTS`, falling if it starts with a minus."""

    def __init__(
        self, board: Scoreboard, search: str = "", tag: str = "", status: str = "", sort: str = "ndcg"
    ) -> None:
        self._figures = figures = board.figures
        ndcg, against = board.ndcg(board.ranking), board.ndcg(board.against)
        self._columns = {
            "query_id": np.arange(len(ndcg)),
            "ndcg": ndcg,
            "against_ndcg": against,
            "difference": ndcg - against,
            "chance": board.ndcg(CHANCE),
            "judged_share": board.judged_share(board.ranking),
            "candidates": figures["candidates"],
        }
        kept = np.ones(len(ndcg), dtype=bool)
        if status:
            kept &= figures["status"] == Status[status.upper()]
        if tag:
            kept &= np.isin(self._columns["query_id"], figures["tags"].get(tag, []))
        if words := search.casefold():
            described = zip(figures["query_ids"], figures["texts"], strict=True)
            kept &= np.array([words in f"{query_id} {text}".casefold() for query_id, text in described], bool)
        keys = self._columns[sort.removeprefix("-")]
        order = np.argsort(-keys if sort.startswith("-") else keys, kind="stable")
        self._order = order[kept[order]]

    def __len__(self) -> int:
        return len(self._order)

    def __getitem__(self, chosen: Any) -> Any:
        if isinstance(chosen, slice):
            return [self._row(position) for position in self._order[chosen]]
        return self._row(self._order[chosen])

    def _row(self, position: int) -> QueryRow:
        figures, columns = self._figures, self._columns
        return QueryRow(
            id=int(figures["query_pks"][position]),
            query_id=figures["query_ids"][position],
            query=figures["texts"][position],
            status=Status(figures["status"][position]).key,
            ndcg=number(columns["ndcg"][position]),
            against_ndcg=number(columns["against_ndcg"][position]),
            difference=number(columns["difference"][position]),
            chance=number(columns["chance"][position]),
            judged_share=number(columns["judged_share"][position]),
            judged=int(figures["judged"][position]),
            candidates=int(figures["candidates"][position]),
        )
