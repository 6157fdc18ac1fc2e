import time
from argparse import ArgumentParser
from typing import Any

from annotations.data.changes import finish_rescoring
from evaluation.duels.choices import DuelChoices
from evaluation.duels.following import find_duel, stop
from evaluation.duels.report import report_of
from evaluation.duels.starting import open_duels, start_duel
from evaluation.duels.wording import as_text
from evaluation.models import Duel
from evaluation.report_page import chosen
from projects.commands import TiebreakCommand
from projects.models import Project
from projects.web.errors import Refusal

SECONDS_BETWEEN_LOOKS = 2


def outcomes(text: str) -> list[str]:
    named = [name.strip() for name in text.split(",")]
    if not set(named) <= set(Duel.Outcome.values):
        raise ValueError(text)
    return named


class Command(TiebreakCommand):
    help = "Ask people whether one ranking is better than another, and print where that stands."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("ranking", help="a ranking's name, as `tiebreak rankings` lists it")
        parser.add_argument("--against", metavar="OTHER", help="by default, the current ranking")
        for name in ("depth", "margin"):
            parser.add_argument(f"--{name}", help=str(DuelChoices().fields[name].help_text))
        action = parser.add_mutually_exclusive_group()
        action.add_argument("--wait", action="store_true", help="wait until the duel has ended")
        action.add_argument("--stop", action="store_true", help="stop the duel, and keep its answers")
        parser.add_argument(
            "--fail-if",
            metavar="OUTCOMES",
            type=outcomes,
            action="extend",
            default=[],
            help=f"fail on these outcomes, with commas between: {', '.join(Duel.Outcome.values)}",
        )
        parser.add_argument("--json", action="store_true", help="print what the API returns")

    def handle(self, *args: Any, **options: Any) -> None:
        project = self.project(options["project"])
        given = {name: options[name] for name in DuelChoices().get_fields() if options[name] is not None}
        choices = chosen(DuelChoices, given)
        if options["stop"]:
            duel = self._stop(project, choices)
        else:
            finish_rescoring(project)
            duel, _ = start_duel(project, **choices, draw_here=True)
        if options["wait"]:
            duel = self._wait_for(duel)

        if options["json"]:
            self.print_json(report_of(duel))
        else:
            self.stdout.write(as_text(duel))
        if duel.outcome in options["fail_if"]:
            raise Refusal(f"The duel's outcome is “{duel.outcome}”.")

    def _stop(self, project: Project, choices: dict[str, Any]) -> Duel:
        stopped = [stop(find_duel(project, duel.pk)) for duel in open_duels(project, **choices)]
        if not stopped:
            raise Refusal("These rankings have no open duel.")
        return stopped[0]

    def _wait_for(self, duel: Duel) -> Duel:
        shown = None
        while duel.is_open:
            if duel.judgments != shown:
                shown = duel.judgments
                self.stderr.write(f"Waiting for annotators: {shown:,} judgments so far.", style_func=str)
            time.sleep(SECONDS_BETWEEN_LOOKS)
            duel = find_duel(duel.project, duel.pk)
        return duel
