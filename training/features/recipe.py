"""Which features a model has, and the frozen statistics behind them."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from training.features.engine_search import EngineSearch

# Stands for all of a document's text fields together. No field has an empty name.
ALL_TEXT = ""
FIELD_MEASURES = ("bm25", "coverage", "stem_coverage", "pairs", "phrase", "exact", "density", "length")
ALL_TEXT_MEASURES = ("bm25", "coverage", "stem_coverage")
EMBEDDING_MEASURES = ("dense", "maxsim")

# Each kind of feature in words, with {} for its source.
_MEANINGS = {
    "bm25": "BM25 of {}",
    "coverage": "Share of query words in {}",
    "stem_coverage": "Share of query word stems in {}",
    "pairs": "Share of query word pairs in {}",
    "phrase": "Whole query in {}",
    "exact": "Exact match of {}",
    "density": "Share of {} that is query words",
    "length": "Log length of {}",
    "dense": "Similar in meaning, as a whole",
    "maxsim": "Similar in meaning, word by word",
    "rank": "Place in {}",
    "log": "Log of {}",
    "reciprocal": "Reciprocal of {}",
}

_RETRIEVAL_NAME = re.compile(
    r"bm25|tf.?idf|dense|cosine|colbert|maxsim|splade|semantic|embedding| score$", re.I
)


class Feature(NamedTuple):
    """`kind` is one of the measures above, of the text field `source`, or one of these:

    packed, sparse: an imported column of candidates. A sparse one is 0 where it is left out.
    number: a numeric field of documents.
    rank: the place in the imported ranking `source`.
    log, reciprocal: of the feature `source`.
    """

    name: str
    kind: str
    source: str

    @property
    def meaning(self) -> str:
        """What it measures. One that was imported is known only by its name."""
        return self.name if self.is_imported else _MEANINGS[self.kind].format(self.source or "all text")

    @property
    def is_imported(self) -> bool:
        """Whether it is the team's own number, as it came, which a search engine can have too."""
        return self.kind in ("packed", "sparse", "number")

    @property
    def is_input(self) -> bool:
        """Whether it has to be given, since nothing computes it."""
        return self.is_imported or self.kind == "rank"


@dataclass(frozen=True)
class TermStatistics:
    """What BM25 knows of one field. Terms that are not in `frequencies` count as found in one document."""

    documents: int
    mean_length: float
    frequencies: dict[str, int]


@dataclass(frozen=True)
class EmbeddingModel:
    name: str
    # The commit on the model hub; empty for a folder.
    revision: str
    # A digest of its files.
    fingerprint: str


@dataclass(frozen=True)
class Recipe:
    """All that it takes to compute a model's features again. Inputs come first in `features`."""

    features: tuple[Feature, ...]
    text_fields: tuple[str, ...] = ()
    statistics: dict[str, TermStatistics] = field(default_factory=dict)
    embedding_model: EmbeddingModel | None = None
    # Where a search engine computed all the features: how.
    engine: EngineSearch | None = None

    @cached_property
    def names(self) -> list[str]:
        return [feature.name for feature in self.features]

    @cached_property
    def column_of(self) -> dict[str, int]:
        return {name: column for column, name in enumerate(self.names)}

    @cached_property
    def inputs(self) -> list[str]:
        return [feature.name for feature in self.features if feature.is_input]

    @property
    def imported(self) -> list[bool]:
        return [feature.is_imported for feature in self.features]

    @property
    def retrieval(self) -> list[bool]:
        """For each feature, whether it is the score of one way of searching, as rank fusion would combine."""
        whole = ALL_TEXT if len(self.text_fields) != 1 else self.text_fields[0]
        return [
            feature.kind in ("reciprocal", *EMBEDDING_MEASURES)
            or (feature.kind, feature.source) == ("bm25", whole)
            or (feature.is_imported and bool(_RETRIEVAL_NAME.search(feature.name)))
            for feature in self.features
        ]

    @cached_property
    def reads_documents(self) -> bool:
        return bool(self.text_fields or self.of_kind("number"))

    @property
    def reads_queries(self) -> bool:
        return bool(self.of_kind("bm25"))

    def of_kind(self, *kinds: str) -> dict[int, Feature]:
        """By column."""
        return {column: feature for column, feature in enumerate(self.features) if feature.kind in kinds}

    def to_dict(self) -> dict[str, Any]:
        return {
            "features": [feature._asdict() for feature in self.features],
            "text_fields": list(self.text_fields),
            "statistics": {name: vars(statistics) for name, statistics in self.statistics.items()},
            "embedding_model": self.embedding_model and vars(self.embedding_model),
            "engine": self.engine and vars(self.engine),
        }

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "Recipe":
        return cls(
            tuple(Feature(**feature) for feature in data["features"]),
            tuple(data["text_fields"]),
            {name: TermStatistics(**statistics) for name, statistics in data["statistics"].items()},
            data["embedding_model"] and EmbeddingModel(**data["embedding_model"]),
            EngineSearch(**data["engine"]) if data.get("engine") else None,
        )
