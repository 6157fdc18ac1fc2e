import gc
import io
import os
import sys
from importlib.metadata import version

import django
from django.core.management import execute_from_command_line, get_commands, load_command_class

# In the order in which people come to need them.
LISTED_COMMANDS = [
    *("serve", "ingest", "engine", "retrieve", "adduser", "train", "report", "rankings", "duel"),
    *("agreement", "clicks", "judge", "audit", "export", "install", "verify", "simulate"),
    *("unarchive", "backup", "restore", "delete", "erase"),
    *("changepassword", "worker", "scheduler", "ping"),
]


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "rankproj.settings")
    # Jobs already run side by side, and idle BLAS threads spin on the cores that serve annotators.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports and reports make objects by the million and few cycles, so the collector can look less often.
    gc.set_threshold(50_000, 20, 20)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Reports quote users' text, which the terminal's encoding may not hold.
        sys.stdout.reconfigure(errors="backslashreplace")
    match sys.argv[1:]:
        case [] | ["help" | "--help" | "-h"]:
            print(_usage())
        case ["version" | "--version"]:
            print(version("tiebreak"))
        case [name, *arguments]:
            if not {"--help", "-h", "--version"} & set(arguments):
                _prepare_for(name)
            execute_from_command_line()


def _prepare_for(name: str) -> None:
    """Our commands make the data folder as they begin their work. Django's own expect to find it."""
    django.setup()
    from projects.commands import TiebreakCommand, make_data_folder  # Models load only after the set-up.

    app = get_commands().get(name)
    if app and not isinstance(load_command_class(app, name), TiebreakCommand):
        make_data_folder()


def _usage() -> str:
    django.setup()
    lines = [f"  {name:<16}{load_command_class(get_commands()[name], name).help}" for name in LISTED_COMMANDS]
    more = "`tiebreak COMMAND --help` explains one. `tiebreak help --commands` lists Django's own too."
    return "\n".join(["Tiebreak turns human judgment into a search ranker.\n", *lines, "", more])
