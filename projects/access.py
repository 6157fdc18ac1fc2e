"""Who may see a project. Pages and the API share this one rule."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponseBase

from projects.db.prepared import columns_of, instance_of, run
from projects.models import Project, Role

View = Callable[..., HttpResponseBase]
# An entry is a user's role in the project of some slug, then that project's columns. Any may be null.
Entry = Sequence[Any]
ENTRY_COLUMNS = f"m.role, {columns_of(Project)}"
# Onto the user `u`. It takes the slug.
ENTRY_JOINS = """LEFT JOIN projects_project ON slug = %s AND NOT unarchiving AND NOT deleting
    LEFT JOIN projects_membership m ON m.project_id = projects_project.id AND m.user_id = u.id"""
_ENTRY = f"SELECT {ENTRY_COLUMNS} FROM auth_user u {ENTRY_JOINS} WHERE u.id = %s"


class MemberRequest(HttpRequest):
    """What a `project_page` receives."""

    user: User
    project: Project
    role: Role


def visible_projects(user: User) -> QuerySet[Project]:
    return Project.objects.all() if user.is_superuser else Project.objects.filter(memberships__user=user)


def enter_project(user: User, slug: str, needed: Role, entry: Entry | None = None) -> tuple[Project, Role]:
    """Outsiders get 404, so that they learn nothing; members without the right get 403."""
    given, *columns = entry or next(iter(run(_ENTRY, slug, user.pk)), [None])
    if not any(columns) or not (given or user.is_superuser):
        raise Http404("There is no such project, or you are not in it.")
    role = Role.ADMIN if user.is_superuser else Role(str(given))
    if not role.includes(needed):
        raise PermissionDenied(f"This needs the {needed} role, and you are an {role} in this project.")
    return instance_of(Project, columns), role


def project_page(role: Role) -> Callable[[View], View]:
    """Guards a page, and passes it the project in place of the slug."""

    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: MemberRequest, slug: str, **kwargs: Any) -> HttpResponseBase:
            request.project, request.role = enter_project(request.user, slug, role)
            return view(request, request.project, **kwargs)

        return guarded

    return decorate


def page_context(request: HttpRequest) -> dict[str, Any]:
    role = getattr(request, "role", None)
    if role is None:
        return {}
    return {
        "project": request.project,  # type: ignore[attr-defined]
        "is_engineer": role.includes(Role.ENGINEER),
        "is_admin": role.includes(Role.ADMIN),
    }
