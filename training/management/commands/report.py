from argparse import ArgumentParser
from typing import TYPE_CHECKING, Any

from annotations.models import Ranking
from evaluation.held_out.relevance import Source
from evaluation.held_out.reports import held_out_report, report_text
from evaluation.held_out.scoreboard import Rankings
from projects.commands import TiebreakCommand
from projects.errors import Refusal
from projects.models import Project
from training.runs.versions import find_model, versions_of

if TYPE_CHECKING:
    from tiebreak import Client

NO_RANKING = "There is no model or other ranking yet. Train a model, or import a run."


class Command(TiebreakCommand):
    help = "Print the held-out report of the newest model, or of any ranking."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        instead = parser.add_mutually_exclusive_group()
        instead.add_argument("--model", type=int, metavar="NUMBER", help="report on this model instead")
        instead.add_argument(
            "--ranking", metavar="NAME", help="report on any ranking, such as an imported run"
        )
        parser.add_argument("-k", "--k", type=int, default=10, help="the depth of NDCG (default: 10)")
        parser.add_argument("--source", choices=Source.values, help="the source of relevance")
        parser.add_argument("--json", action="store_true", help="print what the API returns")

    def handle(self, project: str, model: int | None, k: int, **options: Any) -> None:
        if k < 1:
            raise Refusal("k must be at least 1.")
        found = self.project(project)
        named = options["ranking"] if model is None else find_model(found, model).ranking
        ranking = Rankings(found).find(named)
        if not ranking.pk and not named:
            raise Refusal(NO_RANKING)
        self.print_report(found, ranking, options["json"], k=k, source=options["source"])

    def handle_remotely(self, client: "Client", **options: Any) -> None:
        named = options["ranking"]
        if options["model"] is not None:
            named = client.get(f"models/{options['model']}/")["ranking"]
        report = client.report(named, k=options["k"], source=options["source"])
        if not report["id"] and not named:
            raise Refusal(NO_RANKING)
        self.show(report, options["json"])

    def print_report(self, project: Project, ranking: Ranking | None, as_json: bool, **settings: Any) -> None:
        for version in versions_of(project).filter(ranking=ranking, converged=False):
            self.stderr.write(f"The fit of model {version.number} did not converge.")
        self.show(held_out_report(project, ranking, **settings), as_json)

    def show(self, report: Any, as_json: bool) -> None:
        if as_json:
            self.print_json(report)
        else:
            self.stdout.write(report_text(report))
