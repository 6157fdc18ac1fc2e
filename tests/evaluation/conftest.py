import numpy as np
import pytest
from django.db import transaction

from annotations.index import load_index
from annotations.labels import load_labels
from annotations.models import Ranking
from annotations.rankings import publish_ranking, write_scores
from evaluation import stored
from evaluation.relevance import consensus_grades
from tests.building import add_graded_queries


@pytest.fixture
def add_ranking(project):
    """`scores` has an entry for each candidate, by query id and then by doc_id."""

    def add(name, scores, kind="imported"):
        ranking = Ranking.objects.create(project=project, name=name, kind=kind, log_odds=kind == "model")
        write_scores(ranking, load_index(project), np.array(scores, dtype=float))
        with transaction.atomic():
            publish_ranking(ranking)
        return ranking

    return add


@pytest.fixture
def graded(project, add_ranking):
    """Twenty held-out queries, a good model, and a poor imported ranking."""
    add_graded_queries(project, queries=60)
    index = load_index(project)
    grades = consensus_grades(index, load_labels(index).votes)
    noise = np.random.default_rng(0).normal(size=(2, len(grades)))
    add_ranking("Production", grades + 4 * noise[0])
    add_ranking("Model 1", grades + 0.5 * noise[1], "model")
    return project


@pytest.fixture
def large(monkeypatch):
    """Treats any project as one whose figures are left to a worker."""
    monkeypatch.setattr(stored, "SMALL_CANDIDATES", 0)
