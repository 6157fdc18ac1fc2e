from argparse import ArgumentParser
from typing import TYPE_CHECKING, Any

from evaluation.agreement.report import agreement_report, agreement_text
from projects.commands import TiebreakCommand

if TYPE_CHECKING:
    from tiebreak import Client


class Command(TiebreakCommand):
    help = "Print how far a project's annotators agree."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("--json", action="store_true", help="print what the API returns")

    def handle(self, *args: Any, **options: Any) -> None:
        self._show(agreement_report(self.project(options["project"])), options["json"])

    def handle_remotely(self, client: "Client", **options: Any) -> None:
        self._show(client.agreement(), options["json"])

    def _show(self, report: Any, as_json: bool) -> None:
        if as_json:
            self.print_json(report)
        else:
            self.stdout.write(agreement_text(report))
