import shutil
import sys
from argparse import ArgumentParser
from contextlib import AbstractContextManager, closing, nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from annotations.data.changes import once_scored
from projects.commands import TiebreakCommand
from projects.errors import Refusal
from projects.jobs.inline import running_jobs_here
from projects.models import Project
from rankproj.archives.storing import newest_archive, start_archive
from rankproj.exports.catalogue import EXPORTS, open_export
from rankproj.whole_files import whole_file

if TYPE_CHECKING:
    from tiebreak import Client

OPTIONS = ("format", "split", "counted", "model", "ranking", "min_margin")


class Command(TiebreakCommand):
    help = "Write data, a model or the whole project to standard output, or to a file."

    def add_arguments(self, parser: ArgumentParser) -> None:
        listed = ", ".join(f"{name} ({'|'.join(export.formats)})" for name, export in EXPORTS.items())
        parser.add_argument("project")
        parser.add_argument(
            "what", metavar="WHAT", choices=[*EXPORTS, "archive"], help=f"{listed}, or archive"
        )
        parser.add_argument("--format", help="by default the one that --output ends in, else the first")
        parser.add_argument(
            "--output", "-o", type=Path, metavar="FILE", help="replaced only by a whole export"
        )
        parser.add_argument("--split", choices=["train", "test"], help="by default both")
        parser.add_argument(
            "--counted", action="store_true", help="for judgments: only the answers that count"
        )
        parser.add_argument(
            "--model", metavar="NUMBER", help="for run and model; by default the promoted one"
        )
        parser.add_argument("--ranking", metavar="NAME", help="for run: any ranking in place of a model's")
        parser.add_argument(
            "--min-margin", metavar="M", help="for trl: 0.2 leaves out pairs that are weaker than 60 to 40"
        )

    def handle(self, *, project: str, what: str, output: Path | None, **options: Any) -> None:
        found, asked = self.project(project), _asked(what, output, options)
        if what == "archive":
            self._archive(found, output)
            return
        with _destination(output, binary=asked["format"] == "onnx") as file:
            start = partial(open_export, found, what, asked)
            stream = once_scored(found, start) if what == "run" else start()
            with closing(stream.chunks):
                file.writelines(stream.chunks)
            file.flush()
        for note in stream.notes:
            self.stderr.write(note, style_func=str)

    def handle_remotely(self, client: "Client", **options: Any) -> None:
        what, output = options["what"], options["output"]
        asked = _asked(what, output, options)
        with _destination(output, binary=what == "archive" or asked["format"] == "onnx") as file:
            note = client.export(what, file, **asked)
            file.flush()
        if note:
            self.stderr.write(note, style_func=str)

    def _archive(self, project: Project, output: Path | None) -> None:
        with _destination(output, binary=True) as file:
            with running_jobs_here():
                start_archive(project)
            with newest_archive(project)[0].open("rb") as archive:
                shutil.copyfileobj(archive, file)
            file.flush()


def _asked(what: str, output: Path | None, options: dict[str, Any]) -> dict[str, Any]:
    asked = {name: options[name] for name in OPTIONS}
    if what == "archive":
        if extra := [name for name, value in asked.items() if value and value != "zip"]:
            raise Refusal(f"An archive is a zip of the whole project, and takes no “{extra[0]}”.")
    elif output and (suffix := output.suffix[1:].lower()) in EXPORTS[what].formats:
        asked["format"] = asked["format"] or suffix
    return asked


def _destination(output: Path | None, *, binary: bool) -> AbstractContextManager[BinaryIO]:
    if output and str(output) != "-":
        return whole_file(output)
    if binary and sys.stdout.isatty():
        raise Refusal("This export is not text. Name a file for it with --output.")
    return nullcontext(sys.stdout.buffer)
