"""Who an annotator is. A name never makes two people one: only an admin links a member to a file's name."""

from collections.abc import Container
from itertools import count

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q, QuerySet

from annotations.models import Annotator, Assignment, Import, Judgment
from projects.errors import Refusal
from projects.jobs import enqueue
from projects.models import Job, Project

# With their number, the name of someone who was erased.
ERASED = "Erased"


def free_name(name: str, mark: str, taken: Container[str]) -> str:
    """`name`, with `mark` after it if someone else has it."""
    marked = (f"{name} ({mark}{f' {number}' if number > 1 else ''})" for number in count(1))
    return name if name not in taken else next(one for one in marked if one not in taken)


def annotator_of(project: Project, user: User) -> Annotator:
    """The member as an annotator, made when first needed."""
    if found := project.annotators.filter(user=user).first():
        return found
    name = free_name(user.username, "member", _names_like(project, user.username))
    return project.annotators.get_or_create(user=user, defaults={"name": name})[0]


def linkable_annotators(project: Project) -> QuerySet[Annotator]:
    """One with a seat has judged here, under an account that is gone."""
    people = Annotator.objects.visible(project).filter(user=None, is_model=False, seat=None)
    return people.exclude(imported_name="").order_by("name")


def linkable_members(project: Project) -> QuerySet[User]:
    members = Q(pk__in=project.memberships.values("user")) | Q(pk__in=project.annotators.values("user"))
    return User.objects.filter(members).order_by("username")


@transaction.atomic
def link(imported: Annotator, user: User) -> Annotator:
    """Makes the answers under an imported name the member's own, those of later files too."""
    project = with_no_import_under_way(imported.project)
    if not linkable_annotators(project).filter(pk=imported.pk).exists():
        raise Refusal(f"{imported.name} is not an imported person, or is linked already.", status=409)
    member = annotator_of(project, user)
    if member.imported_name:
        raise Refusal(f"{user.username} is linked to {member.imported_name} already.", status=409)
    Judgment.objects.filter(annotator=imported).update(annotator=member)
    Assignment.objects.filter(annotator=imported).delete()
    member.imported_name, member.excluded = imported.imported_name, member.excluded or imported.excluded
    imported.delete()
    member.name = free_name(user.username, "member", _names_like(project, user.username) - {member.name})
    member.save()
    _recount(member)
    return member


@transaction.atomic
def unlink(member: Annotator) -> Annotator:
    """Gives the answers that came in files an annotator of their own again. Both keep an exclusion."""
    project = with_no_import_under_way(member.project)
    name = member.imported_name
    linked = project.annotators.filter(pk=member.pk).exclude(user=None).exclude(imported_name="")
    if not linked.update(imported_name=""):
        raise Refusal(f"{member.name} is not linked to an imported annotator.", status=409)
    shown = free_name(name, "imported", _names_like(project, name))
    imported = project.annotators.create(name=shown, imported_name=name, excluded=member.excluded)
    Judgment.objects.filter(annotator=member).exclude(source=None).update(annotator=imported)
    _recount(member)
    return imported


def _names_like(project: Project, name: str) -> set[str]:
    return set(project.annotators.filter(name__startswith=name).values_list("name", flat=True))


def with_no_import_under_way(project: Project) -> Project:
    """An import that has begun would go on writing under the annotators that it found."""
    if project.locked().imports.filter(status=Import.Status.STAGING, job__status__in=Job.UNFINISHED).exists():
        raise Refusal("An import is under way. Try again when it has ended.", status=409)
    return project


def _recount(member: Annotator) -> None:
    member.project.note_change()
    enqueue(member.project, "count_imported", key="linked")
    enqueue(member.project, "count_annotator", {"annotator": member.pk}, key=str(member.pk))
