"""What engines' tree formats share: they compare in float32."""

import numpy as np
from numpy.typing import NDArray

from rankmath.fitting.scorers import Trees


def highest_left(trees: Trees) -> NDArray[np.float32]:
    """For each node, the largest float32 that goes left."""
    limit = np.finfo(np.float32).max
    nearest = np.clip(trees.threshold, -limit, limit).astype(np.float32)
    return np.where(nearest > trees.threshold, np.nextafter(nearest, -limit), nearest)


def is_leaf(trees: Trees) -> NDArray[np.bool_]:
    return trees.left == np.arange(len(trees.left))


def nodes_of(trees: Trees, root: int) -> list[int]:
    """One tree's nodes, from its root down."""
    nodes = [root]
    for node in nodes:
        if trees.left[node] != node:
            nodes += [int(trees.left[node]), int(trees.right[node])]
    return nodes
