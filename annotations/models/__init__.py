from annotations.models.clicks import ClickBlock
from annotations.models.content import Candidate, Document, FeatureBlock, Field, Query
from annotations.models.failed_searches import FailedSearch
from annotations.models.imports import Import
from annotations.models.judgments import Annotator, Gold, Judgment, Ruling
from annotations.models.queue import Assignment, Lane, Pool, Question, Queue, Seat
from annotations.models.rankings import CandidateChange, Ranking, ScoreBlock, ShapingQueries
from annotations.models.reports import StoredReport

__all__ = [
    "Annotator",
    "Assignment",
    "Candidate",
    "CandidateChange",
    "ClickBlock",
    "Document",
    "FailedSearch",
    "FeatureBlock",
    "Field",
    "Gold",
    "Import",
    "Judgment",
    "Lane",
    "Pool",
    "Query",
    "Question",
    "Queue",
    "Ranking",
    "Ruling",
    "ScoreBlock",
    "Seat",
    "ShapingQueries",
    "StoredReport",
]
