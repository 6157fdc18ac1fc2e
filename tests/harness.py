"""Real processes on loopback, for tests and benchmarks: Tiebreak itself, PostgreSQL and Redis."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psycopg
import pytest

TIEBREAK = str(Path(sys.executable).with_name("tiebreak"))
IS_ROOT = os.geteuid() == 0


class MissingProgram(Exception):
    pass


@contextmanager
def skip_if_missing():
    try:
        yield
    except MissingProgram as missing:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(missing))


def find_program(*names, install, folders=()):
    for name in names:
        if path := shutil.which(name, path=os.pathsep.join([*map(str, folders), os.environ["PATH"]])):
            return path
    raise MissingProgram(f"{names[0]} is not installed. On Debian or Ubuntu: apt-get install {install}")


def find_chromium():
    return find_program("chromium", "chromium-browser", "google-chrome", install="chromium")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(condition, what, seconds=120):
    """Gives the condition's first true value."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            if value := condition():
                return value
        time.sleep(0.05)
    raise TimeoutError(f"Gave up waiting for {what}.")


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def sign_in_over_http(client, name, password):
    """Gives an httpx client a session, as the sign-in form would."""
    form = client.get("/", follow_redirects=True)
    fields = {"username": name, "password": password, "csrfmiddlewaretoken": client.cookies["csrftoken"]}
    client.post(form.url, data=fields, follow_redirects=True)
    assert "sessionid" in client.cookies, "Signing in failed."


class Closing:
    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()


class RunningPostgres:
    def __init__(self, port):
        self.port = port

    def new_database(self, copy_of="template1"):
        """The URL of a new database: empty, or a copy of the one at another URL."""
        server, name = f"postgresql://tiebreak@127.0.0.1:{self.port}", f"t{uuid.uuid4().hex}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {copy_of.rpartition('/')[2]}")
        return f"{server}/{name}"


class Postgres(RunningPostgres, Closing):
    """`options` are added to the server's command line."""

    def __init__(self, options=""):
        super().__init__(free_port())
        self.options = options
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
        self.bin = Path(find_program("initdb", install="postgresql", folders=debian)).resolve().parent
        self.folder = Path(tempfile.mkdtemp(prefix="tiebreak-postgres-"))
        if IS_ROOT:
            shutil.chown(self.folder, "nobody")
        self._run(
            "initdb", "--username=tiebreak", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"
        )
        self.start()

    def _run(self, program, *arguments):
        command = [self.bin / program, "-D", self.folder / "data", *arguments]
        # PostgreSQL refuses to run as root.
        subprocess.run(
            command, user="nobody" if IS_ROOT else None, cwd=self.folder, check=True, capture_output=True
        )

    @property
    def pid(self):
        return int((self.folder / "data" / "postmaster.pid").read_text().split()[0])

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder} {self.options}"
        self._run("pg_ctl", "start", "--wait", "-l", self.folder / "log", "-o", options)

    def stop(self):
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def close(self):
        self.stop()
        shutil.rmtree(self.folder)


class Redis(Closing):
    """Keeps nothing on disk, so killing it loses its data."""

    def __init__(self):
        self.program = find_program("redis-server", install="redis-server")
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.start()

    def start(self):
        command = [self.program, "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL, cwd=tempfile.gettempdir())
        wait_for(lambda: is_listening(self.port), "Redis")

    def close(self):
        self.process.kill()
        self.process.wait()


class Site(Closing):
    """An installation in `folder`, driven as its users would drive it. `env` adds settings."""

    def __init__(self, folder, program=TIEBREAK, **env):
        self.folder, self.program = Path(folder), str(program)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = self.folder / "log"
        self.env = {
            **os.environ,
            "TIEBREAK_DATA_DIR": str(self.folder / "data"),
            "DATABASE_URL": "",
            "REDIS_URL": "",
        }
        self.env.update(env, DJANGO_SETTINGS_MODULE="rankproj.settings")
        self.processes = []

    def run(self, *arguments, check=True):
        command = [self.program, *map(str, arguments)]
        result = subprocess.run(command, env=self.env, cwd=self.folder, capture_output=True, text=True)
        if check and result.returncode:
            raise RuntimeError(f"{' '.join(command)} failed:\n{result.stderr}")
        return result

    def python(self, code):
        """Runs code inside the installation, and gives what it printed."""
        return self.run("shell", "--no-imports", "-c", code).stdout

    def start(self, *arguments):
        with self.log.open("ab") as log:
            command = [self.program, *map(str, arguments)]
            process = subprocess.Popen(command, env=self.env, cwd=self.folder, stdout=log, stderr=log)
        self.processes.append(process)
        return process

    def serve(self, *arguments):
        process = self.start("serve", "--port", self.port, *arguments)

        def ready():
            if process.poll() is not None:
                raise RuntimeError(f"The server stopped:\n{self.log.read_text()}")
            return httpx.get(f"{self.url}/readyz", timeout=60, trust_env=False).is_success

        wait_for(ready, "the server", seconds=300)
        return process

    def admin_password(self):
        return wait_for(lambda: re.search(r"Password: (\S+)", self.log.read_text()), "the password")[1]

    def token(self, name, project, role):
        return self.run("adduser", name, "--project", project, "--role", role, "--token").stdout.strip()

    def tokens(self, project, people):
        """For several (name, role), at the cost of one process."""
        commands = [["adduser", n, "--project", project, "--role", role, "--token"] for n, role in people]
        code = f"from django.core.management import call_command\nfor one in {commands}: call_command(*one)"
        return self.python(code).split()

    def api(self, project, token):
        base_url, headers = f"{self.url}/api/v1/projects/{project}/", {"Authorization": f"Token {token}"}
        return httpx.Client(base_url=base_url, headers=headers, timeout=120, trust_env=False)

    def close(self):
        for process in self.processes:
            process.send_signal(signal.SIGTERM)
        for process in self.processes:
            process.wait(60)
        self.processes = []
