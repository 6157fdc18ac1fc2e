"""Making projects."""

from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied, ValidationError
from django.core.validators import slug_re
from django.db import IntegrityError, transaction
from django.utils.text import slugify

from projects.embedding_models import check_embedding_model
from projects.models import Membership, Project, Role

LONGEST_SLUG = 64


def may_create_projects(user: User) -> bool:
    return user.is_superuser or user.memberships.filter(role=Role.ADMIN).exists()


def require_right_to_create(user: User) -> None:
    if not may_create_projects(user):
        raise PermissionDenied("Only the server's admin, or an admin of a project, can create projects.")


def create_project(slug: str = "", name: str = "", *, by: User | None = None, **settings: Any) -> Project:
    """Either name is enough. Whoever it is made `by` becomes its admin; a command names nobody."""
    if by:
        require_right_to_create(by)
    slug = slug or _slug_from(name)
    if not slug_re.match(slug) or len(slug) > LONGEST_SLUG:
        hint = f" Try “{_slug_from(slug)}”." if _slug_from(slug) else ""
        rule = f"A project's short name takes 1 to {LONGEST_SLUG} characters from a-z, A-Z, 0-9, - and _."
        raise ValidationError({"slug": rule + hint})
    project = Project(slug=slug, name=name or slug, **settings)
    project.clean_fields()
    check_embedding_model(project.embedding_model)
    try:
        with transaction.atomic():
            if existing := Project.including_hidden.filter(slug__iexact=slug).first():
                raise _taken(existing.slug)
            project.save()
            if by:
                Membership.objects.create(project=project, user=by, role=Role.ADMIN)
    except IntegrityError:
        raise _taken(slug) from None
    return project


def ensure_project(slug: str) -> Project:
    """For commands, which make the project if need be. Two of them may start at once."""
    try:
        return create_project(slug)
    except ValidationError:
        if slug_re.match(slug) and (project := Project.objects.filter(slug=slug).first()):
            return project
        raise


def _slug_from(name: str) -> str:
    return slugify(name)[:LONGEST_SLUG]


def _taken(slug: str) -> ValidationError:
    return ValidationError({"slug": f"There is already a project with the short name “{slug}”."})
