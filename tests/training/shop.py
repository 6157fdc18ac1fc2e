"""A small catalogue with text, for tests of features and serving."""

import numpy as np
import orjson
from django.core.files.base import ContentFile

from annotations.importing.starting import start_import
from formats.mapping import Mapping
from projects.jobs.inline import running_jobs_here
from training.runs.starting import start_run
from training.runs.versions import versions_of

COLOURS = ["red", "blue", "green", "black", "white", "grey"]
THINGS = ["desk", "lamp", "chair", "shelf", "sofa"]
DOCUMENTS = {
    f"{colour}-{thing}": {
        "title": f"{colour.title()} {thing}",
        "body": f"A {thing} for every room" + " and more" * len(colour),
        "sales": 2 ** (5 * row + column) % 100_003 * (1 + 500 * (row == column == 4)),
    }
    for row, colour in enumerate(COLOURS)
    for column, thing in enumerate(THINGS)
}


def candidate_rows():
    random = np.random.default_rng(0)
    for number, wanted in enumerate(DOCUMENTS):
        for rank, doc_id in enumerate(
            dict.fromkeys([*random.choice(list(DOCUMENTS), 7).tolist(), wanted]), 1
        ):
            yield {
                "query_id": f"q{number}",
                "query": wanted.replace("-", " "),
                "split": "train" if number % 4 else "test",
                "doc_id": doc_id,
                "rank": rank,
                "clicks": round(random.random(), 3),
                "grade": len(set(wanted.split("-")) & set(doc_id.split("-"))),
            }


def import_rows(project, *tables):
    files = [
        ContentFile(b"\n".join(map(orjson.dumps, rows)), name=f"table{number}.jsonl")
        for number, rows in enumerate(tables)
    ]
    with running_jobs_here():
        source = start_import(project, files, Mapping())
    source.refresh_from_db()
    return source


def add_shop(project):
    import_rows(
        project, [{"doc_id": doc_id, **fields} for doc_id, fields in DOCUMENTS.items()], candidate_rows()
    )


def train(project, kind="ranknet", **options):
    with running_jobs_here():
        start_run(project, {"kind": kind, **options})
    return versions_of(project)[0]
