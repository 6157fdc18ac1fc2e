from annotations.models import queue
from annotations.models.content import Candidate, Document, FeatureBlock, Field, Query
from annotations.models.imports import Import
from annotations.models.judgments import Annotator, Gold, Judgment, Ruling
from annotations.models.rankings import Ranking, ScoreBlock

__all__ = [
    "Annotator",
    "Candidate",
    "Document",
    "FeatureBlock",
    "Field",
    "Gold",
    "Import",
    "Judgment",
    "Query",
    "Ranking",
    "Ruling",
    "ScoreBlock",
    "queue",
]
