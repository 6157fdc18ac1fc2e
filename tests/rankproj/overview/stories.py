"""Things that happen to a project, each a method, for the table in `test_next_step.py`."""

from html import unescape

import numpy as np
from django.utils import timezone

from annotations.data.changes import note_candidates_changed
from annotations.data.rankings import publish_ranking, write_scores
from annotations.importing.withdrawing import start_withdrawal
from annotations.index import load_index
from annotations.models import Annotator, Candidate, Field, Import, Judgment, Query, Ranking
from annotations.review.exclusion import set_standing
from projects.jobs import enqueue
from projects.models import Job
from tests.building import add_graded_queries, add_judgment, add_query, annotator_named
from tests.evaluation.duels import arena
from training.reports.learning_curve import CURVE
from training.runs.retraining import start_due_runs
from training.runs.starting import start_run

API = "/api/v1/projects/shop/"


class Story:
    def __init__(self, project, api, pages, configure, run_jobs):
        self.project, self.api, self.pages = project, api, pages
        self.configure, self._run_jobs = configure, run_jobs

    def run_jobs(self):
        """But for the learning curve, which would level off on data this easy. It has a test of its own."""
        Job.objects.filter(kind=CURVE.name, status="queued").update(
            status="cancelled", key="", finished_at=timezone.now()
        )
        self._run_jobs()

    def step(self):
        """The API's, once the page has been seen to say the same."""
        step, page = self.api.get(f"{API}overview/").json()["next_step"], self.pages.get("/p/shop/overview/")
        assert all(step[part] in unescape(page.text) for part in ("title", "why", "action", "page"))
        assert ("Decline model" in page.text) == bool(step["decline"])
        return step

    def follow(self):
        """As a program would."""
        step = self.step()
        path, body = ("duels/", step["duel"]) if step["duel"] else ("runs/", step["options"])
        self._post(path, body if body or step["duel"] else {"kind": "ranknet"})
        self.run_jobs()

    def decline(self):
        self._post(f"models/{self.step()['decline']}/decline/")

    def promote(self):
        self._post(f"models/{self.project.model_versions.count()}/promote/")

    def roll_back(self):
        self._post("models/roll-back/")

    def _post(self, path, body=None):
        response = self.api.post(API + path, body or {}, format="json")
        assert response.status_code < 300, response.text

    # Data

    def queries(self, count=3, size=arena.SIZE, split="train"):
        start = self.project.queries.count()
        for number in range(start, start + count):
            features = [[place + number % 2 * place**2] for place in range(size)]
            add_query(self.project, f"q{number}", size, split=split, features=features)
        self.project.note_change()

    def add_candidates(self):
        self.queries(1, 3)
        note_candidates_changed(self.project)
        self.run_jobs()

    def graded(self, count=36):
        add_graded_queries(self.project, queries=count)
        self.project.note_change()

    def ranking(self, name, noise, seed=0):
        arena.add_run(self.project, name, noise, seed)

    def backward_ranking(self):
        index = load_index(self.project)
        ranking = self.project.rankings.create(name="backward", kind=Ranking.Kind.IMPORTED)
        write_scores(ranking, index, -np.array([arena.relevance(doc_id) for doc_id in index.doc_ids], float))
        publish_ranking(ranking)

    def snapshot(self, name, search, noise=1, **features):
        ranking, source = arena.add_run(self.project, name, noise), self.project.imports.first()
        self.project.snapshots.create(
            source=source, ranking=ranking, engine="live", search=search, top=9, features=features
        )

    def scheduled_engine(self):
        self.project.engines.create(name="live", server="live", every_hours=24)

    def job(self, kind, status="queued", **fields):
        Job.objects.filter(pk=enqueue(self.project, kind).pk).update(status=status, **fields)

    def cancel_jobs(self):
        Job.objects.filter(status="queued").update(status="cancelled")

    def file_of_votes(self, split):
        source = self.project.imports.create(name=f"{split}.csv", status=Import.Status.PUBLISHED)
        self.votes(1, split=split, source=source)

    def withdraw(self, name):
        start_withdrawal(self.project.imports.get(name=name), None)

    def hide_features(self, *names):
        Field.objects.filter(name__in=names).update(feature=False)

    # Answers

    def votes(self, count, value=0.0, by=None, split="train", **fields):
        """Each about another pair, going round the queries."""
        queries = list(Query.objects.filter(split=split).order_by("pk"))
        for number in range(count):
            turn, query = divmod(number, len(queries))
            first, *others = Candidate.objects.filter(query=queries[query]).order_by("pk")
            add_judgment(self.project, first, others[turn % len(others)], value, by, **fields)

    def judge_model(self, name):
        annotator_named(self.project, name, is_model=True)

    def judge_all(self):
        while arena.answer(self.api, 20):
            pass

    def fight(self):
        arena.fight(self.api, self.api, self.api.get(f"{API}duels/").json()["results"][0])

    def exhaust_duel(self, lead_at_most):
        self.project.duels.update(outcome="exhausted", high=lead_at_most)

    def stop_duel(self):
        self._post(f"duels/{self.project.duels.latest('pk').pk}/stop/")

    def exclude(self, name, excluded=True):
        set_standing(Annotator.objects.get(name=name), excluded=excluded)
        self.run_jobs()

    def erase_answers(self, name):
        Judgment.objects.filter(annotator__name=name).delete()
        self.project.note_change()

    # Runs

    def start(self, **options):
        start_run(self.project, {"kind": "ranknet", **options})

    def train(self, **options):
        self.start(**options)
        self.run_jobs()

    def retrain_automatically(self):
        start_due_runs()
        self.run_jobs()
