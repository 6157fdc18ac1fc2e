"""A project's settings."""

from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from projects.models import EarlierInstructions, Project

# What judging needs. The rest would tell an annotator how pairs are chosen, repeated and checked.
JUDGING_SETTINGS = ["name", "asking", "top_grade", "instructions", "highlight_terms"]
SETTING_GROUPS = {
    "Judging": JUDGING_SETTINGS,
    "The queue": ["planner", "overlap_rule", "overlap", "overlap_share", "gold_share", "lease_minutes"],
    "Held-out queries": ["test_share", "held_out_effort"],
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
    if "instructions" in changed:
        EarlierInstructions.objects.create(
            project=project, version=project.instructions_version, text=project.instructions, replaced_by=by
        )
        changed["instructions_version"] = project.instructions_version + 1
    for name, value in changed.items():
        setattr(project, name, _plain(value))
    project.clean_fields()
    project.save(update_fields=changed)
    if "weigh_annotators" in changed:
        project.note_change()
    return project


def _plain(value: Any) -> Any:
    """A browser sends text back with its own line ends, which is no change."""
    return value.replace("\r\n", "\n").strip() if isinstance(value, str) else value
