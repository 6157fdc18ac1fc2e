"""Builds the demo as a team would: files go through the importer, and runs through the pipeline."""

from random import Random

from django.core.files.base import ContentFile

from annotations.importing.starting import import_files
from projects.creation import create_project
from projects.jobs.inline import running_jobs_here
from projects.models import Project
from projects.web.json import to_json
from rankproj.demo.crowd import rounds_of_votes
from rankproj.demo.shop import Row, candidate_rows, make_catalogue, make_searches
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
    random = Random(0)
    catalogue = make_catalogue(random)
    searches = make_searches(random, catalogue)
    rounds = rounds_of_votes(random, searches, until=project.created_at)
    shop = {
        "products": [product.row for product in catalogue],
        "queries": [search.row for search in searches],
        "candidates": [row for search in searches for row in candidate_rows(random, search)],
    }
    for done, votes in enumerate(rounds):
        if versions_of(project).count() > done:
            continue
        _import(project, {**({} if done else shop), f"simulated-votes-{done + 1}": votes})
        with running_jobs_here():
            start_run(project, {"kind": "ranknet"}, trigger="Setting up the demo")
    promote(versions_of(project)[0], reason="Setting up the demo")
    Project.objects.filter(pk=project.pk).update(slug=slug)


def _import(project: Project, tables: dict[str, list[Row]]) -> None:
    files = [ContentFile(b"\n".join(map(to_json, rows)), f"{name}.jsonl") for name, rows in tables.items()]
    import_files(project, files)
