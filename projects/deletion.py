"""Asking for a project to be deleted. It vanishes at once, and `rankproj.deleting` removes what it held."""

from uuid import uuid4

from django.core.exceptions import ValidationError
from django.db import transaction

from projects.jobs import enqueue
from projects.models import Job, Project


def delete_project(project: Project, confirm: str) -> None:
    """`confirm` is its short name, as the admin typed it. That name is free again straight away."""
    if confirm.strip() != project.slug:
        raise ValidationError({"confirm": f"To delete this project, give its short name: {project.slug}"})
    hidden = {"deleting": True, "slug": f"deleting-{uuid4().hex}"}
    with transaction.atomic():
        if Project.objects.filter(pk=project.pk).update(
            **hidden, name="", instructions="", current_ranking=""
        ):
            project.memberships.all().delete()
            project.invitations.all().delete()
            project.jobs.filter(status__in=Job.UNFINISHED).update(cancel_requested=True)
            enqueue(project, Job.DELETION)
