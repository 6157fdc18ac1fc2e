"""The manual's example and the commands, against a real server. This process may not touch a database."""

import io
import json
import re
import zipfile
from contextlib import redirect_stdout
from pathlib import Path

import httpx
import pandas as pd
import pytest
from django.core.management import CommandError, call_command

from tests.building import write_letor
from tiebreak import Client, TiebreakError

MANUAL = Path(__file__).parents[2] / "docs" / "api.md"


@pytest.fixture
def server(site, monkeypatch, tmp_path):
    site.serve()
    account = {"username": "admin", "password": site.admin_password()}
    token = httpx.post(f"{site.url}/api/v1/tokens/", json=account, timeout=60, trust_env=False).json()[
        "token"
    ]
    for name, value in {"TIEBREAK_URL": site.url, "TIEBREAK_TOKEN": token, "no_proxy": "127.0.0.1"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(tmp_path)
    return site


def command(*arguments):
    with redirect_stdout(io.StringIO()) as printed:
        call_command(*map(str, arguments))
    return printed.getvalue()


def test_the_manuals_example_and_a_pandas_frame(server):
    exec(re.search(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1], {})
    assert json.loads(Path("model.json").read_text())

    shop = Client("shop")
    frame = pd.DataFrame({"query": ["rug"], "title": ["Größe, “L”"]}, pd.Index(["007"], name="doc_id"))
    assert shop.ingest(frame, split="test")["counts"]["held_out_queries"] == 1
    assert "007" in shop.table("candidates")["doc_id"]
    assert shop.report().frame("per_query").columns == ["query_id", "ndcg"]
    assert len(shop.report().frame()) == len(shop.agreement().frame()) == 1
    with pytest.raises(TiebreakError, match="not a valid choice") as raised:
        shop.train(kind="magic")
    assert list(raised.value.fields) == ["kind"]


def test_the_commands_of_a_ci_job(server, tmp_path):
    (unclear := tmp_path / "unclear.csv").write_text("query,doc_id,grade\noak,1,-1\noak,2,2\n")
    with pytest.raises(CommandError, match=r"(?s)To settle it.*--value=-1="):
        command("ingest", "shop", unclear)
    with pytest.raises(CommandError, match="no such project"):
        command("report", "shop")

    assert "Imported into shop: 40 queries" in command("ingest", "shop", write_letor(tmp_path / "graded.txt"))
    assert "Would import" in command("ingest", "shop", unclear, "--value=-1=0", "--dry-run")
    assert json.loads(command("train", "shop", "--model", "ranknet", "--json"))["name"] == "Model 1"
    assert command("report", "shop", "--model", 1) == server.run("report", "shop").stdout
    assert command("agreement", "shop")

    for name, order in ("today", "abc"), ("new", "cba"):
        lines = [
            f"n{n} Q0 {doc} {rank} {-rank} {name}" for n in range(30) for rank, doc in enumerate(order, 1)
        ]
        Path(f"{name}.run").write_text("\n".join(lines))
    command("ingest", "shop", "today.run", "new.run")
    duel = "duel", "shop", "new"
    with pytest.raises(CommandError, match="outcome is “open”"):
        command(*duel, "--fail-if", "open")
    assert "Duel 1: exhausted" in command(*duel, "--stop")

    command("export", "shop", "judgments", "-o", "judgments.jsonl")
    assert len([json.loads(line) for line in Path("judgments.jsonl").read_text().splitlines()]) == 320
    command("export", "shop", "archive", "-o", "shop.zip")
    assert zipfile.is_zipfile("shop.zip")

    with pytest.raises(CommandError, match="TIEBREAK_URL is set"):
        command("rankings", "shop")
    command("delete", "shop", "--yes")
    assert Client("shop").create()
