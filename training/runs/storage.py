"""Writing a job's files so that a failure leaves none behind."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO
from uuid import uuid4

from django.core.files.storage import default_storage
from django.core.files.uploadedfile import TemporaryUploadedFile

from projects.models import Project

PAIR_SETS, MODELS = "pair-sets", "models"

Writer = Callable[[IO[bytes]], object]
# Takes a folder, a suffix and a writer, and gives the stored file's name.
Store = Callable[[str, str, Writer], str]


@contextmanager
def new_files(project: Project) -> Iterator[Store]:
    """Files stored in the block are deleted if it fails. Publish their rows inside it."""
    names: list[str] = []

    def store(folder: str, suffix: str, write: Writer) -> str:
        # The storage moves a temporary file into place instead of copying it.
        with closing(TemporaryUploadedFile(suffix, None, None, None)) as file:
            write(file)
            file.flush()
            names.append(default_storage.save(f"{folder}/{project.pk}-{uuid4().hex}.{suffix}", file))
        return names[-1]

    try:
        yield store
    except BaseException:
        for name in names:
            default_storage.delete(name)
        raise


def files_of_runs(project: Project) -> set[str]:
    """By their names, so also those of a job that was killed before it had published their rows."""
    return {
        f"{folder}/{path.name}"
        for folder in (PAIR_SETS, MODELS)
        for path in Path(default_storage.path(folder)).glob(f"{project.pk}-*")
    }
