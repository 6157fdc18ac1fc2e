"""Has a release store generated data with judging under way, and records what it said of that data.

    PYTHONPATH=CLONE_OF_THE_RELEASE python tests/released/make.py tests/released/VERSION/sqlite

With DATABASE_URL naming an empty database, it makes VERSION/postgresql. Run it once for each release,
and never make an earlier release's files again. All answers are simulated.
"""

import io
import json
import os
import random
import shutil
import sys
import tempfile
from itertools import combinations, cycle, product
from pathlib import Path

import django
import numpy as np

DATA = Path(tempfile.mkdtemp())
os.environ.update(
    DJANGO_SETTINGS_MODULE="rankproj.settings", TIEBREAK_DATA_DIR=str(DATA), TIEBREAK_SECRET_KEY="for tests"
)
django.setup()

from django.core.management import call_command  # noqa: E402
from django.db import connection  # noqa: E402
from portrait import Api, portrait, run_jobs  # noqa: E402

from projects.models import Job  # noqa: E402
from rankmath import Ranker  # noqa: E402

WOODS, PIECES = ["oak", "pine", "teak", "ash"], ["desk", "bed", "café table"]
QUERIES = [f"{wood} {piece}" for wood, piece in product(WOODS, PIECES)]
TITLES = ["Solid {0} {1}", "{0} {1}, flat-packed", "Steel {1}", "Oil for {0}", "Reading lamp", "Wool rug"]
GRADES = [3, 2, 1, 1, 0, 0]
draw = random.Random(0)


def command(*arguments):
    call_command(*arguments, stdout=(printed := io.StringIO()))
    return printed.getvalue().strip()


def join(slug, **roles):
    return {
        name: command("adduser", name, "--project", slug, "--role", role, "--token")
        for name, role in roles.items()
    }


def send(admin, name, rows):
    """As an upload, so that no path is stored."""
    text = "\n".join(json.dumps(row) for row in rows)
    return admin.call("POST", "imports/", files={"file": (f"{name}.jsonl", text.encode())}).json()


def load(admin, name, rows):
    source = send(admin, name, rows)
    run_jobs()
    return source


def candidates(queries):
    for number, query in enumerate(queries):
        ranks = draw.sample(range(1, 7), 6)
        for position, title in enumerate(TITLES):
            yield {
                "query_id": f"q{number:02}",
                "query": query,
                "split": "train" if number % 3 else "test",
                "doc_id": f"00{position}",
                "title": title.format(*query.split(maxsplit=1)),
                "clicks": GRADES[position] * 8 + draw.randrange(20),
                "rank": ranks[position],
            }


def grades(annotator, numbers, **more):
    for number, position in product(numbers, range(6)):
        grade = min(3, GRADES[position] + (draw.random() < 0.2))
        row = {"query_id": f"q{number:02}", "doc_id": f"00{position}", "grade": grade}
        yield {**row, "annotator": annotator, **more}


def votes(numbers, **more):
    for number, (left, right) in product(numbers, combinations(range(3), 2)):
        yield {"query_id": f"q{number:02}", "left": f"00{left}", "right": f"00{right}", **more}


def judge(person, count, choices):
    answered = person.take(count)
    for assignment, choice in zip(answered, cycle(choices)):
        if assignment["to_grade"]:
            person.answer(assignment, grades={side: draw.randrange(4) for side in assignment["to_grade"]})
        else:
            person.answer(assignment, choice=choice, active_ms=draw.randrange(900, 9000))
    return answered


def train(admin, **options):
    admin.post("runs/", **options)
    run_jobs()


def build_shop(admin, first, second, careless):
    load(admin, "candidates", candidates(QUERIES))
    load(admin, "grades", grades("imported", range(9)))
    load(admin, "model-grades", grades("a-model", [1, 3, 10], annotator_kind="model"))
    load(admin, "anonymous", [*votes([1, 2], choice="left")] * 2 + [*votes([2], choice="right")])
    mistake = load(admin, "mistake", [{"query_id": "wrong", "query": "no", "doc_id": "x", "title": "No"}])
    admin.post(f"imports/{mistake['id']}/withdraw/")
    run_jobs()

    admin.patch("", instructions="Pick the better one.", held_out_effort=0.4, overlap_share=0.3)
    admin.post("gold/", query_id="q11", left="000", right="005", choice="left")
    answered = judge(first, 16, ["left", "right", "tie", "neither", "left", "cant_judge"])
    first.answer(answered[0], choice="undo")
    first.answer(answered[1], choice="left", comment="On second thought, “left”.\n=1+1")
    judge(careless, 6, ["right"])
    admin.patch("", asking="grade")
    judge(second, 4, [None])
    admin.patch("", asking="how_much", instructions="Say by **how much**.")
    judge(second, 10, ["left_slightly", "right", "right_slightly", "left"])
    admin.post("rulings/", query_id="q02", left="000", right="001", choice="left")
    admin.post("rulings/", query_id="q04", left="002", grade=2)
    (excluded,) = [pk for pk, name in admin.listed("annotators/", "id", "name") if name == "careless"]
    admin.patch(f"annotators/{excluded}/", excluded=True)

    train(admin, kind="ranknet")
    load(admin, "replaced", [{"query_id": "q01", "doc_id": "002", "title": "Steel bed, now in white"}])
    train(admin, kind="lambdamart", for_export=True)
    train(admin, kind="ranknet", scaling="query")
    admin.post("models/2/promote/", reason="To try trees.")
    admin.post("pairs/", pairs=[{"query_id": "q10", "left": "001", "right": "004"}], overlap=2)
    judge(first, 5, ["left", "tie"])
    run_jobs()
    return {"first": first.take(4), "second": second.take(2)}


def build_graded(admin, first):
    load(admin, "candidates", candidates(QUERIES[:3]))
    admin.patch("", asking="grade")
    admin.post("gold/", query_id="q02", left="000", grade=3)
    judge(first, 3, [None])
    run_jobs()
    return {"first": first.take(2)}


def download_models(admin, folder):
    predicted = {}
    for number in (1, 2):
        text = admin.call("GET", f"models/{number}/download/json/").text
        (folder / f"model-{number}.json").write_text(text)
        ranker = Ranker.from_json(text)
        features = np.random.default_rng(0).uniform(0, 30, (6, len(ranker.feature_names))).round(2)
        predicted[number] = {"features": features.tolist(), "scores": ranker.predict(features).tolist()}
    return predicted


def main(folder):
    folder.mkdir(parents=True)
    tokens = join("graded", owner="admin", first="annotator")
    held = {"graded": build_graded(*(Api("graded", token) for token in tokens.values()))}
    tokens = join("shop", owner="admin", first="annotator", second="annotator", careless="annotator")
    held["shop"] = build_shop(*(Api("shop", token) for token in tokens.values()))
    admin = Api("shop", tokens["owner"])
    admin.get("evaluation/"), admin.get("agreement/")
    said = {
        "tokens": tokens,
        "held": held,
        "projects": {slug: portrait(Api(slug, tokens["owner"])) for slug in held},
    }
    if connection.vendor == "sqlite":
        said["predicted"] = download_models(admin, folder)
    (folder / "said.json").write_text(json.dumps(said, ensure_ascii=False) + "\n")
    command("export", "shop", "archive", "--output", folder / "archive.zip")

    send(admin, "waiting", votes([5], choice="tie", annotator="late"))
    # Jobs name the machine that ran them.
    Job.objects.update(process="")
    with connection.cursor() as cursor:
        cursor.execute("VACUUM")
    command("backup", folder / "backup.zip")
    connection.close()
    if connection.vendor == "sqlite":
        shutil.make_archive(folder / "data-folder", "zip", DATA)
    shutil.rmtree(DATA)


main(Path(sys.argv[1]).resolve())
