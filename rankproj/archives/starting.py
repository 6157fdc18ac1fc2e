"""Starting to import an archive, and tidying up after one that failed."""

from contextlib import nullcontext
from datetime import timedelta
from pathlib import Path
from typing import IO
from uuid import uuid4

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from projects.jobs import enqueue
from projects.models import Job, Project
from rankproj.archives.reading import open_archive
from rankproj.archives.storing import FOLDER
from rankproj.archives.unpacking import clear, refuse_taken

FAILURE_KEPT_FOR = timedelta(days=1)


def require_right_to_unarchive(user: User) -> None:
    if not user.is_superuser:
        raise PermissionDenied("Only the server's admin can import an archive, since it brings accounts.")


def start_unarchiving(file: File | Path, slug: str = "", user: User | None = None) -> Job:
    """A path is read where it is. The project keeps its short name unless it is given another."""
    with (
        file.open("rb") if isinstance(file, Path) else nullcontext(file) as opened,
        open_archive(opened) as archive,
    ):
        slug = slug or archive.slug
    Project._meta.get_field("slug").clean(slug, None)
    refuse_taken(slug)
    key = f"unarchiving-{uuid4().hex}"
    place = (
        {"path": str(file.resolve())}
        if isinstance(file, Path)
        else {"stored": default_storage.save(f"{FOLDER}/{key}.zip", file)}
    )
    with transaction.atomic():
        project = Project.objects.create(slug=key, name=slug, unarchiving=True)
        return enqueue(project, "unarchive", {"slug": slug, **place}, user=user)


def unarchive_jobs() -> QuerySet[Job]:
    return Job.objects.filter(kind="unarchive")


def open_file(job: Job) -> IO[bytes]:
    return Path(job.params.get("path") or default_storage.path(job.params["stored"])).open("rb")


def forget_upload(job: Job) -> None:
    if "stored" in job.params:
        default_storage.delete(job.params["stored"])


def give_up(job: Job) -> None:
    """The hidden project stays for a day, empty, since the job that holds the reason belongs to it."""
    forget_upload(job)
    clear(job.project)


def old_failures() -> QuerySet[Job]:
    return unarchive_jobs().filter(
        project__unarchiving=True, finished_at__lt=timezone.now() - FAILURE_KEPT_FOR
    )
