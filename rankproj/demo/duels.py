"""The demo's duels, which simulated annotators answer as they would at the desk."""

from random import Random

import numpy as np

from annotations.models import Candidate, Judgment
from evaluation.duels.drawing import DrawnPairs
from evaluation.duels.following import find_duel, stop
from evaluation.duels.results import Results
from evaluation.duels.starting import resume, start_duel
from evaluation.models import Duel
from formats.choices import VOTES
from projects.models import Project
from rankproj.demo.crowd import CROWD, vote
from rankproj.demo.shop import Search
from training.runs.versions import versions_of

ANSWERS_A_TURN = 20
ANSWERS_IN_THE_OPEN_DUEL = 100


def add_duels(project: Project, searches: list[Search]) -> None:
    """The newest model beats the shop's own order, and is part way through a duel with the model before."""
    newest, previous = versions_of(project)[:2]
    random = Random(0)
    finished, _ = start_duel(project, newest.ranking, draw_here=True)
    while finished.is_open:
        finished = _answer_some(finished, searches, random)
    begun, _ = start_duel(project, newest.ranking, previous.ranking, draw_here=True)
    while begun.is_open and begun.judgments < ANSWERS_IN_THE_OPEN_DUEL:
        begun = _answer_some(begun, searches, random)
    # These answers did not come through the queue, which still holds their pairs until it is filled afresh.
    resume(stop(begun))


def _answer_some(duel: Duel, searches: list[Search], random: Random) -> Duel:
    project, results, pairs = duel.project, Results.of(duel), DrawnPairs.of(duel)
    settled = np.flatnonzero(~results.awaited)
    next_pairs = pairs[np.setdiff1d(np.arange(len(pairs)), settled)[:ANSWERS_A_TURN]].candidates
    candidates = Candidate.objects.select_related("query").in_bulk(next_pairs.ravel().tolist())
    annotators = dict(project.annotators.values_list("name", "pk"))
    by_id, judgments = {search.query_id: search for search in searches}, []
    for pks in next_pairs.tolist():
        left, right = (candidates[pk] for pk in random.sample(pks, 2))
        search = by_id[left.query.query_id]
        products = {product.sku: product for product in search.results}
        (judge,) = random.choices(CROWD, [judge.workload for judge in CROWD])
        given = vote(random, judge, search, products[left.doc_id], products[right.doc_id])
        judgments.append(
            Judgment(
                project=project,
                query=left.query,
                annotator_id=annotators[judge.name],
                kind=Judgment.Kind.PREFERENCE,
                left=left,
                right=right,
                value=VOTES[given["choice"]],
                steps=3,
                reason=Judgment.Reason.DUEL,
                active_ms=round(1000 * given["seconds"]),
            )
        )
    Judgment.objects.bulk_create(judgments)
    return find_duel(project, duel.pk)
