from argparse import SUPPRESS, ArgumentParser
from pathlib import Path
from typing import Any

import orjson

from connectors.engines import setup
from connectors.engines.proposing import example_query
from connectors.engines.setup import EngineSerializer
from connectors.models import Engine
from connectors.servers import ENGINE_KINDS, allowed_servers
from evaluation.report_page import chosen
from projects.commands import TiebreakCommand
from projects.errors import Refusal
from projects.models import Project


class Command(TiebreakCommand):
    help = "Connect a project to a search engine or change how it is searched, and try a query."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("name", nargs="?", help="the engine's name here; without it, list the engines")
        parser.add_argument("--try", dest="text", help="the query to try (default: the project's first)")
        parser.add_argument(
            "--json", action="store_true", help="print the set-up as the API does, and try nothing"
        )
        parser.add_argument("--delete", action="store_true", help="forget the set-up; its snapshots stay")
        about = "What a new engine is not given is proposed from its index. @FILE reads a value from a file."
        add = parser.add_argument_group("the set-up", about, argument_default=SUPPRESS).add_argument
        add("--server", help="one that the admin allows (default: the engine's name)")
        add("--index", help="the index, alias or collection")
        add("--search", help="the request, with {{query}} for the query's text")
        add("--fields", dest="shown_fields", metavar="A,B", help="the fields that annotators see")
        add("--features", metavar="JSON", help="queries by name; {} for none, null to propose them anew")
        add("--id-field", metavar="FIELD", help="the field that holds a document's id")
        add(
            "--results",
            metavar="PATH",
            help="for a search API: where its reply has the list, as in data.items",
        )
        add("--top", type=int, metavar="N", help="how many results of each query (default: 50)")
        add("--every-hours", type=int, metavar="N", help="take snapshots on a schedule; 0 stops that")

    def handle(self, *args: Any, **options: Any) -> None:
        project, name = self.project(options["project"]), options["name"]
        if name is None:
            return self._list(project)
        if options["delete"]:
            setup.find_engine(project, name).delete()
            return self.stdout.write(f"Forgot the engine “{name}”.")
        values = chosen(EngineSerializer, _given(options))
        if engine := project.engines.filter(name=name).first():
            setup.change_engine(engine, values)
        else:
            engine = setup.add_engine(project, **values)
        if options["json"]:
            return self.print_json(EngineSerializer(engine).data)
        return self._show(engine, options["text"] or example_query(project))

    def _list(self, project: Project) -> None:
        for engine in project.engines.order_by("name"):
            self.stdout.write(f"{engine.name}: {engine.index or 'the search API'} on {engine.server}")
        servers = ", ".join(f"{one.name} ({one.kind})" for one in allowed_servers(project, ENGINE_KINDS))
        self.stdout.write(f"Servers that the admin allows: {servers or 'none'}.")

    def _show(self, engine: Engine, text: str) -> None:
        write = self.stdout.write
        write(f"Search:   {' '.join(engine.search.split())}")
        write(f"Shown:    {', '.join(engine.shown_fields) or 'no fields'}")
        write(f"Features: {', '.join(name for name, _ in engine.features) or 'none'}")
        if not text:
            return
        results = setup.try_search(engine, text)["results"]
        write(f"\n“{text}” finds{':' if results else ' nothing.'}")
        for place, result in enumerate(results, start=1):
            shown = [result["fields"][name] for name in engine.shown_fields if name in result["fields"]]
            write(f"{place:>3}. {result['doc_id']}  {' '.join(str(shown[0]).split())[:80] if shown else ''}")


def _given(options: dict[str, Any]) -> dict[str, Any]:
    given = {name: value for name, value in options.items() if name in EngineSerializer().get_fields()}
    for name in {"search", "features"} & set(given):
        if given[name].startswith("@"):
            given[name] = Path(given[name][1:]).read_text("utf-8-sig", errors="replace")
    if "features" in given:
        try:
            given["features"] = orjson.loads(given["features"])
        except orjson.JSONDecodeError as error:
            raise Refusal(f"The features must be a JSON object of queries by name: {error}.") from None
    if "shown_fields" in given:
        given["shown_fields"] = [name.strip() for name in given["shown_fields"].split(",") if name.strip()]
    if given.get("every_hours") == 0:
        given["every_hours"] = None
    return given
