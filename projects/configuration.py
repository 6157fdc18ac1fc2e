"""A project's settings."""

from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction

from projects.edits import Values, intended_changes
from projects.embedding_models import check_embedding_model
from projects.models import EarlierInstructions, Project

# What judging needs. The rest would tell an annotator how pairs are chosen, repeated and checked.
JUDGING_SETTINGS = ["name", "asking", "top_grade", "instructions", "highlight_terms"]
SETTING_GROUPS = {
    "Judging": JUDGING_SETTINGS,
    "The queue": ["planner", "overlap_rule", "overlap", "overlap_share", "gold_share", "lease_minutes"],
    "Evaluation": ["current_ranking", "test_share", "held_out_effort"],
    "Training": ["weigh_annotators", "embedding_model"],
    "Automatic retraining": ["retrain_after_judgments", "retrain_every_hours", "auto_promote"],
}
SETTINGS = [name for group in SETTING_GROUPS.values() for name in group]


def settings_of(project: Project) -> dict[str, Any]:
    return {name: getattr(project, name) for name in SETTINGS}


@transaction.atomic
def change_settings(
    project: Project, changes: Values, *, expected: Values | None = None, by: User | None = None
) -> Project:
    """Writes only what differs, also from the `expected` settings, and gives the project as it now is."""
    project = project.locked()
    changed = intended_changes(_plain(changes), _plain(expected or {}), _plain(settings_of(project)))
    if name := changed.get("current_ranking"):
        _check_ranking(project, name)
    check_embedding_model(changed.get("embedding_model", ""))
    if "top_grade" in changed:
        _check_no_grades(project)
    if "instructions" in changed:
        EarlierInstructions.objects.create(
            project=project, version=project.instructions_version, text=project.instructions, replaced_by=by
        )
        changed["instructions_version"] = project.instructions_version + 1
    for name, value in changed.items():
        setattr(project, name, value)
    project.clean_fields()
    project.save(update_fields=changed)
    if changed.keys() & {"weigh_annotators", "current_ranking"}:
        project.note_change()
    return project


def _check_ranking(project: Project, name: str) -> None:
    if name not in (names := project.ranking_names()):
        known = f"There are: {', '.join(names[:20])}." if names else "Import one first."
        raise ValidationError({"current_ranking": f"There is no ranking “{name}”. {known}"})


def _check_no_grades(project: Project) -> None:
    """A 3 out of 3 and a 3 out of 9 would count as the same grade."""
    grades = project.judgments.filter(source=None, right=None, value__isnull=False)
    if grades.filter(annotator__excluded=False).exists():
        message = (
            f"Annotators have graded from 0 to {project.top_grade}. To change the scale, exclude them first."
        )
        raise ValidationError({"top_grade": message})


def _plain(values: Values) -> Values:
    """A browser sends text back with its own line ends, which is no change."""
    texts = {name: value for name, value in values.items() if isinstance(value, str)}
    return {**values, **{name: text.replace("\r\n", "\n").strip() for name, text in texts.items()}}
