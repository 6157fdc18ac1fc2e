"""One project on a server."""

import io
import json
import os
import shutil
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from datetime import datetime
from email.utils import parsedate_to_datetime
from itertools import count
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Self
from urllib.parse import quote

import httpx
from tqdm.auto import tqdm

from tiebreak.connection import Connection, TiebreakError, body_of
from tiebreak.uploads import Table, as_upload

if TYPE_CHECKING:
    import polars as pl

SECONDS_BETWEEN_LOOKS = 1.0
_UNFINISHED = ("queued", "running")

Json = dict[str, Any]


class Report(dict[str, Any]):
    """What the API returned."""

    def frame(self, part: str | None = None) -> "pl.DataFrame":
        """One of its lists, such as `per_query`, or by default its own figures as one row."""
        import polars as pl  # Slow to load, and commands have no need of it.

        own = {name: value for name, value in self.items() if not _is_table(value)}
        rows = (self[part] if part else own) or []
        return pl.json_normalize(rows, infer_schema_length=None, strict=False)


class Client:
    """`url` and `token` are by default those in TIEBREAK_URL and TIEBREAK_TOKEN."""

    def __init__(self, project: str, url: str | None = None, token: str | None = None) -> None:
        self.project = project
        url, token = url or os.environ.get("TIEBREAK_URL", ""), token or os.environ.get("TIEBREAK_TOKEN", "")
        self._connection = Connection(url.strip(), token.strip())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._connection.close()

    def get(self, path: str, **parameters: Any) -> Any:
        """Any endpoint under the project, such as `models/`."""
        return body_of(self._send("GET", path, params=_given(parameters)))

    def every(self, path: str, **parameters: Any) -> Iterator[Json]:
        """The items of a list, from all of its pages."""
        for number in count(1):
            page = self.get(path, page=number, page_size=1000, **parameters)
            yield from page["results"]
            if not page["next"]:
                return

    def post(self, path: str, **body: Any) -> Any:
        return body_of(self._send("POST", path, json=_given(body)))

    def create(self, **settings: Any) -> bool:
        """Makes the project unless it is there, and says whether it did."""
        try:
            self.get("")
        except TiebreakError as error:
            if error.code != "not_found":
                raise
            self._connection.send("POST", "projects/", json={"slug": self.project, **settings})
            return True
        return False

    def delete(self, confirm: str) -> None:
        """Deletes the project for good. `confirm` is its short name again."""
        self._send("DELETE", "", params={"confirm": confirm})

    def ingest(
        self, *tables: Table, split: str | None = None, dry_run: bool = False, **mapping: Any
    ) -> Report:
        """Imports files and data frames, all or nothing, and waits. `mapping` says how to read them."""
        form = _given({"split": split, "dry_run": dry_run, "mapping": json.dumps(mapping)})
        with ExitStack() as opened:
            files = [("file", as_upload(table, number, opened)) for number, table in enumerate(tables, 1)]
            source = body_of(self._send("POST", "imports/", data=form, files=files))
        while source["status"] == "staging":
            self._follow(source["job"])
            source = self.get(f"imports/{source['id']}/")
        if source["status"] == "failed":
            raise TiebreakError(source["error"], remedies=source["remedies"])
        return Report(source)

    def wait(self, job: int) -> Json:
        """Gives the job once it is done. Raises its error if it failed."""
        state = self._follow(job)
        if state["status"] != "done":
            raise TiebreakError(state["error"] or "The job was cancelled.", state["status"])
        return state

    def train(self, **options: Any) -> Report:
        """Trains and waits. Gives the model, whose `name` the reports and duels take."""
        run = self.post("runs/", **options)
        self.wait(run["job"])
        number = self.get(f"runs/{run['id']}/")["model"]
        return Report(self.get(f"models/{number}/"))

    def report(self, ranking: str | int | None = None, **choices: Any) -> Report:
        """The held-out report, by default of the newest model."""
        return self.figures("evaluation/", ranking=ranking, **choices)

    def agreement(self) -> Report:
        return self.figures("agreement/")

    def figures(self, path: str, **choices: Any) -> Report:
        """Any report, such as `evaluation/comparison/`. It waits rather than give older figures."""
        asked_at = None
        while True:
            response = self._send("GET", path, params=_given(choices))
            asked_at, body = asked_at or parsedate_to_datetime(response.headers["Date"]), body_of(response)
            if response.status_code == httpx.codes.ACCEPTED:
                self.wait(body["job"])
                continue
            freshness = body.get("freshness", {"current": True})
            # While people keep judging, no figures stay current.
            if freshness["current"] or datetime.fromisoformat(freshness["computed_at"]) > asked_at:
                return Report(body)
            if freshness["job"]:
                self.wait(freshness["job"])
            else:
                time.sleep(SECONDS_BETWEEN_LOOKS)

    def duel(self, ranking: str, against: str | None = None, *, wait: bool = False, **terms: Any) -> Report:
        """Starts that duel if there is none, and gives where it stands, or with `wait` how it ended."""
        asked = _given({"ranking": ranking, "against": against, **terms})
        duel = body_of(self._send("POST", "duels/", json=asked, repeatable=True))
        if not wait:
            return Report(duel)
        with tqdm(desc="Waiting for annotators", unit=" judgments", leave=False, disable=None) as bar:
            while duel["outcome"] == "open":
                bar.update(duel["judgments"] - bar.n)
                time.sleep(SECONDS_BETWEEN_LOOKS)
                duel = self.get(f"duels/{duel['id']}/")
        return Report(duel)

    def rank(
        self, query: str | None = None, candidates: Sequence[str | Json] | None = None, **options: Any
    ) -> Report:
        """Its `results` are best first. The options are `query_id`, `model` and `explain`."""
        asked = _given({"query": query, "candidates": candidates and list(candidates), **options})
        return Report(body_of(self._send("POST", "rank/", json=asked, repeatable=True)))

    def export(self, what: str, to: str | os.PathLike[str] | IO[bytes], **options: Any) -> str:
        """Writes an export, or the `archive`. Gives the server's note on what it left out, if any."""
        if not isinstance(to, str | os.PathLike):
            return self._download(what, to, _given(options))
        formats = {export["name"]: export["formats"] for export in self.every("exports/")}
        if (suffix := Path(to).suffix[1:].lower()) in formats.get(what, ()):
            options.setdefault("format", suffix)
        # A download that breaks off must not replace an earlier one.
        with tempfile.TemporaryFile() as whole:
            note = self._download(what, whole, _given(options))
            whole.seek(0)
            with Path(to).open("wb") as file:
                shutil.copyfileobj(whole, file)
        return note

    def table(self, what: str, **options: Any) -> "pl.DataFrame":
        """`judgments`, `pairs`, `grades`, `queries` or `candidates`."""
        import polars as pl

        self.export(what, lines := io.BytesIO(), format="jsonl", **options)
        return pl.read_ndjson(lines.getvalue(), infer_schema_length=None) if lines.tell() else pl.DataFrame()

    def _download(self, what: str, file: IO[bytes], options: Json) -> str:
        path = f"exports/{quote(what, safe='')}/"
        if what == "archive":
            path = "archive/"
            self.wait(body_of(self._send("POST", path, repeatable=True))["id"])
        with closing(self._send("GET", path, params=options, stream=True)) as response:
            try:
                file.writelines(response.iter_bytes())
            except httpx.TransportError as error:
                raise self._connection.lost(error) from None
        return response.headers.get("Tiebreak-Note", "")

    def _follow(self, job: int) -> Json:
        pause = SECONDS_BETWEEN_LOOKS / 20
        with tqdm(total=1, bar_format="{percentage:3.0f}% {bar} {desc}", leave=False, disable=None) as bar:
            while True:
                time.sleep(pause)
                if (state := self.get(f"jobs/{job}/"))["status"] not in _UNFINISHED:
                    return state
                bar.n, pause = state["progress"], min(1.5 * pause, SECONDS_BETWEEN_LOOKS)
                bar.set_description_str(state["message"] or "Waiting for a worker")

    def _send(self, method: str, path: str, **how: Any) -> httpx.Response:
        while True:
            try:
                return self._connection.send(method, f"projects/{quote(self.project, safe='')}/{path}", **how)
            except TiebreakError as error:
                # Nothing was done, since a model has yet to score some candidates.
                if error.code != "unscored":
                    raise
            time.sleep(SECONDS_BETWEEN_LOOKS)


def _given(values: Mapping[str, Any]) -> Json:
    return {name: value for name, value in values.items() if value is not None}


def _is_table(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(row, dict) for row in value)
