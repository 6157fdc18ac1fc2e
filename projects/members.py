"""Who is in a project, in which role, and how they come to be."""

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import OuterRef, QuerySet, Subquery, Value
from django.db.models.functions import Lower

from projects.access import visible_projects
from projects.errors import Refusal
from projects.models import Invitation, Membership, Project, Role

INVITATION_DAYS = 7
MOST_INVITATION_DAYS = 30


def projects_with_roles(user: User) -> QuerySet[Project]:
    """The projects that the user may enter, each with their `role` in it."""
    held = Subquery(user.memberships.filter(project=OuterRef("pk")).values("role"))
    role = Value(Role.ADMIN.value) if user.is_superuser else held
    return visible_projects(user).annotate(role=role).order_by(Lower("name"), "pk")


def members_of(project: Project) -> QuerySet[Membership]:
    return project.memberships.select_related("user").order_by(Lower("user__username"), "pk")


@transaction.atomic
def set_role(project: Project, user: User, role: str) -> Membership:
    """Adds the user if need be. Pages and the API add nobody unasked: they invite."""
    if role != Role.ADMIN:
        _step_down(project, user)
    return Membership.objects.update_or_create(project=project, user=user, defaults={"role": role})[0]


@transaction.atomic
def remove_member(project: Project, user: User) -> None:
    """Their account and their judgments stay."""
    _step_down(project, user)
    project.memberships.filter(user=user).delete()


def _step_down(project: Project, user: User) -> None:
    admins = set(project.locked().memberships.filter(role=Role.ADMIN).values_list("user", flat=True))
    if admins == {user.pk}:
        message = f"{user.username} is the only admin of this project. Make someone else an admin first."
        raise Refusal(message, code="last_admin", status=409)
    if not user.is_superuser:
        # An unused invitation would be a way back in.
        project.invitations.filter(created_by=user).delete()


def invite(
    project: Project, *, by: User, role: str = Role.ANNOTATOR, note: str = "", days: int = INVITATION_DAYS
) -> Invitation:
    return Invitation.issue(days, project=project, created_by=by, role=role, note=note)


def open_invitations(project: Project) -> QuerySet[Invitation]:
    return Invitation.live().filter(project=project).select_related("created_by").order_by("-pk")


def has_use_for(invitation: Invitation, user: User) -> bool:
    """An invitation never lowers a role, and an admin who tries a link doesn't spend it."""
    held = invitation.project.memberships.filter(user=user).first()
    return not user.is_superuser and not (held and Role(held.role).includes(Role(invitation.role)))


@transaction.atomic
def accept(invitation: Invitation, user: User) -> None:
    if has_use_for(invitation, user):
        invitation.use_up()
        set_role(invitation.project, user, invitation.role)
