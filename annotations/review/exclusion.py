"""Whose answers count. Nothing here deletes a judgment, so all of it can be undone."""

from django.db import transaction

from annotations.models import Annotator
from projects.jobs import enqueue


def set_standing(annotator: Annotator, *, excluded: bool | None = None, is_model: bool | None = None) -> None:
    """An excluded annotator's answers leave later pair sets and reports, and their pairs go to others."""
    asked = {"excluded": excluded, "is_model": is_model}
    changes = {name: value for name, value in asked.items() if value not in (None, getattr(annotator, name))}
    if not changes:
        return
    with transaction.atomic():
        Annotator.objects.filter(pk=annotator.pk).update(**changes)
        annotator.project.note_change()
        enqueue(annotator.project, "count_annotator", {"annotator": annotator.pk}, key=str(annotator.pk))
    annotator.refresh_from_db(fields=list(changes))
