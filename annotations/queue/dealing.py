"""Which questions an annotator gets next.

A streak is up to ten screens about one query, so that nobody has to read a new query for every pair.
Between streaks, the first lane that has something for the annotator is chosen.
"""

import time
from collections import defaultdict, deque
from typing import NamedTuple

from annotations.models import Assignment, Judgment, Lane, Question, Queue, Seat
from annotations.queue.held_out_plan import plan_held_out
from annotations.queue.overlap import wanted
from annotations.queue.plain_plan import STREAK, plan_plain
from annotations.queue.queueing import add_questions, is_grading
from annotations.queue.sql import askable
from projects.db.prepared import run
from projects.models import Project

# After this long with nothing found, the caller is told to ask again, so that others get their turn.
PLANNING_SECONDS = 0.5
MOST_ROWS_A_READ = 5000
# The lanes that Tiebreak's own planners fill. They share what effort the other lanes leave.
PLANNED_LANES = (Lane.GUIDED, Lane.PLAIN, Lane.HELD_OUT)
# Those of them that are planned as they run out.
PLANNERS = {
    Lane.PLAIN: (plan_plain, Judgment.Reason.PLANNED),
    Lane.HELD_OUT: (plan_held_out, Judgment.Reason.HELD_OUT),
}

# Whether the annotator may be asked is a column, not a filter. PostgreSQL expects such a filter to leave
# one row, so that the limit seems to save nothing, and it then checks and sorts the whole lane.
# With the limit and the lane as parameters, it would plan the statement anew each time.
_OPEN_QUESTIONS = f"""
    SELECT q.id, q.query_id, q.left_id, q.right_id, q.reason, q.position,
        (SELECT a.id FROM annotations_assignment a WHERE a.question_id = q.id AND a.annotator_id = %s
            AND a.state < {Assignment.State.EXPIRED}) IS NULL
        AND (SELECT {askable("y")} FROM annotations_query y WHERE y.id = q.query_id)
        AND (SELECT {askable("c")} FROM annotations_candidate c WHERE c.id = q.left_id)
        AND (q.right_id IS NULL
            OR (SELECT {askable("c")} FROM annotations_candidate c WHERE c.id = q.right_id))
    FROM annotations_question q
    WHERE q.project_id = {{project:d}} AND q.grading = {{grading}} AND q.lane = {{lane:d}}
        AND q.position > %s AND q.taken < q.wanted
    ORDER BY q.position LIMIT {{limit:d}}"""


class OpenQuestion(NamedTuple):
    pk: int
    query: int
    left: int
    right: int | None
    reason: int
    position: int


# One pair, or up to two candidates of a query to grade.
Screen = list[OpenQuestion]


def planned_lanes_in_use(project: Project, *, held_out_first: bool = False) -> list[Lane]:
    if project.planner == Project.Planner.MANUAL:
        return []
    training = [Lane.GUIDED, Lane.PLAIN] if project.held_out_effort < 1 else []
    held_out = [Lane.HELD_OUT] if project.held_out_effort > 0 else []
    return held_out + training if held_out_first else training + held_out


class Dealer:
    """Deals under the queue's lock. It moves the seat along the lanes, and plans when a lane runs out."""

    def __init__(self, project: Project, queue: Queue, seat: Seat) -> None:
        self.project, self.queue, self.seat = project, queue, seat
        self.still_planning = False
        self._read_ahead: dict[int, deque[OpenQuestion]] = defaultdict(deque)
        self._screens_wanted = 0
        self._deadline = time.monotonic() + PLANNING_SECONDS

    def deal(self, count: int) -> list[Screen]:
        if self.seat.epoch != self.queue.epoch:
            self.seat.epoch = self.queue.epoch
            for each in Lane:
                self.seat.set_position(each, 0)
        screens: list[Screen] = []
        self._screens_wanted = count
        while len(screens) < count and (lane := self._next_lane()) is not None:
            screen = [self._take(lane)]
            if is_grading(self.project) and self._continues(lane, screen[0].query):
                screen.append(self._take(lane))
            self._keep_shares(lane, screen[0].query)
            screens.append(screen)
        return screens

    def _next_lane(self) -> Lane | None:
        seat = self.seat
        if seat.gold_owed >= 1 and self._continues(Lane.GOLD, seat.streak_query_id):
            return Lane.GOLD
        lanes = self._lanes_in_turn()
        # A change of settings may have closed the streak's lane.
        in_streak = 0 < seat.streak < STREAK and seat.streak_lane in lanes
        if in_streak and self._continues(Lane(seat.streak_lane), seat.streak_query_id):
            return Lane(seat.streak_lane)
        seat.streak = 0
        # Between streaks, gold about another query looks like any other change of query.
        if seat.gold_owed >= 1 and self._peek(Lane.GOLD):
            return Lane.GOLD
        return next((lane for lane in lanes if self._peek(lane) or self._plan(lane)), None)

    def _lanes_in_turn(self) -> list[Lane]:
        first: list[Lane] = [lane for lane in Lane if lane not in (*PLANNED_LANES, Lane.GOLD)]
        return first + planned_lanes_in_use(self.project, held_out_first=self.queue.held_out_owed > 0)

    def _keep_shares(self, lane: Lane, query: int) -> None:
        seat, queue, gold_share = self.seat, self.queue, self.project.gold_share
        if lane == Lane.GOLD:
            seat.gold_owed -= 1
            return
        seat.streak = seat.streak + 1 if query == seat.streak_query_id else 1
        seat.streak_lane, seat.streak_query_id = lane.value, query
        # The bounds keep a lane that was long empty from taking over once it fills.
        seat.gold_owed = min(seat.gold_owed + gold_share, 1 + STREAK * gold_share)
        if lane in PLANNED_LANES and seat.uses_overlap:
            owed = queue.held_out_owed + self.project.held_out_effort - (lane == Lane.HELD_OUT)
            queue.held_out_owed = max(-5 * STREAK, min(owed, 5 * STREAK))

    def _continues(self, lane: Lane, query: int | None) -> bool:
        upcoming = self._peek(lane)
        return upcoming is not None and upcoming.query == query

    def _take(self, lane: Lane) -> OpenQuestion:
        question = self._read_ahead[lane].popleft()
        self.seat.set_position(lane, question.position)
        return question._replace(reason=Judgment.Reason.GOLD.value) if lane == Lane.GOLD else question

    def _peek(self, lane: Lane) -> OpenQuestion | None:
        seat, upcoming, end = self.seat, self._read_ahead[lane], self.queue.position(lane)
        grading = is_grading(self.project)
        limit = self._screens_wanted * (2 if grading else 1)
        while not upcoming and (after := seat.position(lane)) < end:
            sql = _OPEN_QUESTIONS.format(project=self.project.pk, grading=grading, lane=lane, limit=limit)
            rows = run(sql, seat.pk, after)
            found = [OpenQuestion(*columns) for *columns, may_be_asked in rows if may_be_asked]
            upcoming.extend(found if self.queue.overlap_next_id is None else self._still_wanted(found))
            if not upcoming:
                seat.set_position(lane, OpenQuestion(*rows[-1][:-1]).position if len(rows) == limit else end)
                limit = min(20 * limit, MOST_ROWS_A_READ)
        return upcoming[0] if upcoming else None

    def _still_wanted(self, found: list[OpenQuestion]) -> list[OpenQuestion]:
        """A lower overlap holds at once, though it has yet to reach these questions."""
        questions = Question.objects.filter(pk__in=[question.pk for question in found])
        kept = set(questions.filter(taken__lt=wanted(self.project)).values_list("pk", flat=True))
        return [question for question in found if question.pk in kept]

    def _plan(self, lane: Lane) -> bool:
        """Plans batches until the lane has something for this annotator, or there is no more to plan."""
        if lane not in PLANNERS:
            return False
        next_batch, reason = PLANNERS[lane]
        while (pairs := next_batch(self.project, self.queue)) is not None:
            add_questions(self.project, self.queue, pairs, reason)
            if self._peek(lane):
                return True
            if time.monotonic() > self._deadline:
                self.still_planning = True
                break
        return False
