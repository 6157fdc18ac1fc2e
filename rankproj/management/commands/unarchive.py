from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from projects.commands import TiebreakCommand
from projects.jobs.inline import running_jobs_here
from rankproj.archives.starting import start_unarchiving


class Command(TiebreakCommand):
    help = "Import what `tiebreak export PROJECT archive` made, as a new project."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--project", default="", help="its short name; by default the one that it had")

    def handle(self, *, file: Path, project: str, **options: Any) -> None:
        with running_jobs_here():
            job = start_unarchiving(file, project)
        job.refresh_from_db()
        self.stdout.write(
            "\n".join([f"Imported the project “{job.result['project']}”.", *job.result["notes"]])
        )
