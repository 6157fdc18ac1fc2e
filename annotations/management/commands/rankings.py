from argparse import ArgumentParser
from typing import Any

from annotations.data.current_ranking import current_ranking
from annotations.data.rankings import visible_rankings
from projects.commands import TiebreakCommand
from projects.configuration import change_settings


class Command(TiebreakCommand):
    help = "List a project's rankings, or name the one that its users get today."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument(
            "--current", metavar="NAME", help="make this the current ranking ('' for the first imported)"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        project = self.project(options["project"])
        if options["current"] is not None:
            project = change_settings(project, {"current_ranking": options["current"]})
        rankings, current = visible_rankings(project), current_ranking(project)
        if not rankings:
            self.stderr.write("There is no ranking yet. Import a run or a rank column, or train a model.")
        for ranking in rankings:
            self.stdout.write(f"{ranking.name}\t{ranking.kind}" + ("\tcurrent" if ranking == current else ""))
