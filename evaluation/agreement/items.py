import numpy as np

from annotations.labels import Answers
from rankmath.annotators.agreement import common_steps


def comparable(answers: Answers, *, mirrored: bool) -> tuple[np.ndarray, np.ndarray]:
    """Each answer's item, numbered from 0, and its value. `mirrored` votes are turned to face one way."""
    item, value = np.unique(answers.item, return_inverse=True)[1], answers.value
    if mirrored:
        value = common_steps(np.where(answers.left < answers.right, value, 1 - value), answers.steps == 5)
    return item, value
