"""Whether the desk has anything left to ask the people who work at it."""

from django.db.models import Count, Q

from annotations.data.changes import last_change
from annotations.models import Assignment, Lane, Query, Queue
from annotations.queue.dealing import PLANNED_LANES, planned_lanes_in_use
from annotations.queue.overlap import overlap_settings
from annotations.queue.progress import held_assignments, open_questions
from annotations.queue.syncing import screen_settings
from projects.models import Project


def has_more_to_ask(project: Project, split: Query.Split) -> bool:
    """About the queries of this split. It is true until the planners have looked, and found no more."""
    in_use = planned_lanes_in_use(project)
    lane = Lane.PLAIN if split == Query.Split.TRAIN else Lane.HELD_OUT
    if lane in in_use and not _is_planned_to_the_end(project, lane):
        return True
    if held_assignments(project).filter(query__split=split).exists():
        return True
    # A pair that wants three opinions stays open for good in a team of two.
    members = project.annotators.filter(user__in=project.memberships.values("user"), excluded=False)
    team = list(members.exclude(seat=None).values_list("pk", flat=True))
    had_it = Q(assignments__annotator__in=team, assignments__state__lt=Assignment.State.EXPIRED)
    questions = open_questions(project).exclude(lane__in=set(PLANNED_LANES) - set(in_use))
    questions = questions.filter(query__split=split, query__retired=False, left__retired=False)
    questions = questions.exclude(right__retired=True)
    if not team:
        return questions.exists()
    untouched = questions.filter(taken=0, declined=0, imported=0)
    return untouched.exists() or (
        questions.annotate(asked=Count("assignments", filter=had_it)).filter(asked__lt=len(team)).exists()
    )


def _is_planned_to_the_end(project: Project, lane: Lane) -> bool:
    queue = Queue.objects.filter(project=project).first()
    if queue is None or not (queue.plain_planned if lane == Lane.PLAIN else queue.held_out_planned):
        return False
    followed = queue.screen_settings, queue.overlap_settings
    same_settings = followed == (screen_settings(project), overlap_settings(project))
    return same_settings and last_change(project) <= queue.revision
