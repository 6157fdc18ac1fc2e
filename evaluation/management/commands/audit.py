from argparse import ArgumentParser
from typing import Any

from evaluation.agreement.audits import start_audit
from evaluation.agreement.choices import AuditChoices
from evaluation.report_page import chosen
from projects.commands import TiebreakCommand
from projects.jobs.inline import running_jobs_here


class Command(TiebreakCommand):
    help = "Have people check a model judge, imported or asked here."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("judge", help="its name, as `tiebreak agreement` lists it")
        sample = AuditChoices().fields["sample"]
        parser.add_argument("--sample", metavar="N", default=sample.default, help=str(sample.help_text))

    def handle(self, *args: Any, **options: Any) -> None:
        project = self.project(options["project"])
        with running_jobs_here():
            job = start_audit(project, **chosen(AuditChoices, options))
        job.refresh_from_db()
        self.stdout.write(
            f"Waiting for people: {job.result['sampled']:,} questions drawn at random, and "
            f"{job.result['doubted']:,} on which the judge contradicts itself or the ranker."
        )
