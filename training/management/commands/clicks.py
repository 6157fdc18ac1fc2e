from argparse import ArgumentParser
from typing import Any

from annotations.importing import summary
from evaluation.report_page import chosen
from projects.commands import TiebreakCommand
from projects.jobs.inline import running_jobs_here
from training.clicks.choices import AskChoices, TrafficChoices
from training.clicks.jobs import start_asking, start_choosing
from training.clicks.report import click_report, report_text


class Command(TiebreakCommand):
    help = "Print what a project's click logs say, choose queries from them, or have people check them."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("project")
        add("--choose", metavar="N", help="add a sample of N logged queries, drawn by their traffic")
        add("--ask", metavar="N", help="ask annotators N pairs in which clicks and the ranker disagree")
        add("--json", action="store_true", help="print what the API returns")

    def handle(self, *args: Any, **options: Any) -> None:
        project, done = self.project(options["project"]), []
        if options["choose"]:
            with running_jobs_here():
                job = start_choosing(project, **chosen(TrafficChoices, {"queries": options["choose"]}))
            done.append(f"Imported into {project.slug}: {summary.sentence(project.imports.get(job=job))}.")
        if options["ask"]:
            with running_jobs_here():
                job = start_asking(project, **chosen(AskChoices, {"pairs": options["ask"]}))
            job.refresh_from_db()
            done.append(f"Questions from clicks that wait for annotators: {job.result['waiting']:,}.")
        project.refresh_from_db()
        report = click_report(project)
        if options["json"]:
            self.print_json(report)
        else:
            self.stdout.write("\n\n".join([*done, report_text(report)]))
