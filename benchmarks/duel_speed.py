"""How soon a duel on many queries has pairs for annotators, and how fast they can judge with it open."""

import argparse
import tempfile
import time
import uuid

import httpx

from tests.harness import Site, wait_for

CANDIDATES = 20
_BUILD = """
import numpy as np
from annotations.data.rankings import publish_ranking, write_scores
from annotations.index import load_index
from annotations.models import Candidate, Import, Query
from projects.creation import create_project
from projects.db.bulk import insert_rows

project = create_project("large")
source = Import.objects.create(project=project, status="published")
names = [(str(number), f"{{number * 7919 % 1000003:016x}}") for number in range({queries})]
insert_rows(Query, ["query_id", "twin_key"], names, split="train", project=project, source=source)
pks = Query.objects.values_list("pk", flat=True)
rows = [(pk, str(place)) for pk in pks for place in range({candidates})]
insert_rows(Candidate, ["query", "doc_id"], rows, source=source)
index, rng = load_index(project), np.random.default_rng(0)
for name in ("old", "new"):
    ranking = project.rankings.create(name=name, kind="imported", source=source)
    write_scores(ranking, index, rng.random(len(index)))
    publish_ranking(ranking)
"""


def judgments_a_second(api: httpx.Client, count: int) -> float:
    """One annotator, one answer to a request. Always choosing the left keeps a duel level."""
    started = time.perf_counter()
    for _ in range(count):
        (assignment,) = wait_for(
            lambda: api.post("assignments/", json={"count": 1}).json()["assignments"], "a pair"
        )
        answer = {"assignment": assignment["id"], "choice": "left", "key": str(uuid.uuid4())}
        api.post("judgments/", json=answer).raise_for_status()
    return count / (time.perf_counter() - started)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--queries", type=int, default=50_000)
    parser.add_argument("--judgments", type=int, default=1000, help="without the duel, and again with it")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Site(folder) as site:
        site.run("migrate")
        site.python(_BUILD.format(queries=options.queries, candidates=CANDIDATES))
        api = site.api("large", site.token("simulated", "large", "admin"))
        site.serve()
        # The guided planner would slow the rate before the duel, and so flatter it.
        api.patch("", json={"planner": "plain"}).raise_for_status()
        judgments_a_second(api, 20)
        without = judgments_a_second(api, options.judgments)

        started = time.perf_counter()
        duel = api.post("duels/", json={"ranking": "new", "margin": 0}).raise_for_status().json()
        replied = time.perf_counter() - started
        wait_for(lambda: api.get(f"duels/{duel['id']}/").json()["disputed_queries"], "the duel's pairs")
        queued = time.perf_counter() - started
        during = judgments_a_second(api, options.judgments)
        answered = api.get(f"duels/{duel['id']}/").json()["judgments"]

    print(f"| A duel on {options.queries:,} queries of {CANDIDATES} candidates | |\n|---|--:|")
    print(f"| `POST duels/` answers | {replied:.2f} s |\n| Its pairs are in the queue | {queued:.2f} s |")
    print(f"| Judgments a second, before it | {without:.0f} |")
    print(f"| Judgments a second, during it ({answered:,} were its own) | {during:.0f} |")


if __name__ == "__main__":
    main()
