"""A project for the judging benchmarks. These functions run inside the installation under test."""

import itertools
import json
import math
import random
import uuid

from django.contrib.auth.models import User
from django.db import connection
from django.utils import timezone

from annotations.models import Assignment, Candidate, Document, Field, Import, Judgment, Lane, Query, Question
from annotations.queue.locks import annotator_for
from annotations.queue.queueing import Pair, queue_pairs
from annotations.queue.sql import stored_time
from benchmarks.judging import CANDIDATES, OVERLAP, PASSWORD, QUEUED_A_QUERY, SLUG, texts
from projects.db.bulk import insert_rows
from projects.db.prepared import run
from projects.models import ApiToken, Membership, Project

ALL_PAIRS = list(itertools.combinations(range(CANDIDATES), 2))
random.Random(0).shuffle(ALL_PAIRS)


def _pairs(project: Project, positions: list[tuple[int, int]]) -> list[Pair]:
    rows = Candidate.objects.filter(query__project=project).order_by("pk").values_list("query", "pk")
    by_query = {
        query: [pk for _, pk in group] for query, group in itertools.groupby(rows, lambda row: row[0])
    }
    return [(query, pks[a], pks[b]) for query, pks in by_query.items() for a, b in positions]


def build(pairs: int, annotators: int, planner: str = "manual") -> None:
    """Queues that many pairs of 300-character texts, and prints a token for each annotator.

    With a planner the queries are the same, and it chooses the pairs as they are needed.
    """
    project = Project.objects.create(
        slug=SLUG, name="Benchmark", overlap_rule="fixed", overlap=OVERLAP, planner=planner
    )
    source = Import.objects.create(project=project, status=Import.Status.PUBLISHED)
    Field.objects.create(project=project, source=source, name="text", type="text", shown=True)
    same = {"project": project, "source": source}
    queries = list(texts(math.ceil(pairs / QUEUED_A_QUERY)))
    rows = [(str(number), str(number), text) for number, (text, _) in enumerate(queries)]
    insert_rows(Query, ["query_id", "twin_key", "text"], rows, split="train", **same)
    pks = Query.objects.order_by("pk").values_list("pk", flat=True)
    documents = [
        (pk, f"{pk}-{number}", json.dumps({"text": text}))
        for pk, (_, candidates) in zip(pks, queries, strict=True)
        for number, text in enumerate(candidates)
    ]
    insert_rows(Document, ["query", "doc_id", "content"], documents, **same)
    insert_rows(Candidate, ["query", "doc_id"], [row[:2] for row in documents], source=source)
    if planner == Project.Planner.MANUAL:
        queue_pairs(project, _pairs(project, ALL_PAIRS[:QUEUED_A_QUERY])[:pairs], Judgment.Reason.REQUESTED)

    tokens = []
    for number in range(annotators):
        user = User.objects.create_user(f"annotator{number}", password=None if number else PASSWORD)
        Membership.objects.create(project=project, user=user, role="annotator")
        annotator_for(project, user)
        tokens.append(ApiToken.issue(user, "benchmark")[1])
    run("CREATE TABLE ceiling (choice text)")
    _settle()
    print(json.dumps(tokens))


def store_judgments(total: int) -> None:
    """Adds finished pairs, answered by the same annotators, until about that many judgments are stored."""
    project = Project.objects.get()
    annotators = list(project.annotators.values_list("pk", flat=True))
    earlier = Question.objects.filter(lane=Lane.PLAIN)
    start, count = earlier.count(), max(total - Judgment.objects.count(), 0) // OVERLAP
    pairs = _pairs(project, ALL_PAIRS[QUEUED_A_QUERY:])[start : start + count]
    about, why = ["query", "left", "right"], {"reason": Judgment.Reason.PLANNED}
    full = {"wanted": OVERLAP, "taken": OVERLAP, "lane": Lane.PLAIN, "position": 0}
    insert_rows(Question, about, pairs, project=project, **full, **why)

    now = stored_time(timezone.now())
    answers = [
        (*question, annotator, uuid.uuid4().hex, now)
        for question in earlier.order_by("pk").values_list("pk", *about)[start:]
        for annotator in random.sample(annotators, OVERLAP)
    ]
    names = [*about, "annotator", "key"]
    if connection.vendor == "sqlite":
        run("PRAGMA cache_size = -500000")
    insert_rows(
        Assignment, ["question", *names, "answered_at"], answers, state=Assignment.State.ANSWERED, **why
    )
    vote = {"kind": Judgment.Kind.PREFERENCE, "value": 1, "steps": 3}
    insert_rows(
        Judgment, [*names, "given_at"], (answer[1:] for answer in answers), project=project, **vote, **why
    )
    _settle()
    print(Judgment.objects.count())


def _settle() -> None:
    """Does now what the database would soon do by itself after a bulk load, so that it is not timed."""
    if connection.vendor == "postgresql":
        run("VACUUM ANALYZE")
        run("CHECKPOINT")
    else:
        run("PRAGMA wal_checkpoint(TRUNCATE)")
