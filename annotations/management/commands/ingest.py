from argparse import ArgumentParser
from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.db import transaction

from annotations.importing import flags, summary
from annotations.importing.serializers import ImportDetailSerializer
from annotations.importing.staging import clear_rows
from annotations.importing.starting import ENDED_UNPUBLISHED, import_files
from annotations.models import Import
from formats.mapping import Mapping
from projects.commands import TiebreakCommand
from projects.creation import ensure_project
from projects.errors import Refusal
from projects.models import Project

if TYPE_CHECKING:
    from tiebreak import Client


class Command(TiebreakCommand):
    help = "Import files, all or nothing, making the project if need be."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("project")
        add("files", nargs="+", type=Path, metavar="FILE")
        add("--dry-run", action="store_true", help="say what would be imported, and import nothing")
        add("--json", action="store_true", help="print what the API returns")
        flags.add_to(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        mapping = _checked_mapping(options)
        is_new = not Project.objects.filter(slug=options["project"]).exists()
        project = ensure_project(options["project"])
        try:
            source = import_files(project, options["files"], mapping, dry_run=options["dry_run"])
            self._print(ImportDetailSerializer(source).data, options)
        except Refusal as refusal:
            raise _with_advice(refusal, refusal.remedies) from None
        finally:
            if is_new:
                _remove_if_empty(project)

    def handle_remotely(self, client: "Client", **options: Any) -> None:
        from tiebreak import TiebreakError

        _checked_mapping(options)
        is_new = client.create()
        try:
            self._print(
                client.ingest(*options["files"], dry_run=options["dry_run"], **options["mapping"]), options
            )
        except TiebreakError as error:
            raise _with_advice(error, error.remedies) from None
        finally:
            if is_new and all(one["status"] in ENDED_UNPUBLISHED for one in client.every("imports/")):
                client.delete(client.project)

    def _print(self, shown: dict[str, Any], options: dict[str, Any]) -> None:
        """`shown` is the import as the API gives it."""
        if options["json"]:
            self.print_json(shown)
            return
        source = Import(tables=shown["tables"], dry_run=shown["dry_run"], summary=shown)
        lines = [line for table in source.tables for line in summary.table_lines(table)]
        done = "Would import" if source.dry_run else "Imported"
        lines += [f"{done} into {options['project']}: {summary.sentence(source)}.", *source.summary["notes"]]
        if source.summary["counts"]["changed_after_judging"] and not source.dry_run:
            lines.append("To have the changed candidates judged again, open this import under Data, Imports.")
        self.stdout.write("\n".join(lines))


def _checked_mapping(options: dict[str, Any]) -> Mapping:
    for path in options["files"]:
        if not path.is_file():
            raise Refusal(f"{path} is not a file." if path.exists() else f"There is no file {path}.")
    try:
        return Mapping(**options["mapping"])
    except ValueError as error:
        raise Refusal(str(error)) from None


def _with_advice(error: Exception, remedies: list[dict[str, Any]]) -> Refusal:
    return Refusal("\n".join([str(error), *flags.advice(remedies)]))


def _remove_if_empty(project: Project) -> None:
    """A failed or dry run leaves no project behind."""
    for source in project.imports.filter(status=Import.Status.FAILED):
        clear_rows(source)
    # A server adds rows to any project that it sees. The lock keeps it from doing so while they are gathered.
    with transaction.atomic():
        locked = Project.objects.select_for_update().filter(pk=project.pk).first()
        if locked and not project.imports.exclude(status__in=ENDED_UNPUBLISHED).exists():
            project.delete()
