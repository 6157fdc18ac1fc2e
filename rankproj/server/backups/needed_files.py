"""The stored files that the database cannot do without."""

from django.apps import apps
from django.db.models import FileField

from annotations.models import Import
from projects.models import Job
from rankproj.archives.starting import unarchive_jobs


def needed_files() -> set[str]:
    """Whatever a row holds, such as a model, and the uploads that were accepted and wait to be read."""
    names: set[str | None] = set()
    for model in apps.get_models():
        for field in model._meta.concrete_fields:
            if isinstance(field, FileField):
                names.update(model._base_manager.values_list(field.name, flat=True))
    for files in Import.objects.filter(status=Import.Status.STAGING).values_list("files", flat=True):
        names.update(file.get("stored") for file in files)
    names.update(job.params.get("stored") for job in unarchive_jobs().filter(status__in=Job.UNFINISHED))
    return {name for name in names if name}
