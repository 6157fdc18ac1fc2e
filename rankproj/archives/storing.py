"""A project's newest archive, which is the only one that the server keeps."""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath

from django.contrib.auth.models import User
from django.core.files.storage import default_storage

from projects.errors import Refusal
from projects.jobs import enqueue
from projects.models import Job, Project

FOLDER = "archives"


@dataclass(frozen=True)
class StoredArchive:
    path: Path
    size: int
    made_at: datetime


def start_archive(project: Project, user: User | None = None) -> Job:
    return enqueue(project, "archive", user=user, key="waiting")


def archive_folder(project: Project) -> Path:
    return Path(default_storage.path(f"{FOLDER}/{project.pk}"))


def is_made_archive(name: str) -> bool:
    """Whether a stored file can be made again from its project, unlike an archive that was uploaded."""
    return PurePosixPath(name).match(f"{FOLDER}/*/*")


def stored_archive(project: Project) -> StoredArchive | None:
    found = [(path.stat(), path) for path in archive_folder(project).glob("*.zip")]
    if not found:
        return None
    file, path = max(found, key=lambda one: one[0].st_mtime)
    return StoredArchive(path, file.st_size, datetime.fromtimestamp(file.st_mtime, UTC))


def newest_archive(project: Project) -> tuple[Path, str]:
    """Its place, and a name to save it under."""
    if (stored := stored_archive(project)) is None:
        raise Refusal("This project has no archive yet. Make one first.", code="not_found", status=404)
    return stored.path, f"{project.slug}-{stored.made_at:%Y-%m-%d}.tiebreak.zip"
