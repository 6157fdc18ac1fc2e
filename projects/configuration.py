"""A project's settings."""

from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction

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


@transaction.atomic
def change_settings(project: Project, changes: dict[str, Any], *, by: User | None = None) -> Project:
    """Writes only what differs, and gives the project as it now is."""
    project = project.locked()
    changed = {
        name: value for name, value in changes.items() if _plain(value) != _plain(getattr(project, name))
    }
    if name := _plain(changed.get("current_ranking")):
        _check_ranking(project, name)
    if "instructions" in changed:
        EarlierInstructions.objects.create(
            project=project, version=project.instructions_version, text=project.instructions, replaced_by=by
        )
        changed["instructions_version"] = project.instructions_version + 1
    for name, value in changed.items():
        setattr(project, name, _plain(value))
    project.clean_fields()
    project.save(update_fields=changed)
    if changed.keys() & {"weigh_annotators", "current_ranking"}:
        project.note_change()
    return project


def _check_ranking(project: Project, name: str) -> None:
    if name not in (names := project.ranking_names()):
        known = f"There are: {', '.join(names[:20])}." if names else "Import one first."
        raise ValidationError({"current_ranking": f"There is no ranking “{name}”. {known}"})


def _plain(value: Any) -> Any:
    """A browser sends text back with its own line ends, which is no change."""
    return value.replace("\r\n", "\n").strip() if isinstance(value, str) else value
