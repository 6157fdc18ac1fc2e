"""Builds the demo as a team would: rows go through the importer, and runs through the pipeline."""

from datetime import datetime
from functools import lru_cache
from random import Random

from annotations.importing.jobs import import_job
from annotations.importing.loading import import_rows
from formats.rows import Tables
from projects.creation import create_project
from projects.jobs import RunningJob, enqueue
from projects.jobs.inline import running_jobs_here
from projects.models import Project
from rankproj.demo.crowd import rounds_of_votes
from rankproj.demo.duels import add_duels
from rankproj.demo.shop import Product, Search, candidate_rows, make_catalogue, make_searches
from training.runs.promotion import promote
from training.runs.starting import start_run
from training.runs.versions import versions_of

NAME = "Demo: home and garden shop"
INSTRUCTIONS = """\
A shopper typed the query into a home and garden shop. **Which product would they rather find?**

1. The right kind of product beats an accessory for it, and an accessory beats anything else.
2. Of two of the right kind, prefer the one that better fits the colour, material, feature and price asked.
3. If both would serve equally well, it is a tie. If both are the wrong thing, neither is relevant.

The shop is generated, and the answers given before yours came from simulated annotators.
"""


def build_demo(slug: str) -> None:
    """The project takes its `slug` last. Until then every step can be repeated without harm."""
    unfinished = f"{slug}-unfinished"
    project = Project.objects.filter(slug=unfinished, simulated=True).first() or create_project(
        unfinished, NAME, simulated=True, instructions=INSTRUCTIONS.strip()
    )
    for done in range(versions_of(project).count(), len(_rounds(project.created_at))):
        with running_jobs_here():
            enqueue(project, "import_demo", {"round": done})
        with running_jobs_here():
            start_run(project, {"kind": "ranknet"}, trigger="Setting up the demo")
    promote(versions_of(project)[0], reason="Setting up the demo")
    add_duels(project, _shop(Random(0))[1])
    Project.objects.filter(pk=project.pk).update(slug=slug)


@import_job("import_demo")
def import_round(job: RunningJob) -> None:
    tables = _rounds(job.project.created_at)[job.params["round"]]
    import_rows(job, ", ".join(tables), tables)


def _shop(random: Random) -> tuple[list[Product], list[Search]]:
    catalogue = make_catalogue(random)
    return catalogue, make_searches(random, catalogue)


@lru_cache(maxsize=1)
def _rounds(until: datetime) -> list[Tables]:
    """Each round of votes is an import. The shop comes with the first."""
    random = Random(0)
    catalogue, searches = _shop(random)
    rounds = enumerate(rounds_of_votes(random, searches, until=until), 1)
    tables: list[Tables] = [{f"simulated votes {number}": votes} for number, votes in rounds]
    shop = {
        "products": [product.row for product in catalogue],
        "queries": [search.row for search in searches],
        "candidates": [row for search in searches for row in candidate_rows(random, search)],
    }
    return [{**shop, **tables[0]}, *tables[1:]]
