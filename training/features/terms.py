"""From text in any language to terms."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

# Stands between the items of a list, so that no phrase runs from one into the next.
BREAK = "\x1e"

# Scripts that leave no space between words, or that join particles on. Each character is a term, and the
# features for pairs and phrases find the words.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_TERM = rf"[\p{{L}}\p{{N}}\p{{M}}--{_UNSPACED}]+|[{_UNSPACED}]\p{{M}}*|{BREAK}"
# Marks that searchers leave out: European accents, Hebrew and Arabic vowels, soft hyphens, joiners and
# variation selectors. The marks of Indic and Thai scripts are letters, and stay.
_OPTIONAL_MARKS = (
    r"[\u0300-\u036f\u0591-\u05bd\u05bf-\u05c2\u05c7\u0640\u064b-\u065f\u0670\u00ad\u200c\u200d\ufe00-\ufe0f]"
)
# Letters that Unicode does not take apart.
_PLAIN_LETTERS = {"ß": "ss", "æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ı": "i", "ς": "σ"}
_STEM_LETTERS = 5
# For UTF-8: lowers ASCII's letters, and makes a space of whatever else in ASCII is no part of a term.
_PLAIN_ASCII = bytes(
    ord(char.lower() if char.isalnum() or char == BREAK else " ") for char in map(chr, range(128))
)
_PLAIN_BYTES = _PLAIN_ASCII + bytes(range(128, 256))


def _split(texts: Sequence[str]) -> tuple[pl.Series, NDArray[np.int64]]:
    """Every term and break in turn, and the number of the text that each is in.

    Text is cut at ASCII's spaces and punctuation first, since only pieces beyond ASCII need the slow rules.
    """
    plain = [text.replace(BREAK, f" {BREAK} ").encode().translate(_PLAIN_BYTES) for text in texts]
    lists = pl.Series(plain, dtype=pl.Binary).cast(pl.String).str.split(" ")
    pieces = lists.explode(empty_as_null=False)
    owners = np.repeat(np.arange(len(texts)), lists.list.len().to_numpy())
    is_filled = pieces != ""
    if all(map(str.isascii, texts)):
        return pieces.filter(is_filled), owners[is_filled.to_numpy()]
    is_foreign = pieces.str.len_bytes() != pieces.str.len_chars()
    inner = _folded(pieces.filter(is_foreign)).str.extract_all(_TERM)
    counts = is_filled.to_numpy().astype(np.int64)
    counts[is_foreign.to_numpy()] = inner.list.len().to_numpy()
    places = np.repeat(np.arange(len(pieces)), counts)
    terms, owners = pl.concat([pieces, inner.explode(empty_as_null=False)]), owners[places]
    places[is_foreign.to_numpy()[places]] = np.arange(len(pieces), len(terms))
    return terms.rechunk().gather(places), owners


def _folded(texts: pl.Series) -> pl.Series:
    """Lower case and without accents."""
    parted = texts.str.normalize("NFKD").str.to_lowercase()
    return parted.str.replace_all(_OPTIONAL_MARKS, "").str.replace_many(_PLAIN_LETTERS).str.normalize("NFC")


def _stems(terms: pl.Series) -> pl.Series:
    return terms.str.strip_suffix("s").str.head(_STEM_LETTERS)


@dataclass(frozen=True)
class Occurrences:
    """Hashes, and the number of the text that each is in. They are never stored, so the hash may change."""

    hashes: NDArray[np.uint64]
    texts: NDArray[np.int64]


class Terms:
    """The terms of many texts, or the first `limit` of each."""

    def __init__(self, texts: Sequence[str], limit: int | None = None) -> None:
        flat, owners = _split(texts)
        if limit:
            is_early = np.arange(len(owners)) - np.searchsorted(owners, owners) < limit
            flat, owners = flat.filter(is_early), owners[is_early]
        self._with_breaks = pl.DataFrame({"text": owners, "term": flat})
        self._is_word = (flat != BREAK).to_numpy()
        self.strings, owners = flat.filter(self._is_word), owners[self._is_word]
        self.words = Occurrences(self.strings.hash().to_numpy(), owners)
        self.lengths = np.diff(np.searchsorted(owners, np.arange(len(texts) + 1)))

    @cached_property
    def stems(self) -> Occurrences:
        """The beginnings of words: a rough stem that needs no knowledge of the language."""
        return Occurrences(_stems(self.strings).hash().to_numpy(), self.words.texts)

    @cached_property
    def _neighbours(self) -> NDArray[np.int64]:
        """The terms that another follows in the same item."""
        texts, next_is_word = self.words.texts, np.roll(self._is_word, -1)[self._is_word]
        return np.flatnonzero(next_is_word[:-1] & (texts[:-1] == texts[1:]))

    @cached_property
    def pairs(self) -> Occurrences:
        """Neighbouring words, in their order."""
        hashes, texts, first = self.words.hashes, self.words.texts, self._neighbours
        return Occurrences(hashes[first] * np.uint64(0xBF58476D1CE4E5B9) + hashes[first + 1], texts[first])

    def rough_forms(self) -> pl.Series:
        """For each term its stem or, in a script without spaces, itself with the next, if there is one."""
        is_unspaced = self.strings.str.contains(f"^[{_UNSPACED}]").to_numpy()
        forms = _stems(self.strings).scatter(np.flatnonzero(is_unspaced), None)
        first = self._neighbours[is_unspaced[self._neighbours] & is_unspaced[self._neighbours + 1]]
        return forms.scatter(first, self.strings.gather(first) + self.strings.gather(first + 1))

    def joined(self, texts: NDArray[np.int64], before: str, after: str) -> pl.Series:
        """The terms of these texts, each of which has some, with a space between each and the next."""
        distinct, places = np.unique(texts, return_inverse=True)
        wanted = self._with_breaks.filter(np.isin(self._with_breaks["text"].to_numpy(), distinct))
        lists = wanted.set_sorted("text").group_by("text", maintain_order=True).agg("term")
        # Gathered last, so that a text which many rows want is held once.
        return (before + lists["term"].list.join(" ") + after).gather(places)
