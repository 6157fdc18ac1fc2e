from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from projects.commands import TiebreakCommand
from projects.models import Project
from rankproj.server.backups.whole_server import restore


class Command(TiebreakCommand):
    help = "Restore a backup into an empty installation. A backup of SQLite also restores into PostgreSQL."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="what `tiebreak backup` wrote")

    def handle(self, *, file: Path, **options: Any) -> None:
        restore(file)
        slugs = ", ".join(Project.objects.order_by("slug").values_list("slug", flat=True))
        self.stdout.write(f"Restored. The projects are: {slugs or 'none'}. Start the server again.")
