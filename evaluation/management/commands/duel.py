import time
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable, Mapping
from itertools import count
from typing import TYPE_CHECKING, Any

from annotations.data.changes import once_scored
from evaluation.duels.choices import DuelChoices
from evaluation.duels.following import find_duel, stop
from evaluation.duels.report import report_of
from evaluation.duels.starting import open_duels, start_duel
from evaluation.models import Duel
from evaluation.report_page import chosen
from projects.commands import TiebreakCommand
from projects.errors import Refusal
from projects.models import Project

if TYPE_CHECKING:
    from tiebreak import Client

SECONDS_BETWEEN_LOOKS = 2
# Some CI services end a job that has printed nothing for ten minutes.
MOST_SILENT_LOOKS = 150
NO_OPEN_DUEL = "These rankings have no open duel."

# A duel, as the API gives it.
Report = Mapping[str, Any]


def outcomes(text: str) -> list[str]:
    named = [name.strip() for name in text.split(",")]
    if not set(named) <= set(Duel.Outcome.values):
        raise ArgumentTypeError(f"“{text}” is not among {', '.join(Duel.Outcome.values)}")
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
        project, choices = self.project(options["project"]), _choices(options)
        if options["stop"]:
            duel = self._stop(project, choices)
        else:
            duel, _ = once_scored(project, lambda: start_duel(project, **choices, draw_here=True))
        self._conclude(report_of(duel), lambda: report_of(find_duel(project, duel.pk)), options)

    def handle_remotely(self, client: "Client", **options: Any) -> None:
        choices = _choices(options)
        duel = _stop_remotely(client, choices) if options["stop"] else client.duel(**choices)
        self._conclude(duel, lambda: client.get(f"duels/{duel['id']}/"), options)

    def _conclude(self, duel: Report, look_again: Callable[[], Report], options: dict[str, Any]) -> None:
        if options["wait"]:
            duel = self._wait_for(duel, look_again)
        if options["json"]:
            self.print_json(duel)
        else:
            lead = "{:+.3f} ({:+.3f} to {:+.3f})".format(duel["lead"], *duel["lead_ci"])
            self.stdout.write(
                f"{duel['verdict']}\n{duel['explanation']}\n"
                f"Duel {duel['id']}: {duel['outcome']}. Lead {lead}, "
                f"from {duel['judgments']:,} judgments on {duel['queries']:,} queries."
            )
        if duel["outcome"] in options["fail_if"]:
            raise Refusal(f"The duel's outcome is “{duel['outcome']}”.")

    def _stop(self, project: Project, choices: dict[str, Any]) -> Duel:
        stopped = [stop(find_duel(project, duel.pk)) for duel in open_duels(project, **choices)]
        if not stopped:
            raise Refusal(NO_OPEN_DUEL)
        return stopped[0]

    def _wait_for(self, duel: Report, look_again: Callable[[], Report]) -> Report:
        shown, looks = None, count()
        while duel["outcome"] == Duel.Outcome.OPEN:
            if next(looks) % MOST_SILENT_LOOKS == 0 or duel["judgments"] != shown:
                shown = duel["judgments"]
                self.stderr.write(f"Waiting for annotators: {shown:,} judgments so far.", style_func=str)
            time.sleep(SECONDS_BETWEEN_LOOKS)
            duel = look_again()
        return duel


def _choices(options: dict[str, Any]) -> dict[str, Any]:
    given = {name: options[name] for name in DuelChoices().get_fields() if options[name] is not None}
    return chosen(DuelChoices, given)


def _stop_remotely(client: "Client", choices: dict[str, Any]) -> dict[str, Any]:
    current = (one["name"] for one in client.every("rankings/") if one["current"])
    wanted = choices | {
        "against": choices.get("against") or next(current, None),
        "outcome": Duel.Outcome.OPEN,
    }
    matching = [duel for duel in client.every("duels/") if wanted.items() <= duel.items()]
    if not matching:
        raise Refusal(NO_OPEN_DUEL)
    stopped = [client.post(f"duels/{duel['id']}/stop/") for duel in matching]
    return stopped[0]
