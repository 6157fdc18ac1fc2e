"""The base of every `tiebreak` command."""

import os
import sys
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.management import BaseCommand, CommandError, call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from projects.errors import Refusal
from projects.models import Project
from projects.web.json import to_json

if TYPE_CHECKING:
    from tiebreak import Client


def make_data_folder() -> None:
    settings.DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)


def migrate_if_needed() -> None:
    make_data_folder()
    with FileLock(settings.DATA_DIR / "migrate.lock"):
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


class TiebreakCommand(BaseCommand):
    """Works on a data folder that does not exist yet, and fails with one clear message."""

    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        *("--version", "--verbosity", "--settings", "--pythonpath"),
        *("--traceback", "--no-color", "--force-color"),
    }
    uses_database = True

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            if os.environ.get("TIEBREAK_URL") and options.get("project"):
                return self._execute_remotely(options)
            if self.uses_database:
                migrate_if_needed()
            return super().execute(*args, **options)
        except BrokenPipeError:
            # The reader, such as `head`, has all that it wants.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return None
        except (Refusal, OSError) as error:
            raise CommandError(str(error)) from error
        except ValidationError as error:
            raise CommandError(" ".join(error.messages)) from error
        except OperationalError as error:
            raise CommandError(f"The database failed: {error}") from error
        except KeyboardInterrupt:
            raise CommandError("Stopped.", returncode=130) from None

    def _execute_remotely(self, options: dict[str, Any]) -> None:
        from tiebreak import Client, TiebreakError  # Its HTTP library would slow every command's start.

        try:
            with Client(options["project"]) as client:
                self.handle_remotely(client, **options)
        except TiebreakError as error:
            raise Refusal(str(error)) from error

    def handle_remotely(self, client: "Client", **options: Any) -> None:
        """What `handle` does, through the API of the server that TIEBREAK_URL names."""
        raise Refusal(
            "TIEBREAK_URL is set, and this command works only on the server's own machine. Unset it."
        )

    def run_from_argv(self, argv: list[str]) -> None:
        self._called_from_command_line = True
        options = vars(self.create_parser(argv[0], argv[1]).parse_args(argv[2:]))
        try:
            self.execute(*options.pop("args", ()), **options)
        except CommandError as error:
            if options["traceback"]:
                raise
            self.stderr.write(str(error))
            sys.exit(error.returncode)

    def project(self, slug: str) -> Project:
        if project := Project.objects.filter(slug=slug).first():
            return project
        known = ", ".join(Project.objects.order_by("slug").values_list("slug", flat=True)[:20])
        hint = f"Its projects are: {known}." if known else "`tiebreak ingest` makes one."
        raise Refusal(f"There is no project “{slug}” in {settings.DATA_DIR}. {hint}")

    def confirm(self, name: str, warning: str, *, yes: bool) -> None:
        """Has the name of what will be lost typed again."""
        if yes:
            return
        if not sys.stdin.isatty():
            raise Refusal(f"{warning} Add --yes to go on.")
        self.stderr.write(f"{warning} Type that name to go on: ", style_func=str, ending="")
        self.stderr.flush()
        if sys.stdin.readline().strip() != name:
            raise Refusal("That is another name, so nothing was changed.")

    def print_json(self, value: Any) -> None:
        self.stdout.write(to_json(value).decode())
