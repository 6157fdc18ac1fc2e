from argparse import ArgumentParser
from typing import Any

from projects.commands import TiebreakCommand
from projects.jobs.inline import running_jobs_here
from rankproj.deleting.people import ANSWERS, erase, find_person


class Command(TiebreakCommand):
    help = "Erase a person from a project for good: their name, comments and account link."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        who = parser.add_mutually_exclusive_group(required=True)
        who.add_argument("--annotator", metavar="NAME", default="", help="as reports and exports name them")
        who.add_argument("--member", metavar="USERNAME", default="")
        parser.add_argument(
            "--answers", choices=ANSWERS, required=True, help="keep them under a number, or delete them"
        )
        parser.add_argument("--yes", action="store_true", help="do not ask for their name again")

    def handle(self, project: str, annotator: str, member: str, answers: str, **options: Any) -> None:
        person, name = find_person(self.project(project), annotator, member), annotator or member
        self.confirm(name, f"This erases “{name}” from {project} for good.", yes=options["yes"])
        with running_jobs_here():
            erase(person, answers)
        self.stdout.write(f"Erased {name}. Earlier backups still name them.")
