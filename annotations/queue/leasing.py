"""Handing an annotator their next assignments."""

from collections.abc import Collection
from dataclasses import dataclass

from django.contrib.auth.models import User
from django.db.models import TextChoices
from django.utils import timezone

from annotations.counting import Purpose, flags_against
from annotations.models import Assignment, Question, Queue, Seat
from annotations.queue.assigning import assign
from annotations.queue.dealing import Dealer
from annotations.queue.locks import annotator_for, lock_seat, locked_queue, writers_turn
from annotations.queue.overlap import OPEN, apply_overlap, recount
from annotations.queue.progress import others_hold_work
from annotations.queue.sql import stored_time
from annotations.queue.syncing import end_expired_leases, follow_project, outdate_changed, whole_screens
from projects.db.prepared import changes_to, columns_of, instance_of, run
from projects.errors import Refusal
from projects.models import Project

State = Assignment.State
_HELD = f"FROM annotations_assignment a WHERE a.state = {State.HELD} AND a.lead_id IS NULL AND a.annotator_id"
# Besides the seat: whether the project is being deleted, whether the seat's answers count toward overlap, how
# many assignments it holds, and how many leases have run out. Each would cost a round trip of its own.
_SEAT = f"""{columns_of(Seat)},
    (SELECT deleting FROM projects_project WHERE id = annotations_seat.project_id),
    (SELECT NOT ({" OR ".join(flags_against(Purpose.OVERLAP))}) FROM annotations_annotator
        WHERE id = annotations_seat.annotator_id),
    (SELECT count(*) {_HELD} = annotations_seat.annotator_id),
    (SELECT count(*) FROM annotations_seat s WHERE s.project_id = %s AND s.lease_ends_at < %s)"""


class Outlook(TextChoices):
    READY = "ready"
    PLANNING = "planning"
    WITH_OTHERS = "with_others"
    DONE = "done"


@dataclass(frozen=True)
class Lease:
    assignments: list[int]
    # Those of `have` that the annotator no longer holds.
    lapsed: list[int]
    outlook: Outlook


def lease(project: Project, user: User, count: int, have: Collection[int] = ()) -> Lease:
    """Renews the user's lease, and gives up to `count` assignments besides those that they `have`.

    What they hold already comes first, so a reload or a lost response strands nothing.
    """
    with writers_turn(), locked_queue(project) as queue:
        follow_project(project, queue)
        seat, held = _renew(project, queue, user)
        missing = set(have) - held
        lapsed = missing - take_back(project, queue, seat.pk, missing)
        assignments = sorted(held.difference(have))[:count]

        dealer = Dealer(project, queue, seat)
        if len(assignments) < count:
            before = dict(vars(seat))
            screens = dealer.deal(count - len(assignments))
            assignments += assign(project, seat, screens, along_with=changes_to(seat, before))
        # Their next question may be one that a new overlap has yet to open.
        overlap_pending = not assignments and queue.overlap_next_id is not None
        if overlap_pending:
            apply_overlap(project, queue)

    if assignments or not count:
        outlook = Outlook.READY
    elif dealer.still_planning or overlap_pending:
        outlook = Outlook.PLANNING
    else:
        outlook = Outlook.WITH_OTHERS if others_hold_work(project, seat.pk) else Outlook.DONE
    return Lease(assignments, sorted(lapsed), outlook)


def _renew(project: Project, queue: Queue, user: User) -> tuple[Seat, set[int]]:
    """Locks the user's seat, and ends others' leases that have run out. Gives it, and what they hold."""
    while not (row := lock_seat(project, user, _SEAT, project.pk, stored_time(timezone.now()))):
        annotator_for(project, user)
    *columns, deleting, uses_overlap, holding, expired = row
    if deleting:
        raise Refusal("This project has been deleted.", code="not_found", status=404)
    seat = instance_of(Seat, columns)
    seat.uses_overlap = bool(uses_overlap)
    if expired:
        end_expired_leases(project, queue)
    return seat, {pk for (pk,) in run(f"SELECT a.id {_HELD} = %s", seat.pk)} if holding else set()


def take_back(project: Project, queue: Queue, annotator: int, pks: Collection[int]) -> set[int]:
    """Gives someone back those of their expired assignments that nobody else has taken."""
    if not pks:
        return set()
    theirs = Assignment.objects.filter(annotator=annotator)
    outdate_changed(project, queue, whole_screens(pks) & theirs.filter(state=State.EXPIRED))
    expired = theirs.filter(
        pk__in=pks, state=State.EXPIRED, asking=project.asking, top_grade=project.top_grade
    )
    taken_back = set()
    for pk in expired.values_list("pk", flat=True):
        screen = whole_screens([pk])
        questions = list(screen.values_list("question", flat=True))
        handed_again = theirs.filter(question__in=questions, state__lt=State.EXPIRED).exists()
        if not handed_again and not Question.objects.filter(~OPEN, pk__in=questions).exists():
            screen.update(state=State.HELD)
            recount(project, queue, questions)
            taken_back.add(pk)
    return taken_back
