"""A fitted model: all that it takes to turn features into scores, and its JSON form."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from rankmath import groups
from rankmath.fitting.scaling import Scaling
from rankmath.fitting.scorers import SCORERS, Scorer

FORMAT = "tiebreak-ranker"
FORMAT_VERSION = 1
_CHUNK_ROWS = 2_000


@dataclass(frozen=True)
class Member:
    """A scorer with the scaling of its inputs."""

    scaling: Scaling
    scorer: Scorer


@dataclass(frozen=True)
class Ranker:
    """Scores are the sum over `members`: one for a plain model, several for a blend."""

    feature_names: tuple[str, ...]
    members: tuple[Member, ...]

    @property
    def within_query(self) -> bool:
        """Whether a score depends on the list that the candidate comes in."""
        return any(member.scaling.within_query for member in self.members)

    def predict(self, features: np.ndarray, offsets: np.ndarray | None = None) -> np.ndarray:
        """Score candidates × `feature_names` (NaN is missing). Without `offsets` they are one query's."""
        scores = np.zeros(len(features))
        for rows, member, inputs in self._inputs(features, offsets):
            scores[rows] += member.scorer.score(inputs)
        # The last bits of a matrix product depend on a row's position, and must not break ties.
        return scores.astype(np.float32).astype(np.float64)

    def explain(self, features: np.ndarray, offsets: np.ndarray | None = None) -> np.ndarray:
        """Each feature's part in each score, candidates × features.

        A row sums to its score less a constant of the model: exactly for linear models and trees, and
        closely for a network.
        """
        parts = np.zeros((len(features), len(self.feature_names)))
        for rows, member, inputs in self._inputs(features, offsets):
            np.add.at(parts[rows].T, member.scaling.sources, member.scorer.contributions(inputs).T)
        return parts

    def _inputs(
        self, features: np.ndarray, offsets: np.ndarray | None
    ) -> Iterator[tuple[slice, Member, np.ndarray]]:
        features = np.asarray(features)
        if features.ndim != 2 or features.shape[1] != len(self.feature_names):
            raise ValueError(
                f"Expected {len(self.feature_names)} features a row, not shape {features.shape}."
            )
        offsets = np.array([0, len(features)]) if offsets is None else np.asarray(offsets)
        if offsets[0] != 0 or offsets[-1] != len(features):
            raise ValueError(f"The offsets must run from 0 to the number of rows, {len(features)}.")
        for rows, own_offsets in groups.chunks(offsets, _CHUNK_ROWS):
            for member in self.members:
                yield rows, member, member.scaling.apply(features[rows], own_offsets).astype(np.float64)

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "version": FORMAT_VERSION,
            "features": list(self.feature_names),
            "members": [
                {"scaling": m.scaling.to_dict(), "scorer": {"type": m.scorer.name, **m.scorer.to_dict()}}
                for m in self.members
            ],
        }

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "Ranker":
        if not isinstance(data, dict) or (data.get("format"), data.get("version")) != (
            FORMAT,
            FORMAT_VERSION,
        ):
            raise ValueError(f"This is not a {FORMAT} file of version {FORMAT_VERSION}.")
        members = (
            Member(Scaling.from_dict(m["scaling"]), SCORERS[m["scorer"]["type"]].from_dict(m["scorer"]))
            for m in data["members"]
        )
        return cls(tuple(data["features"]), tuple(members))

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), allow_nan=False, separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str | bytes) -> "Ranker":
        return cls.from_dict(json.loads(text))
