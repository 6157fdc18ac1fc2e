from argparse import ArgumentParser
from typing import Any

from connectors.engines.model_jobs import VERIFY, start_model_job
from connectors.engines.targets import TargetChoices, target_of
from evaluation.report_page import chosen
from projects.commands import TiebreakCommand
from projects.errors import Refusal
from projects.jobs.inline import running_jobs_here


class Command(TiebreakCommand):
    help = "Check that a model in a search engine gives the order that it gives here."
    kind = VERIFY

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("project")
        add(
            "--model",
            type=int,
            metavar="NUMBER",
            help="(default: the newest trained on an engine's features)",
        )
        add("--name", default="", help="what the engine calls it (default: PROJECT-model-NUMBER)")
        add("--plugin", action="store_true", help="use the LTR plugin of OpenSearch or Elasticsearch")
        add("--json", action="store_true", help="print the job's result, as the API does")

    def handle(self, *args: Any, **options: Any) -> None:
        choices = chosen(TargetChoices, {"name": options["name"], "plugin": options["plugin"]})
        with running_jobs_here():
            job = start_model_job(
                self.kind, target_of(self.project(options["project"]), options["model"], **choices)
            )
        result = job.current_step().result
        if options["json"]:
            self.print_json(result)
        elif result["verified"]:
            self.stdout.write(f"{result['verdict']}\nTo search with it: {result['how_to_search']}")
        if not result["verified"]:
            raise Refusal(result["verdict"])
