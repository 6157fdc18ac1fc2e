from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from projects.commands import TiebreakCommand
from rankproj.server.backups.whole_server import back_up


class Command(TiebreakCommand):
    help = "Back up every project, account and stored file. People can keep working meanwhile."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="a zip to write; it is replaced only by a whole backup")

    def handle(self, *, file: Path, **options: Any) -> None:
        back_up(file)
        self.stderr.write(f"Backed up to {file}.", style_func=str)
