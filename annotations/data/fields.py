"""What each field of the documents is, and whether it is shown to annotators, a feature, both or neither."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction

from annotations.models import Document, Field
from projects.errors import Refusal
from projects.models import Project

CHANGEABLE = ["type", "shown", "feature", "position"]
VALUES_CHECKED = 200
NEVER_FEATURES = (Field.Type.IMAGE, Field.Type.LINK)


def change_fields(project: Project, changes: Mapping[Field, Mapping[str, Any]]) -> None:
    """Applies all of the changes, or none. What becomes a link or an image stops being a feature."""
    changed = []
    for field, given in changes.items():
        values = {"feature": False, **given} if given.get("type") in NEVER_FEATURES else given
        if differing := {name: value for name, value in values.items() if getattr(field, name) != value}:
            for name, value in differing.items():
                setattr(field, name, value)
            _check(project, field, retyped="type" in differing)
            changed.append(field)
    if changed:
        with transaction.atomic():
            Field.objects.bulk_update(changed, CHANGEABLE, batch_size=200)
            project.note_change()


def _check(project: Project, field: Field, *, retyped: bool) -> None:
    if field.packed and field.type != Field.Type.NUMBER:
        raise Refusal(f"“{field.name}” came as a feature of candidates, so it stays a number.")
    if field.feature and field.type in NEVER_FEATURES:
        raise Refusal(f"“{field.name}” cannot be a feature: only text and numbers can.")
    if retyped and field.type == Field.Type.NUMBER:
        documents = Document.objects.visible(project).filter(source=field.source_id)
        for content in documents.values_list("content", flat=True)[:VALUES_CHECKED]:
            if isinstance(content.get(field.name), str | list):
                raise Refusal(f"“{field.name}” holds text, so it cannot be a number.")
