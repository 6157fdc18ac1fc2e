from training.models.loop import Challenge, LoopState
from training.models.runs import FinishedTrial, PairSet, Run
from training.models.snapshots import Snapshot
from training.models.versions import ModelVersion, Promotion

__all__ = [
    "Challenge",
    "FinishedTrial",
    "LoopState",
    "ModelVersion",
    "PairSet",
    "Promotion",
    "Run",
    "Snapshot",
]
