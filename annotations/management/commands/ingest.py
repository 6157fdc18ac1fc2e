from argparse import ArgumentParser, ArgumentTypeError
from dataclasses import fields
from pathlib import Path
from typing import Any

from django.db import transaction

from annotations.importing import summary
from annotations.importing.serializers import ImportDetailSerializer
from annotations.importing.staging import clear_rows
from annotations.importing.starting import ENDED_UNPUBLISHED, import_files
from annotations.models import Import
from formats.mapping import DECIMAL_MARKS, FORMATS, KINDS, ROLES, Mapping
from projects.commands import TiebreakCommand
from projects.creation import ensure_project
from projects.models import Project
from projects.web.errors import Refusal


def _pair(text: str) -> tuple[str, str]:
    name, equals, meaning = text.rpartition("=")
    if not equals:
        raise ArgumentTypeError(f"“{text}” has no equals sign.")
    return name, meaning


class Command(TiebreakCommand):
    help = "Import files, all or nothing, making the project if need be."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("project")
        add("files", nargs="+", type=Path, metavar="FILE")
        add("--split", choices=["train", "test"], help="for new queries whose rows do not say")
        add("--dry-run", action="store_true", help="say what would be imported, and import nothing")
        add("--json", action="store_true", help="print what the API returns")
        roles = f"roles: {', '.join(ROLES)}"
        pairs: dict[str, Any] = {"type": _pair, "action": "append", "default": []}
        add("--column", dest="columns", metavar="HEADER=ROLE", help=roles, **pairs)
        add(
            "--value",
            dest="values",
            metavar="VALUE=MEANING",
            help="such as a=left, good=2 or dev=test",
            **pairs,
        )
        add("--format", choices=FORMATS, help="where the content does not tell it")
        add("--kind", choices=KINDS, help="where the columns do not tell it")
        add("--encoding", help="for text that is not UTF-8, UTF-16 or Windows-1252")
        add(
            "--decimal", choices=DECIMAL_MARKS, help="the decimal mark, where numbers could be read both ways"
        )
        add("--annotator", metavar="NAME", help="for judgments that name nobody")
        add("--annotator-kind", choices=["person", "model"], help="for judgments that do not say")
        add("--query-prefix", metavar="TEXT", help="keeps apart files that each number their queries from 1")
        add(
            "--same-queries",
            action="store_true",
            help="confirms that LETOR files mean the same query by a number",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        given = {field.name: options[field.name] for field in fields(Mapping) if options[field.name]}
        given.update(columns=dict(options["columns"]), values=dict(options["values"]))
        try:
            mapping = Mapping(**given)
        except ValueError as error:
            raise Refusal(str(error)) from None
        for path in options["files"]:
            if not path.is_file():
                raise Refusal(f"{path} is not a file." if path.exists() else f"There is no file {path}.")
        is_new = not Project.objects.filter(slug=options["project"]).exists()
        project = ensure_project(options["project"])
        try:
            source = import_files(project, options["files"], mapping, dry_run=options["dry_run"])
            self._print(source, options["json"])
        finally:
            if is_new:
                _remove_if_empty(project)

    def _print(self, source: Import, as_json: bool) -> None:
        if as_json:
            self.print_json(ImportDetailSerializer(source).data)
            return
        lines = [line for table in source.tables for line in summary.table_lines(table)]
        done = "Would import" if source.dry_run else "Imported"
        lines += [f"{done} into {source.project.slug}: {summary.sentence(source)}.", *source.summary["notes"]]
        if source.summary["counts"]["changed_after_judging"] and not source.dry_run:
            lines.append("To have the changed candidates judged again, open this import under Data, Imports.")
        self.stdout.write("\n".join(lines))


def _remove_if_empty(project: Project) -> None:
    """A failed or dry run leaves no project behind."""
    for source in project.imports.filter(status=Import.Status.FAILED):
        clear_rows(source)
    # A server adds rows to any project that it sees. The lock keeps it from doing so while they are gathered.
    with transaction.atomic():
        locked = Project.objects.select_for_update().filter(pk=project.pk).first()
        if locked and not project.imports.exclude(status__in=ENDED_UNPUBLISHED).exists():
            project.delete()
