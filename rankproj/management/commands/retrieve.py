from argparse import ArgumentParser
from typing import Any

from annotations.data.current_ranking import current_ranking
from annotations.importing.serializers import ImportDetailSerializer
from annotations.importing.summary import sentence
from annotations.models import Import
from connectors.engines.setup import find_engine
from connectors.engines.snapshots import start_snapshot
from evaluation.report_page import chosen
from projects.commands import TiebreakCommand
from projects.jobs.inline import running_jobs_here
from training.retrieval.starting import DEFAULT_TOP, RetrievalChoices, start_retrieval


class Command(TiebreakCommand):
    help = "Find candidates for a project's queries in its own documents, or in a search engine."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("project")
        add("--engine", metavar="NAME", help="take a snapshot of this one; `tiebreak engine` connects it")
        add("--top", type=int, metavar="N", help=f"how many for each query (default: {DEFAULT_TOP})")
        add("--json", action="store_true", help="print the import that holds them, as the API does")

    def handle(self, *args: Any, **options: Any) -> None:
        project = self.project(options["project"])
        top = None if options["top"] is None else chosen(RetrievalChoices, {"top": options["top"]})["top"]
        with running_jobs_here():
            if options["engine"]:
                job = start_snapshot(find_engine(project, options["engine"]), top)
            else:
                job = start_retrieval(project, top or DEFAULT_TOP)
        source = project.imports.get(job=job)
        if options["json"]:
            self.print_json(ImportDetailSerializer(source).data)
        else:
            self.stdout.write("\n".join(_lines(source)))


def _lines(source: Import) -> list[str]:
    current = current_ranking(source.project)
    which = "the current ranking," if current and current.name == source.name else "the ranking"
    return [
        f"Retrieved into {source.project.slug}: {sentence(source)}.",
        f"Their order is {which} “{source.name}”.",
        *source.summary["notes"],
    ]
