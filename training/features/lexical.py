"""How well a document's words match a query's."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rankmath import groups
from training.features.batch import BATCH_CHARACTERS, Batch, Content, characters_of, items_of, spans_within
from training.features.recipe import ALL_TEXT, Recipe, TermStatistics
from training.features.terms import BREAK, Occurrences, Terms

# Lucene's defaults.
K1, B = 1.2, 0.75
QUERY_TERMS = 256
VOCABULARY = 200_000

Values = NDArray[np.float64]


def _field_terms(contents: Sequence[Content], name: str) -> Terms:
    return Terms([BREAK.join(items_of(content.get(name))) for content in contents])


def fit_statistics(contents: Sequence[Content], fields: Sequence[str]) -> dict[str, TermStatistics]:
    """For each field and, where there are several, for all of them together."""
    counts: dict[str, list[pl.DataFrame]] = defaultdict(list)
    lengths: dict[str, list[NDArray[np.int64]]] = defaultdict(list)
    for span in spans_within(map(characters_of, contents), BATCH_CHARACTERS):
        found = {}
        for name in fields:
            terms = _field_terms(contents[span], name)
            found[name] = pl.DataFrame({"term": terms.strings, "text": terms.words.texts}).unique()
            lengths[name].append(terms.lengths)
        if len(fields) > 1:
            found[ALL_TEXT] = pl.concat(found.values()).unique()
            lengths[ALL_TEXT].append(np.sum([lengths[name][-1] for name in fields], axis=0))
        for name, occurrences in found.items():
            counts[name].append(occurrences.group_by("term").len())
    return {name: _statistics(pl.concat(counts[name]), np.concatenate(lengths[name])) for name in counts}


def _statistics(parts: pl.DataFrame, lengths: NDArray[np.int64]) -> TermStatistics:
    counts = parts.group_by("term").sum().filter(pl.col("len") > 1)
    commonest = counts.sort("len", "term", descending=[True, False]).head(VOCABULARY)
    filled = lengths[lengths > 0]
    return TermStatistics(
        documents=max(len(filled), 1),
        mean_length=float(filled.mean()) if len(filled) else 1.0,
        frequencies=dict(commonest.iter_rows()),
    )


def _keys(hashes: NDArray[np.uint64], texts: NDArray[np.int64]) -> NDArray[np.uint64]:
    """A number for each term in each text. The text leads, so that lookups in order stay near each other."""
    return (texts.astype(np.uint64) << np.uint64(48)) | (
        (hashes ^ (hashes >> np.uint64(16))) & np.uint64(2**48 - 1)
    )


class _Wanted:
    """One entry for each distinct term of each row's query, to be looked up in that row's document."""

    def __init__(self, asked: Occurrences, batch: Batch) -> None:
        firsts = np.sort(np.unique(_keys(asked.hashes, asked.texts), return_index=True)[1])
        offsets = groups.offsets_of(np.bincount(asked.texts[firsts], minlength=len(batch.queries)))
        taken, row_offsets = groups.take_queries(offsets, batch.query_of_row)
        # Where each entry's term stands in `asked`.
        self.places = firsts[taken]
        self.rows = groups.query_of_rows(row_offsets)
        self.sizes = np.diff(row_offsets)
        self._keys = _keys(asked.hashes[self.places], batch.content_of_row[self.rows])
        # By a hash's last bits: whether any query could hold it. Few of a document's terms pass.
        self._sieve = np.zeros(2**16, bool)
        self._sieve[asked.hashes.astype(np.uint16)] = True

    def counts_in(self, found: Occurrences) -> NDArray[np.int64]:
        passing = np.flatnonzero(self._sieve[found.hashes.astype(np.uint16)])
        keys = np.sort(_keys(found.hashes[passing], found.texts[passing]))
        return np.searchsorted(keys, self._keys, "right") - np.searchsorted(keys, self._keys, "left")

    def sums(self, values: NDArray[np.generic]) -> Values:
        return np.bincount(self.rows, values, len(self.sizes)).astype(np.float64)

    def share(self, counts: NDArray[np.int64]) -> Values:
        return self.sums(counts > 0) / np.maximum(self.sizes, 1)


def lexical_features(recipe: Recipe, batch: Batch) -> Iterator[tuple[str, dict[str, Values]]]:
    """For each text field, and for all together: a value of each measure for each row."""
    queries = Terms([text.replace(BREAK, " ") for text in batch.queries], QUERY_TERMS)
    words, stems, pairs = (_Wanted(asked, batch) for asked in (queries.words, queries.stems, queries.pairs))

    def matches(name: str, counts: NDArray, stem_counts: NDArray, lengths: NDArray) -> dict[str, Values]:
        return {
            "bm25": _bm25(recipe.statistics[name], queries.strings, words, counts, lengths),
            "coverage": words.share(counts),
            "stem_coverage": stems.share(stem_counts),
        }

    totals = [np.zeros(len(each), np.int64) for each in (words.rows, stems.rows, batch.query_of_row)]
    for name in recipe.text_fields:
        terms = _field_terms(batch.contents, name)
        counts, lengths = words.counts_in(terms.words), terms.lengths[batch.content_of_row]
        parts = counts, stems.counts_in(terms.stems), lengths
        totals = [total + part for total, part in zip(totals, parts, strict=True)]
        values = matches(name, *parts)
        values["pairs"] = np.where(pairs.sizes, pairs.share(pairs.counts_in(terms.pairs)), values["coverage"])
        values["phrase"], values["exact"] = _phrases(queries, terms, batch, values["pairs"] == 1)
        values["density"] = words.sums(counts) / np.maximum(lengths, 1)
        values["length"] = np.log1p(lengths)
        yield name, values
    if ALL_TEXT in recipe.statistics:
        yield ALL_TEXT, matches(ALL_TEXT, *totals)


def _bm25(
    statistics: TermStatistics, terms: pl.Series, words: _Wanted, counts: NDArray, lengths: NDArray
) -> Values:
    """Lucene's: `Σ log(1 + (N - df + ½) / (df + ½)) · tf / (tf + k1 · (1 - b + b · dl / avgdl))`."""
    hits = np.flatnonzero(counts)
    places, place_of_hit = np.unique(words.places[hits], return_inverse=True)
    frequencies = np.array([statistics.frequencies.get(term, 1) for term in terms.gather(places).to_list()])
    rarity = np.log((statistics.documents + 1) / (frequencies + 0.5))
    damping = K1 * (1 - B + B * lengths[words.rows[hits]] / statistics.mean_length)
    weights = np.zeros(len(counts))
    weights[hits] = rarity[place_of_hit] * counts[hits] / (counts[hits] + damping)
    return words.sums(weights)


def _phrases(
    queries: Terms, terms: Terms, batch: Batch, possible: NDArray[np.bool_]
) -> tuple[Values, Values]:
    """Whether the field holds the whole query, and whether it, or an item of its list, is nothing else."""
    phrase, exact = np.zeros((2, len(possible)))
    if len(rows := np.flatnonzero(possible)):
        text = terms.joined(batch.content_of_row[rows], f"{BREAK} ", f" {BREAK}")
        query = queries.joined(batch.query_of_row[rows], " ", " ")
        holds = [
            pl.lit(text).str.contains(pl.lit(part), literal=True) for part in (query, BREAK + query + BREAK)
        ]
        phrase[rows], exact[rows] = pl.select(phrase=holds[0], exact=holds[1]).to_numpy().T
    return phrase, exact
