from itertools import combinations, product

import numpy as np
import pytest
from django.db import transaction

from annotations import report_cache
from annotations.data.rankings import publish_ranking, write_scores
from annotations.index import load_index
from annotations.labels import load_labels
from annotations.models import Judgment, Ranking
from benchmarks.crowds import honest_votes
from evaluation.held_out.relevance import consensus_grades
from tests.building import add_graded_queries, add_query, annotator_named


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
    monkeypatch.setattr(report_cache, "SMALL_CANDIDATES", 0)


@pytest.fixture
def crowd(project):
    """Five simulated annotators vote on the same pairs of twelve queries. The last answers in reverse."""
    rng = np.random.default_rng(0)
    names = ["first", "second", "third", "fourth", "reversed"]
    people = [annotator_named(project, name) for name in names]
    judgments = []
    for number in range(12):
        candidates = add_query(project, f"q{number:02}", 5, split="train" if number % 4 else "test")
        merit = rng.normal(size=5)
        for pair, person in product(combinations(range(5), 2), people):
            left, right = rng.permutation(pair)
            vote = float(honest_votes(merit[[left]] - merit[right], 0.4, rng)[0])
            judgments.append(
                Judgment(
                    project=project,
                    query_id=candidates[0].query_id,
                    annotator=person,
                    kind=Judgment.Kind.PREFERENCE,
                    left=candidates[left],
                    right=candidates[right],
                    value=1 - vote if person.name == "reversed" else vote,
                    steps=3,
                    active_ms=2000,
                )
            )
    Judgment.objects.bulk_create(judgments)
    return dict(zip(names, people, strict=True))
