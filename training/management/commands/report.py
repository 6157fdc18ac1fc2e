from argparse import ArgumentParser
from typing import Any

from evaluation.held_out.relevance import Source
from evaluation.held_out.reports import held_out_report, report_text
from projects.commands import TiebreakCommand
from projects.web.errors import Refusal
from training.models import ModelVersion
from training.runs.versions import find_model, versions_of


class Command(TiebreakCommand):
    help = "Print the held-out report of the newest model."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("--model", type=int, metavar="NUMBER", help="report on this model instead")
        parser.add_argument("-k", "--k", type=int, default=10, help="the depth of NDCG (default: 10)")
        parser.add_argument("--source", choices=Source.values, help="the source of relevance")
        parser.add_argument("--json", action="store_true", help="print what the API returns")

    def handle(self, project: str, model: int | None, k: int, **options: Any) -> None:
        if k < 1:
            raise Refusal("k must be at least 1.")
        found = self.project(project)
        newest = versions_of(found).first() if model is None else None
        self.print_report(newest or find_model(found, model), options["json"], k=k, source=options["source"])

    def print_report(self, version: ModelVersion, as_json: bool, **settings: Any) -> None:
        if not version.converged:
            self.stderr.write(f"The fit of model {version.number} did not converge.")
        report = held_out_report(version.project, version.ranking, **settings)
        if as_json:
            self.print_json(report)
        else:
            self.stdout.write(report_text(report))
