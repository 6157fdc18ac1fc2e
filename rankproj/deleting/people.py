"""Erasing a person from a project. Their name goes at once, and a job removes the copies."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from axes.models import AccessAttempt, AccessFailureLog, AccessLog
from django.contrib.auth.models import User
from django.db.models import CASCADE, Exists, OuterRef

from annotations.identity import ERASED, free_name, linkable_members, with_no_import_under_way
from annotations.importing.uploads import forget_uploads
from annotations.models import Annotator, Assignment, Judgment, Question, Queue, Seat, StoredReport
from annotations.queue.locks import lock_every_seat, locked_queue, writers_turn
from annotations.queue.syncing import count_again, release
from projects.db.bulk import delete_in_batches
from projects.errors import Refusal
from projects.jobs import RunningJob, enqueue
from projects.jobs.kinds import job_kinds
from projects.members import remove_member
from projects.models import Job, Project
from rankproj.archives.storing import archive_folder
from rankproj.deleting.files import delete_stored_folder
from rankproj.deleting.mentions import replace_mentions
from rankproj.deleting.rows import wait_for_running, wipe_free_space
from rankproj.deleting.tables import ProjectTable, foreign_keys, project_tables

ERASURE = "erase_person"
ANSWERS = {
    "keep": "Keep them under a number, so that they still count",
    "delete": "Delete them, and ask others. Models that learned from them stay as they are",
}


@dataclass(frozen=True)
class Person:
    """A name in files has no `user`, and a member who never judged has no `annotator`."""

    project: Project
    annotator: Annotator | None
    user: User | None

    @classmethod
    def of_annotator(cls, annotator: Annotator) -> "Person":
        return cls(annotator.project, annotator, annotator.user)

    @classmethod
    def of_member(cls, project: Project, user: User) -> "Person":
        return cls(project, project.annotators.filter(user=user).first(), user)

    @property
    def name(self) -> str:
        return self.annotator.name if self.annotator else str(self.user)


def find_person(project: Project, annotator: str = "", member: str = "") -> Person:
    """By their name as an annotator, also of a withdrawn import, or else by their username."""
    if annotator and (found := project.annotators.filter(name=annotator).first()):
        return Person.of_annotator(found)
    if member and (user := linkable_members(project).filter(username=member).first()):
        return Person.of_member(project, user)
    kind = "annotator" if annotator else "member"
    raise Refusal(f"This project has no {kind} “{annotator or member}”.", code="not_found", status=404)


def erase(person: Person, answers: str, by: User | None = None) -> Job:
    project, annotator, user = person.project, person.annotator, person.user
    if annotator and annotator.is_model:
        raise Refusal(f"{annotator.name} is a model, not a person. Exclude it instead.")
    if user and user == by:
        raise Refusal("You cannot erase yourself. Ask another admin.", status=409)
    names = {person.name, annotator.imported_name if annotator else "", user.username if user else ""} - {""}
    with writers_turn(), locked_queue(project) as queue:
        lock_every_seat(project)
        with_no_import_under_way(project)
        alias = _make_nameless(annotator, queue, answers) if annotator else ERASED
        replace_mentions(project, names, alias)
        if user:
            remove_member(project, user)
            _forget_account(project, user)
        StoredReport.objects.filter(project=project).delete()
        project.note_change()
        params = {"annotator": annotator and annotator.pk, "user": user and user.pk, "answers": answers}
        return enqueue(project, ERASURE, params, user=by)


def remove_copies(job: RunningJob) -> None:
    project, answers = job.project, job.params["answers"]
    copying = ["archive", *(kind.name for kind in job_kinds().values() if kind.routine)]
    wait_for_running(job, project.jobs.filter(kind__in=copying, started_at__lt=job.row.created_at))
    erased = [job.params["annotator"], *_erase_latecomers(project, job.params.get("user"), answers)]
    if answers == "delete":
        for annotator in project.annotators.filter(pk__in=erased):
            _delete_answers(job, annotator)
    for source in project.imports.exclude(files=[]).exclude(job__status__in=Job.UNFINISHED):
        forget_uploads(source)
    StoredReport.objects.filter(project=project).delete()
    delete_stored_folder(archive_folder(project))
    # The last link between the number and the account.
    Job.objects.filter(pk=job.row.pk).update(params=job.params | {"user": None})
    wipe_free_space(job)


def _make_nameless(annotator: Annotator, queue: Queue, answers: str) -> str:
    project = annotator.project
    taken = set(project.annotators.exclude(pk=annotator.pk).values_list("name", flat=True))
    alias = free_name(f"{ERASED} {annotator.pk}", "person", taken)
    # Answers that are to go stop counting now, however long deleting them takes.
    excluded = annotator.excluded or answers == "delete"
    project.annotators.filter(pk=annotator.pk).update(
        name=alias, imported_name="", user=None, excluded=excluded
    )
    Judgment.objects.filter(Judgment.COMMENTED, project=project, annotator=annotator).update(comment="")
    release(
        project, queue, annotator.assignments.filter(state=Assignment.State.HELD), Assignment.State.EXPIRED
    )
    Seat.objects.filter(annotator=annotator).update(lease_ends_at=None)
    return alias


def _erase_latecomers(project: Project, user: int | None, answers: str) -> list[int]:
    """A request that was let in just before the erasure may have made them an annotator again."""
    if user is None or project.memberships.filter(user=user).exists():
        return []
    with writers_turn(), locked_queue(project) as queue:
        lock_every_seat(project)
        late = list(project.annotators.filter(user=user))
        for annotator in late:
            _make_nameless(annotator, queue, answers)
    return [annotator.pk for annotator in late]


def _delete_answers(job: RunningJob, annotator: Annotator) -> None:
    project, progress = job.project, partial(job.progress, 0.4, "Deleting their answers")
    # They are excluded, so this gives their questions to others.
    asked = Exists(annotator.assignments.filter(question=OuterRef("pk")))
    count_again(project, Question.objects.filter(asked, project=project))
    delete_in_batches(annotator.judgments.all(), progress)
    delete_in_batches(annotator.assignments.all(), progress)
    project.note_change()


def _forget_account(project: Project, user: User) -> None:
    """Unlinks it from all that it did here, and deletes it unless it is of use elsewhere."""
    for table, key in _account_links():
        rows = table.rows_of(project).filter(**{key.name: user})
        if key.remote_field.on_delete is CASCADE:
            rows.delete()
        else:
            rows.update(**{key.name: None})
    elsewhere = (table.model._base_manager.filter(**{key.name: user}) for table, key in _account_links())
    if not user.is_superuser and not any(rows.exists() for rows in elsewhere):
        for sign_ins in AccessAttempt, AccessFailureLog, AccessLog:
            sign_ins.objects.filter(username__iexact=user.username).delete()
        User.objects.filter(pk=user.pk).delete()


def _account_links() -> Iterator[tuple[ProjectTable, Any]]:
    for table in project_tables():
        yield from ((table, key) for key in foreign_keys(table.model) if key.related_model is User)
