import json
import random
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

ANNOTATORS, QUERIES, OVERLAP = 32, 8, 3
SET_UP = f"""
import json
from django.contrib.auth.models import User
from projects.models import ApiToken, Membership, Project
project = Project.objects.get()
Project.objects.update(overlap_rule="fixed", overlap={OVERLAP}, planner="plain")
users = [User.objects.create(username=f"annotator{{n}}") for n in range({ANNOTATORS})]
Membership.objects.bulk_create(Membership(project=project, user=user, role="engineer") for user in users)
print(json.dumps([ApiToken.issue(user, "tests")[1] for user in users]))
"""


def work(client, seed):
    """Judges until all is done, with retries and passes. Gives what the server acknowledged."""
    chance, acknowledged = random.Random(seed), []
    while True:
        lease = client.post("assignments/", json={"count": chance.randint(1, 4)}).raise_for_status().json()
        if lease["outlook"] in ("done", "with_others"):
            return acknowledged
        answers = []
        for assignment in lease["assignments"]:
            choice = "cant_judge" if seed < 2 and chance.random() < 0.5 else chance.choice(["left", "right"])
            key = str(uuid.uuid4())
            answers.append({"assignment": assignment["id"], "choice": choice, "key": key, "comment": key})
        # The same batch twice at once, as from a browser that gave up waiting.
        with ThreadPoolExecutor() as pool:
            copies = [answers] * chance.randint(1, 2) if answers else []
            for response in pool.map(lambda batch: client.post("judgments/", json=batch), copies):
                response.raise_for_status()
        acknowledged += [answer["key"] for answer in answers]


def test_32_annotators_at_once(site_on_each_database, tmp_path):
    site = site_on_each_database
    rows = [f"q{q},d{d},{'train' if q else 'test'}" for q in range(QUERIES) for d in range(5)]
    (tmp_path / "candidates.csv").write_text("\n".join(["query_id,doc_id,split", *rows]))
    site.run("ingest", "shop", tmp_path / "candidates.csv")
    clients = [site.api("shop", token) for token in json.loads(site.python(SET_UP))]
    site.serve("--no-worker")

    with ThreadPoolExecutor(ANNOTATORS) as pool:
        acknowledged = [key for keys in pool.map(work, clients, range(ANNOTATORS)) for key in keys]
    # What was passed on after others had left is still to be done.
    acknowledged += [key for client in clients[2:8] for key in work(client, ANNOTATORS)]

    stored = clients[0].get("judgments/", params={"page_size": 1000}).json()["results"]
    assert sorted(row["comment"] for row in stored) == sorted(acknowledged)
    pairs = [(row["query_id"], *sorted([row["left"], row["right"]])) for row in stored]
    assert len({(pair, row["annotator"]) for pair, row in zip(pairs, stored, strict=True)}) == len(stored)
    votes = Counter(pair for pair, row in zip(pairs, stored, strict=True) if row["choice"] != "cant_judge")
    assert list(votes.values()) == [OVERLAP] * QUERIES * 10
    assert "Error" not in site.log.read_text()
