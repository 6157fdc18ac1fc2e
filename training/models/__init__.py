from training.models.runs import FinishedTrial, PairSet, Run
from training.models.versions import ModelVersion, Promotion

__all__ = ["FinishedTrial", "ModelVersion", "PairSet", "Promotion", "Run"]
