from argparse import ArgumentParser
from typing import TYPE_CHECKING, Any

from projects.commands import TiebreakCommand
from projects.deletion import delete_project
from projects.jobs.inline import running_jobs_here

if TYPE_CHECKING:
    from tiebreak import Client


class Command(TiebreakCommand):
    help = "Delete a project for good, with all that it holds."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("--yes", action="store_true", help="do not ask for its name again")

    def handle(self, project: str, yes: bool, **options: Any) -> None:
        found = self.project(project)
        self.confirm(project, f"This deletes the project “{project}” for good.", yes=yes)
        with running_jobs_here():
            delete_project(found, project)
        self.stdout.write(f"Deleted {project}. Earlier backups still hold it.")

    def handle_remotely(self, client: "Client", **options: Any) -> None:
        project = client.get("")["slug"]
        self.confirm(project, f"This deletes the project “{project}” from the server.", yes=options["yes"])
        client.delete(project)
        self.stdout.write(
            f"Deleted {project}. The server is removing what it held. Earlier backups still hold it."
        )
