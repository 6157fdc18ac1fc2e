from argparse import ArgumentParser
from typing import Any

from evaluation.agreement.report import agreement_report, agreement_text
from projects.commands import TiebreakCommand


class Command(TiebreakCommand):
    help = "Print how far a project's annotators agree."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("--json", action="store_true", help="print what the API returns")

    def handle(self, *args: Any, **options: Any) -> None:
        report = agreement_report(self.project(options["project"]))
        if options["json"]:
            self.print_json(report)
        else:
            self.stdout.write(agreement_text(report))
