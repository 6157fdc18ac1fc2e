"""Two runs over candidates whose ids give away their relevance, and a simulated annotator who reads them."""

import uuid

import numpy as np

from annotations.data.rankings import publish_ranking, write_scores
from annotations.index import load_index
from annotations.models import Ranking
from tests.building import add_query

API = "/api/v1/projects/shop/"
SIZE = 6


def relevance(doc_id):
    return int(doc_id[1:] or 0) // 2


def add_queries(project, count, start=0, **fields):
    return [add_query(project, f"q{number}", SIZE, **fields) for number in range(start, start + count)]


def add_run(project, name, noise, seed=0):
    """The more noise, the worse the run."""
    index = load_index(project)
    truth = np.array([relevance(doc_id) for doc_id in index.doc_ids])
    ranking = Ranking.objects.filter(project=project, name=name).first()
    ranking = ranking or Ranking.objects.create(project=project, name=name, kind=Ranking.Kind.IMPORTED)
    write_scores(ranking, index, truth + noise * np.random.default_rng(seed).normal(size=len(index)))
    publish_ranking(ranking)
    return ranking


def truthful(assignment):
    grades = {side: relevance(assignment[side]["doc_id"]) for side in ("left", "right")}
    if assignment["to_grade"]:
        return {"grades": {side: grades[side] for side in assignment["to_grade"]}}
    return {"choice": ["tie", "left", "right"][np.sign(grades["left"] - grades["right"])]}


def answer(api, count, choose=truthful):
    """Takes and answers up to `count` assignments, and gives them."""
    assignments = api.post(f"{API}assignments/", {"count": count}).json()["assignments"]
    bodies = [{"assignment": one["id"], "key": str(uuid.uuid4()), **choose(one)} for one in assignments]
    assert not bodies or api.post(f"{API}judgments/", bodies).status_code == 201
    return assignments


def fight(engineer, judge, duel, choose=truthful):
    """Answers until the duel has ended, and gives it."""
    while duel["outcome"] == "open":
        assert answer(judge, 20, choose), "An open duel has nothing to ask."
        duel = engineer.get(f"{API}duels/{duel['id']}/").json()
    return duel
