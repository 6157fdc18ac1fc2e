"""Starting an import: the one way in for the command, the API and the upload page."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from uuid import UUID, uuid4

from django.contrib.auth.models import User
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import IntegrityError, transaction

from annotations.importing.uploads import has_uploads, keep
from annotations.models import Import
from formats import limits
from formats.mapping import Mapping
from projects.errors import Refusal
from projects.jobs import enqueue
from projects.jobs.inline import running_jobs_here
from projects.models import Project

AS_IT_IS = Mapping()
ENDED_UNPUBLISHED = [Import.Status.PREVIEWED, Import.Status.FAILED]


def start_import(
    project: Project,
    files: Sequence[File | Path],
    mapping: Mapping = AS_IT_IS,
    *,
    dry_run: bool = False,
    user: User | None = None,
    key: UUID | None = None,
    all_new: bool = False,
) -> Import:
    """A `key` that the project has had before gives the import that it started then."""
    if not 0 < len(files) <= limits.FILES:
        raise Refusal(f"An import takes from 1 to {limits.FILES} files.")
    source = Import(project=project, created_by=user, key=key or uuid4(), all_new=all_new)
    keep(source, list(files))
    source.name = ", ".join(file["name"] for file in source.files)[:300]
    try:
        with transaction.atomic():
            source.save()
            _queue(source, mapping, dry_run, user)
    except IntegrityError:
        for file in source.files:
            default_storage.delete(file["stored"])
        return project.imports.get(key=source.key)
    return source


def can_start_again(source: Import) -> bool:
    return source.status in ENDED_UNPUBLISHED and has_uploads(source)


def start_again(source: Import, mapping: Mapping, *, dry_run: bool, user: User | None) -> None:
    """Reads a previewed or failed upload once more."""
    with transaction.atomic():
        ended = Import.objects.filter(pk=source.pk, status__in=ENDED_UNPUBLISHED)
        if not has_uploads(source) or not ended.update(status=Import.Status.STAGING):
            raise Refusal(
                "Only a preview or a failed upload can be read again, and only for a day.", status=409
            )
        _queue(source, mapping, dry_run, user)


def _queue(source: Import, mapping: Mapping, dry_run: bool, user: User | None) -> None:
    source.status, source.summary = Import.Status.STAGING, {}
    source.mapping, source.dry_run = asdict(mapping), dry_run
    source.job = enqueue(source.project, "preview" if dry_run else "import", {"import": source.pk}, user=user)
    source.save(update_fields=["status", "summary", "mapping", "dry_run", "job"])


def import_files(
    project: Project, files: Sequence[File | Path], mapping: Mapping = AS_IT_IS, *, dry_run: bool = False
) -> Import:
    """Imports in this process, with no worker. Raises `Refusal` if that fails."""
    source = None
    try:
        with running_jobs_here():
            source = start_import(project, files, mapping, dry_run=dry_run)
    except Refusal as refusal:
        if source:
            source.refresh_from_db()
            refusal.remedies = source.summary.get("remedies", [])
        raise
    source.refresh_from_db()
    return source
