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


def _folded(texts: pl.Series) -> pl.Series:
    """Lower case and without accents."""
    foreign = (texts.str.len_bytes() != texts.str.len_chars()).arg_true()
    folded = texts.str.to_lowercase()
    if not len(foreign):
        return folded
    parted = texts.gather(foreign).str.normalize("NFKD").str.to_lowercase()
    plain = parted.str.replace_all(_OPTIONAL_MARKS, "").str.replace_many(_PLAIN_LETTERS)
    return folded.scatter(foreign, plain.str.normalize("NFC"))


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
        lists = _folded(pl.Series(texts, dtype=pl.String)).str.extract_all(_TERM)
        self._lists = lists.list.head(limit) if limit else lists
        flat = self._lists.explode(empty_as_null=False)
        is_word = flat != BREAK
        self._positions = np.flatnonzero(is_word.to_numpy())
        self.strings = flat.filter(is_word)
        owners = np.repeat(np.arange(len(texts)), self._lists.list.len().to_numpy())[self._positions]
        self.words = Occurrences(self.strings.hash().to_numpy(), owners)
        self.lengths = np.bincount(owners, minlength=len(texts))

    @cached_property
    def stems(self) -> Occurrences:
        """The beginnings of words: a rough stem that needs no knowledge of the language."""
        return Occurrences(_stems(self.strings).hash().to_numpy(), self.words.texts)

    @cached_property
    def _neighbours(self) -> NDArray[np.int64]:
        """The terms that another follows in the same item."""
        return np.flatnonzero((np.diff(self._positions) == 1) & (np.diff(self.words.texts) == 0))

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
        """The terms of these texts, with a space between each and the next."""
        distinct, places = np.unique(texts, return_inverse=True)
        # Gathered last, so that a text which many rows want is held once.
        return (before + self._lists.gather(distinct).list.join(" ") + after).gather(places)
