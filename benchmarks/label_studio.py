"""Label Studio as a peer for benchmarks: as `pip` installs it, on loopback, driven through its API alone."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

import httpx
import psutil

from tests.harness import Postgres, free_port, wait_for

VERSION = "1.23.2"
DEFAULT_HOME = Path(tempfile.gettempdir()) / "peers" / "label-studio"
MAX_ANNOTATORS = 32
# Keeps a request under its limit on the size of an upload.
TASKS_A_REQUEST = 100_000
OFFLINE = {
    "COLLECT_ANALYTICS": "false",
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
    "SENTRY_RATE": "0",
    "FRONTEND_SENTRY_RATE": "0",
    "LATEST_VERSION_CHECK": "false",
    "FEATURE_FLAGS_OFFLINE": "true",
}
PAIRWISE = """<View>
  <Header value="$query"/>
  <Pairwise name="better" toName="left,right"/>
  <Text name="left" value="$left"/>
  <Text name="right" value="$right"/>
</View>"""
# Runs in Label Studio's own environment. Its API can add people, but cannot give out their tokens.
SET_UP = """
import json, sys
from label_studio import server
server._setup_env()
server._apply_database_migrations()
from organizations.models import Organization
from rest_framework.authtoken.models import Token
from users.models import User
for name, token in json.load(sys.stdin).items():
    user = User.objects.create_user(email=f"{name}@localhost", password=None)
    team = Organization.objects.first() or Organization.create_organization(
        created_by=user, title="Benchmark", legacy_api_tokens_enabled=True
    )
    team.add_user(user)
    user.active_organization = team
    user.save()
    Token.objects.filter(user=user).update(key=token)
"""


def install(home: Path) -> None:
    if (home / "bin" / "label-studio").exists():
        return
    print(f"Installing Label Studio {VERSION} into {home}", file=sys.stderr)
    subprocess.run([sys.executable, "-m", "venv", home], check=True)
    subprocess.run([home / "bin" / "pip", "install", "--quiet", f"label-studio=={VERSION}"], check=True)


def cpu_seconds(*pids: int) -> float:
    """The CPU time of these processes and all of their descendants, living or finished."""
    total = 0.0
    for root in map(psutil.Process, pids):
        for process in [root, *root.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                total += sum(process.cpu_times()[:4])
    return total


def answer(side: str) -> dict[str, Any]:
    """An annotation as its Pairwise control sends one."""
    result = {"from_name": "better", "to_name": "better", "type": "pairwise", "value": {"selected": side}}
    return {"result": [result], "lead_time": 2.0}


class LabelStudio:
    """A fresh server from the environment in `home`, on SQLite or on a new database of `postgres`."""

    def __init__(self, home: Path = DEFAULT_HOME, postgres: Postgres | None = None) -> None:
        install(home)
        self.home, self.postgres = home, postgres
        self.folder = Path(tempfile.mkdtemp(prefix="label-studio-"))
        self.env = {**os.environ, **OFFLINE, "LABEL_STUDIO_BASE_DATA_DIR": str(self.folder)}
        self.env.pop("DJANGO_SETTINGS_MODULE", None)
        if postgres:
            self.database_url = postgres.new_database()
            url = urlsplit(self.database_url)
            self.env |= {
                "DJANGO_DB": "default",
                "POSTGRE_HOST": str(url.hostname),
                "POSTGRE_PORT": str(url.port),
                "POSTGRE_USER": str(url.username),
                "POSTGRE_NAME": url.path[1:],
            }
        self.tokens = self._stored_tokens()
        self._prepare_database()
        self.url = f"http://127.0.0.1:{(port := free_port())}"
        command = [home / "bin" / "label-studio", "start", "--no-browser", "--internal-host", "127.0.0.1"]
        with (self.folder / "log").open("wb") as log:
            self.process = subprocess.Popen(
                [*command, "--port", str(port)], env=self.env, cwd=self.folder, stdout=log, stderr=log
            )
        self.admin = self._client("admin")
        wait_for(self._is_up, "Label Studio", seconds=900)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.process.terminate()
        self.process.wait()
        shutil.rmtree(self.folder)

    def new_project(self, overlap: int = 1) -> int:
        settings = {"title": "Pairs", "label_config": PAIRWISE, "maximum_annotations": overlap}
        return self.admin.post("projects/", json=settings).raise_for_status().json()["id"]

    def annotator(self, number: int) -> httpx.Client:
        """A client of its own for one of `MAX_ANNOTATORS` people, numbered from 0."""
        return self._client(f"annotator{number}")

    def import_pairs(
        self, project: int, pairs: Iterable[tuple[str, str, str]], answers: Sequence[str] = ()
    ) -> None:
        """Adds a task for each (query, left text, right text), with an annotation for each of `answers`."""
        annotations = [answer(side) for side in answers]
        tasks = [
            {"data": {"query": query, "left": left, "right": right}, "annotations": annotations}
            for query, left, right in pairs
        ]
        for start in range(0, len(tasks), TASKS_A_REQUEST):
            self.import_json(project, json.dumps(tasks[start : start + TASKS_A_REQUEST]).encode())

    def import_json(self, project: int, tasks: bytes) -> int:
        """Sends a ready list of tasks, so that timing it leaves out making the JSON. Gives their number."""
        headers = {"Content-Type": "application/json"}
        response = self.admin.post(f"projects/{project}/import", content=tasks, headers=headers)
        return response.raise_for_status().json()["task_count"]

    def judge(self, annotator: httpx.Client, project: int, side: str = "left") -> bool:
        """One judgment: fetches the next task and answers it. False where none is left."""
        offered = annotator.get(f"projects/{project}/next/")
        if offered.status_code == httpx.codes.NOT_FOUND:
            return False
        task = offered.raise_for_status().json()["id"]
        annotator.post(f"tasks/{task}/annotations/", json=answer(side)).raise_for_status()
        return True

    def export(self, project: int) -> bytes:
        """Every annotated task, as JSON."""
        options = {"exportType": "JSON", "download_resources": "false"}
        return self.admin.get(f"projects/{project}/export", params=options).raise_for_status().content

    def settle(self) -> None:
        """Gives PostgreSQL's planner the statistics that it would gather by itself soon after an import."""
        if self.postgres:
            self._run_tool("psql", "--command", "ANALYZE")

    def cpu_seconds(self) -> float:
        """So far, for the server and its database."""
        return cpu_seconds(self.process.pid, *([self.postgres.pid] if self.postgres else []))

    def _client(self, name: str) -> httpx.Client:
        headers = {"Authorization": f"Token {self.tokens[name]}"}
        return httpx.Client(base_url=f"{self.url}/api/", headers=headers, timeout=3600, trust_env=False)

    def _is_up(self) -> bool:
        if self.process.poll() is not None:
            raise RuntimeError(f"Label Studio stopped:\n{(self.folder / 'log').read_text()}")
        return self.admin.get("projects/").raise_for_status().is_success

    def _stored_tokens(self) -> dict[str, str]:
        path = self.home / "template-tokens.json"
        if not path.exists():
            names = ["admin", *(f"annotator{number}" for number in range(MAX_ANNOTATORS))]
            path.write_text(json.dumps({name: secrets.token_hex(20) for name in names}))
        return json.loads(path.read_text())

    def _prepare_database(self) -> None:
        """Migrating takes most of a minute, so the first start keeps its result for later ones."""
        template = self.home / ("template.sql" if self.postgres else "template.sqlite3")
        sqlite_file = self.folder / "label_studio.sqlite3"
        if template.exists():
            if self.postgres:
                self._run_tool("psql", "--single-transaction", "--set=ON_ERROR_STOP=1", "--file", template)
            else:
                shutil.copy(template, sqlite_file)
            return
        command, people = [self.home / "bin" / "python", "-c", SET_UP], json.dumps(self.tokens).encode()
        subprocess.run(command, input=people, env=self.env, cwd=self.folder, stdout=sys.stderr, check=True)
        draft = template.with_name(f"draft-{self.folder.name}")
        if self.postgres:
            self._run_tool("pg_dump", "--no-owner", "--file", draft)
        else:
            shutil.copy(sqlite_file, draft)
        draft.replace(template)

    def _run_tool(self, program: str, *arguments: str | Path) -> None:
        assert self.postgres
        command = [self.postgres.bin / program, "--dbname", self.database_url, *arguments]
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
