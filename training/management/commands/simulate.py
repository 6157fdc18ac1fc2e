from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tqdm import tqdm

from projects.commands import TiebreakCommand
from projects.errors import Refusal
from projects.models import Project
from rankmath.fitting.kinds import AUTO, KINDS
from rankmath.simulation.campaigns import BUDGETS, MOST_SCREENS, SimulatedAnnotator
from rankmath.simulation.experiments import TooFewQueries, simulate
from training.simulation.curves import curves_report, curves_svg, curves_table
from training.simulation.graded_files import read_graded_files

DEFAULT_CHART = Path("learning-curves.svg")


def _between(convert: Callable[[str], float], low: float, high: float) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not low <= (value := convert(text)) <= high:
            raise ArgumentTypeError(f"{text} is not from {low:,} to {high:,}.")
        return value

    return number


class Command(TiebreakCommand):
    help = "Learning curves of pairs chosen by the ranker and at random, simulated on graded files."
    uses_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("files", nargs="+", type=Path, metavar="FILE")
        add("--json", action="store_true", help="print the curves as JSON")
        add("--chart", type=Path, metavar="FILE.svg", help=f"without --json, {DEFAULT_CHART} by default")
        add("--budgets", nargs="+", type=_between(int, 1, MOST_SCREENS), default=BUDGETS, metavar="N")
        add("--asking", choices=Project.Asking.values, default=Project.Asking.BETTER.value)
        add("--noise", type=_between(float, 0, 10), default=0.6, help="of a gap in grades; 0.6 by default")
        add("--model", choices=[AUTO, *KINDS], default="ranknet", help="ranknet by default")
        add("--folds", type=_between(int, 2, 20), default=5, help="5 by default")
        add("--seeds", type=_between(int, 1, 100), default=2, help="runs of each fold; 2 by default")

    def handle(self, *args: Any, **options: Any) -> None:
        chart = options["chart"] or (None if options["json"] else DEFAULT_CHART)
        if chart and (chart.suffix.lower() != ".svg" or not chart.parent.is_dir()):
            raise Refusal(f"The chart needs a name that ends in .svg, in a folder that exists, not {chart}.")
        data = read_graded_files(options["files"])
        try:
            with tqdm(
                total=1, bar_format="{percentage:3.0f}% {bar:24} Simulating", leave=False, disable=None
            ) as bar:
                curves = simulate(
                    data,
                    SimulatedAnnotator(options["asking"], options["noise"]),
                    sorted(set(options["budgets"])),
                    arms=("guided", "random") if data.current is None else ("guided", "random", "top"),
                    kind=options["model"],
                    folds=options["folds"],
                    seeds=range(options["seeds"]),
                    progress=lambda share: bar.update(share - bar.n),
                )
        except TooFewQueries as error:
            raise Refusal(str(error)) from None
        report = curves_report(curves)
        if options["json"]:
            self.print_json(report)
        else:
            self.stdout.write(curves_table(report))
        if chart:
            unit = "Screens" if options["asking"] == Project.Asking.GRADE else "Judgments"
            chart.write_bytes(curves_svg(report["budgets"], report["ndcg"], unit=unit))
            self.stderr.write(f"The chart is in {chart}.", style_func=str)
