"""A project's files."""

import shutil
from pathlib import Path

from django.conf import settings
from django.core.files.storage import default_storage
from django.db.models import FileField

from projects.models import Project
from rankproj.archives.storing import archive_folder
from rankproj.archives.unpacking import files_folder, scratch_folder
from rankproj.deleting.tables import project_tables
from training.retrieval.starting import RETRIEVE
from training.retrieval.stored_index import indexes_folder
from training.runs.storage import files_of_runs
from training.runs.versions import load_recipe, versions_of


def stored_files(project: Project) -> set[str]:
    """Those that its rows name, and those that a killed job may have left."""
    names = files_of_runs(project)
    for table in project_tables():
        for field in table.model._meta.concrete_fields:
            if isinstance(field, FileField):
                names.update(table.rows_of(project).values_list(field.name, flat=True))
    for files in project.imports.values_list("files", flat=True):
        names.update(file.get("stored", "") for file in files)
    return names - {""}


def delete_folders(project: Project) -> None:
    for folder in archive_folder(project), Path(default_storage.path(files_folder(project))):
        delete_stored_folder(folder)
    for folder in scratch_folder(project), indexes_folder(project):
        shutil.rmtree(folder, ignore_errors=True)


def delete_stored_folder(folder: Path) -> None:
    for path in folder.glob("*"):
        default_storage.delete(path.relative_to(default_storage.path("")).as_posix())
    shutil.rmtree(folder, ignore_errors=True)


def forget_embeddings(project: Project) -> None:
    """The cache does not say whose a text is, so all of it goes if this project may have added to it."""
    cache = settings.DATA_DIR / "embeddings"
    if cache.exists() and _may_have_embedded(project):
        # Folders and drafts stay, since another project may be writing.
        for path in cache.glob("*/*/[0-9a-f]*"):
            path.unlink(missing_ok=True)


def _may_have_embedded(project: Project) -> bool:
    if project.embedding_model or project.jobs.filter(kind=RETRIEVE).exists():
        return True
    try:
        return any(load_recipe(version).embedding_model for version in versions_of(project))
    except FileNotFoundError:
        return True
