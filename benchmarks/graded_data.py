"""Graded queries for the model benchmarks: public LETOR files, or generated ones of any size."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from rankmath import Pairs, groups
from tests.harness import Site

_DUMP = """
import numpy as np
from annotations.index import load_index
from annotations.labels import load_labels
from projects.models import Project
from rankmath.fitting.soft_targets import mean_grades
from training.features import build_features

index = load_index(Project.objects.get())
answers = load_labels(index).votes
grades, votes = mean_grades(answers.grades.left, answers.grades.value, len(index)), answers.preferences
features = build_features(index).values
np.savez("arrays", features, grades, index.offsets, votes.left, votes.right, votes.value, votes.weight)
"""


class Graded(NamedTuple):
    features: np.ndarray
    grades: np.ndarray
    offsets: np.ndarray

    def take(self, queries: np.ndarray) -> "Graded":
        rows, offsets = groups.take_queries(self.offsets, queries)
        return Graded(self.features[rows], self.grades[rows], offsets)


def read_letor(paths: list[Path]) -> tuple[Graded, np.ndarray]:
    """The files' queries one after another, and the number of the file that each came from."""
    from sklearn.datasets import load_svmlight_files

    loaded = load_svmlight_files(paths, query_id=True, dtype=np.float32)
    sizes = [
        np.diff(np.flatnonzero(np.diff(ids, prepend=-1, append=-1)))
        if len(ids)
        else np.loadtxt(f"{path}.query", dtype=int)
        for path, ids in zip(paths, loaded[2::3], strict=True)
    ]
    features = np.vstack([matrix.toarray() for matrix in loaded[0::3]])
    data = Graded(features, np.concatenate(loaded[1::3]), groups.offsets_of(np.concatenate(sizes)))
    return data, np.repeat(np.arange(len(paths)), [len(own) for own in sizes])


def generate(queries: int, candidates: int, features: int, seed: int = 0) -> Graded:
    """Correlated features, as retrieval features are, and noisy grades from 0 to 4 that are mostly low."""
    rng = np.random.default_rng(seed)
    rows, factors = queries * candidates, max(2, features // 8)
    latent = rng.standard_normal((rows, factors), np.float32)
    values = rng.standard_normal((rows, features), np.float32)
    values *= 0.3
    values += latent @ (rng.standard_normal((factors, features), np.float32) / np.float32(factors**0.5))
    quality = values @ rng.standard_normal(features, np.float32)
    quality = quality / quality.std() + 0.5 * latent[:, 0] * latent[:, 1] + rng.normal(0, 1, rows)
    grades = np.digitize(quality, np.quantile(quality, [0.5, 0.8, 0.94, 0.98])).astype(float)
    return Graded(values, grades, np.arange(queries + 1) * candidates)


def ingest(paths: list[Path]) -> tuple[Graded, Pairs]:
    """Files as the product reads them: its features, mean grades, and each vote as a pair of its own."""
    with TemporaryDirectory() as folder, Site(folder) as site:
        site.run("ingest", "data", *(path.resolve() for path in paths))
        site.python(_DUMP)
        with np.load(site.folder / "arrays.npz") as saved:
            features, grades, offsets, *votes = saved.values()
    return Graded(features, grades, offsets), Pairs(*votes)


def seeded_folds(query_count: int, seed: int = 0) -> np.ndarray:
    """A number from 0 to 4 for each query."""
    return np.random.default_rng(seed).permutation(query_count) % 5
