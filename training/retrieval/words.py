"""Searching by words: BM25 in a Tantivy index, on the same terms that a model's features match."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property

import numpy as np
import polars as pl
import tantivy

from training.features.batch import Content, items_of
from training.features.lexical import QUERY_TERMS
from training.features.terms import BREAK, Terms
from training.retrieval.found import Found

_WRITER_BYTES = 400_000_000


class WordIndex:
    """A document's score is the sum of four: in all its text and in its title, by terms and by rough forms.

    `fields` begins with the title. Add every document and `finish`; to search, open the folder again.
    """

    def __init__(self, folder: str, fields: Sequence[str]) -> None:
        self._parts = {"text": fields, "title": fields[:1]} if len(fields) > 1 else {"text": fields}
        schema = tantivy.SchemaBuilder().add_unsigned_field("number", fast=True)
        for part in self._parts:
            for name in (f"{part}_terms", f"{part}_forms"):
                schema.add_text_field(name, tokenizer_name="whitespace", index_option="freq")
        self._schema = schema.build()
        self._index = tantivy.Index(self._schema, folder)
        self._index.config_reader("manual")
        self._size = 0

    @cached_property
    def _writer(self) -> tantivy.IndexWriter:
        # One thread keeps the documents in their order, which settles ties at the end of a list.
        return self._index.writer(_WRITER_BYTES, num_threads=1)

    def add(self, contents: Sequence[Content]) -> None:
        columns = {}
        for part, fields in self._parts.items():
            texts = [
                BREAK.join(item for name in fields for item in items_of(one.get(name))) for one in contents
            ]
            for kind, lists in _analysed(texts).items():
                columns[f"{part}_{kind}"] = lists.list.join(" ")
        rows = pl.DataFrame(columns).with_row_index("number", self._size)
        for row in rows.write_ndjson().split("\n")[:-1]:
            self._writer.add_json(row)
        self._size += len(contents)

    def finish(self) -> None:
        self._writer.commit()
        self._writer.wait_merging_threads()

    def search(self, queries: Sequence[str], count: int) -> list[Found]:
        searcher, kinds = self._index.searcher(), _analysed(queries, QUERY_TERMS)

        def search_one(*lists: list[str]) -> Found:
            wanted = [
                (tantivy.Occur.Should, tantivy.Query.term_query(self._schema, f"{part}_{kind}", term, "freq"))
                for part in self._parts
                for kind, terms in zip(kinds, lists, strict=True)
                for term in dict.fromkeys(terms)
            ]
            hits = searcher.search(tantivy.Query.boolean_query(wanted), count, count=False).hits
            numbers = searcher.fast_field_values("number", [address for _, address in hits])
            # The order in which Tantivy adds a score's parts varies, and must not part equal documents.
            return Found(np.array(numbers, np.int64), np.round([score for score, _ in hits], 3))

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            return list(pool.map(search_one, *(lists.to_list() for lists in kinds.values())))


def _analysed(texts: Sequence[str], limit: int | None = None) -> dict[str, pl.Series]:
    """A list of terms for each text, and one of rough forms."""
    terms = Terms(texts, limit)
    flat = pl.DataFrame({"text": terms.words.texts, "terms": terms.strings, "forms": terms.rough_forms()})
    lists = flat.set_sorted("text").group_by("text").agg("terms", pl.col("forms").drop_nulls())
    every = pl.DataFrame({"text": np.arange(len(texts))}).join(lists, "text", "left", maintain_order="left")
    return every.drop("text").fill_null([]).to_dict()
