"""Simulated annotators who keep answering over HTTP, retrying as the desk does, while things break."""

import csv
import io
import threading
import time
import uuid
from collections import Counter

import httpx

from tests.harness import wait_for


class Crowd:
    def __init__(self, site, project, tokens):
        self.site, self.project = site, project
        self.acknowledged, self.surprises = [], []
        self._stopping = threading.Event()
        clients = [site.api(project, token) for token in tokens]
        self._threads = [
            threading.Thread(target=self._judge, args=[client], daemon=True) for client in clients
        ]

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        self.goes_on()
        return self

    def __exit__(self, failure, *details):
        try:
            if not failure:
                self.goes_on()
        finally:
            self._stopping.set()
        if not failure:
            for thread in self._threads:
                thread.join(120)
            self._check_each_answer_is_stored_once()

    def goes_on(self):
        """Waits until more answers have been acknowledged."""
        enough = len(self.acknowledged) + 3 * len(self._threads)
        wait_for(lambda: self.surprises or len(self.acknowledged) >= enough, "more answers")
        assert self.surprises == []

    def _judge(self, client):
        with client:
            while not self._stopping.wait(0.1):
                for assignment in self._send(client, "assignments/", {"count": 1}).get("assignments", []):
                    key = str(uuid.uuid4())
                    answer = {"assignment": assignment["id"], "choice": "left", "key": key, "comment": key}
                    if self._send(client, "judgments/", answer):
                        self.acknowledged.append(key)

    def _send(self, client, path, body):
        for _ in range(600):
            try:
                response = client.post(path, json=body)
                if response.is_success:
                    return response.json()
                if response.is_client_error:
                    self.surprises.append(response.text)
                    return {}
            except httpx.TransportError:
                pass
            time.sleep(0.2)
        self.surprises.append(f"{path} never succeeded")
        return {}

    def _check_each_answer_is_stored_once(self):
        export = self.site.run("export", self.project, "judgments", "--format", "csv").stdout
        stored = Counter(row["comment"] for row in csv.DictReader(io.StringIO(export)) if row["comment"])
        assert self.surprises == []
        assert stored == Counter(self.acknowledged)
