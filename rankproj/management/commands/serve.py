import os
import socket
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.utils.crypto import get_random_string

from projects.commands import TiebreakCommand
from projects.errors import Refusal
from rankproj.server.supervisor import Supervisor

EVERY_INTERFACE = ("0.0.0.0", "::")


class Command(TiebreakCommand):
    help = "Migrate, then run the web server and a worker until Ctrl-C."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--demo", action="store_true", help="add a simulated project, once")
        parser.add_argument("--host", default="127.0.0.1", help="default: %(default)s")
        parser.add_argument("--port", type=int, default=8000, help="default: %(default)s")
        parser.add_argument("--no-worker", action="store_true", help="when workers run elsewhere")

    def handle(self, *, demo: bool, host: str, port: int, no_worker: bool, **options: Any) -> None:
        address = _free_address(host, port)
        if demo:
            from rankproj.demo import add_demo  # Loads the whole pipeline, which a plain start doesn't need.

            add_demo()
        name = "localhost" if host in EVERY_INTERFACE else f"[{host}]" if ":" in host else host
        if not settings.PUBLIC_URL:
            os.environ.setdefault("TIEBREAK_ALLOWED_HOSTS", "*" if host in EVERY_INTERFACE else name)

        with Supervisor() as supervisor:
            supervisor.start("rankproj.server.web", address, str(port))
            sign_in = _first_admin()
            while not _listening(address, port) and not supervisor.stopping.wait(0.02):
                if not supervisor.all_running():
                    raise Refusal(f"The web server could not start.\n{sign_in}")
            url = settings.PUBLIC_URL or f"http://{name}:{port}"
            self.stdout.write(
                f"\nTiebreak is at {url}/\n{sign_in}\nData is in {settings.DATA_DIR}. Ctrl-C stops.\n"
            )
            self.stdout.flush()
            # A moment later, so that the first page doesn't share the processor with the worker's start.
            if not no_worker and not supervisor.stopping.wait(1):
                supervisor.start("rankproj", "worker", "--with-scheduler")
            supervisor.keep_running()


def _free_address(host: str, port: int) -> str:
    """The server shares its port between processes, so it would not notice another Tiebreak there."""
    try:
        with socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        ) as probe:
            return str(probe.getsockname()[0])
    except (OSError, OverflowError) as error:
        raise Refusal(f"Cannot listen on {host}, port {port}: {error}. Choose another with --port.") from None


def _listening(address: str, port: int) -> bool:
    with socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET) as probe:
        return probe.connect_ex((address, port)) == 0


def _first_admin() -> str:
    """Makes the server's admin if it has none, and says how to sign in."""
    if admin := User.objects.filter(is_superuser=True).order_by("pk").first():
        return (
            f"Sign in as {admin.username}. For a new password, run: tiebreak changepassword {admin.username}"
        )
    name = "admin"
    while User.objects.filter(username__iexact=name).exists():
        name = f"admin-{get_random_string(4, '23456789')}"
    password = get_random_string(16)
    User.objects.create_superuser(name, password=password)
    return f"Sign in with these, which are shown only once:\n  Username: {name}\n  Password: {password}"
