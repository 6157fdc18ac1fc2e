"""Which questions an annotator gets next: runs about one query, from each lane in its turn."""

import time
from collections import deque
from typing import NamedTuple

from annotations.models import Assignment, Judgment, Lane
from annotations.models.visibility import published_sql
from annotations.queue.held_out_plan import plan_held_out
from annotations.queue.locks import QueueState, Sitter
from annotations.queue.plain_plan import RUN, plan_plain
from annotations.queue.queueing import QUESTIONS_A_TRANSACTION, add_questions, is_grading
from annotations.queue.sql import askable
from projects.db.bulk import chunks
from projects.db.prepared import run
from projects.models import Project

# After this long with nothing found, the caller is told to ask again, so that others get their turn.
PLANNING_SECONDS = 0.5

_OPEN_QUESTIONS = f"""
    SELECT q.id, q.query_id, q.left_id, q.right_id, q.reason, q.position
    FROM annotations_question q
    WHERE q.project_id = %s AND q.grading = %s AND q.lane = %s AND q.position > %s AND q.taken < q.wanted
        AND (SELECT a.id FROM annotations_assignment a WHERE a.question_id = q.id AND a.annotator_id = %s
            AND a.state < {Assignment.State.EXPIRED}) IS NULL
        AND (SELECT NOT y.retired AND {published_sql("y")} FROM annotations_query y WHERE y.id = q.query_id)
        AND (SELECT {askable("c")} FROM annotations_candidate c WHERE c.id = q.left_id)
        AND (q.right_id IS NULL
            OR (SELECT {askable("c")} FROM annotations_candidate c WHERE c.id = q.right_id))
    ORDER BY q.position LIMIT %s"""


class Dealt(NamedTuple):
    pk: int
    query: int
    left: int
    right: int | None
    reason: int
    position: int


class Dealer:
    """Deals under the queue's lock. It moves the annotator's cursors, and plans when a lane runs out."""

    def __init__(self, project: Project, queue: QueueState, sitter: Sitter) -> None:
        self.project, self.queue, self.sitter, self.place = project, queue, sitter, sitter.place
        self.still_planning = False
        self._read: dict[int, deque[Dealt]] = {}
        self._screens_wanted = 0
        self._deadline = time.monotonic() + PLANNING_SECONDS
        if self.place.epoch != queue.epoch:
            self.place.epoch, self.place.cursors = queue.epoch, [0] * len(Lane)

    def deal(self, screens: int) -> list[list[Dealt]]:
        """A screen is one pair, or up to two candidates of a query to grade."""
        dealt: list[list[Dealt]] = []
        self._screens_wanted = screens
        while len(dealt) < screens and (lane := self._next_lane()) is not None:
            screen = [self._take(lane)]
            if is_grading(self.project) and self._continues(lane, screen[0].query):
                screen.append(self._take(lane))
            self._keep_shares(lane, screen[0].query)
            dealt.append(screen)
        return dealt

    def _next_lane(self) -> int | None:
        place = self.place
        if place.gold_owed >= 1 and self._continues(Lane.GOLD, place.query):
            return Lane.GOLD
        if 0 < place.run < RUN and self._continues(place.lane, place.query):
            return place.lane
        place.run = 0
        # Between runs, gold about another query looks like any other change of query.
        if place.gold_owed >= 1 and self._peek(Lane.GOLD):
            return Lane.GOLD
        return next((lane for lane in self._lanes_in_turn() if self._peek(lane) or self._plan(lane)), None)

    def _lanes_in_turn(self) -> list[Lane]:
        lanes, effort = [Lane.RETURNED, Lane.REQUESTED], self.project.held_out_effort
        if self.project.planner == Project.Planner.MANUAL:
            return lanes
        training = [Lane.GUIDED, Lane.PLAIN] if effort < 1 else []
        held_out = [Lane.HELD_OUT] if effort > 0 else []
        return lanes + (held_out + training if self.queue.held_out_owed > 0 else training + held_out)

    def _keep_shares(self, lane: int, query: int) -> None:
        place, queue = self.place, self.queue
        if lane == Lane.GOLD:
            place.gold_owed -= 1
            return
        place.run = place.run + 1 if query == place.query else 1
        place.lane, place.query = lane, query
        # The bounds keep a lane that was long empty from taking over once it fills.
        place.gold_owed = min(place.gold_owed + self.project.gold_share, 1 + RUN * self.project.gold_share)
        if lane >= Lane.GUIDED and self.sitter.counts:
            owed = queue.held_out_owed + self.project.held_out_effort - (lane == Lane.HELD_OUT)
            queue.held_out_owed = max(-5 * RUN, min(owed, 5 * RUN))

    def _continues(self, lane: int, query: int) -> bool:
        upcoming = self._peek(lane)
        return upcoming is not None and upcoming.query == query

    def _take(self, lane: int) -> Dealt:
        question = self._read[lane].popleft()
        self.place.cursors[lane] = question.position
        return question

    def _peek(self, lane: int) -> Dealt | None:
        cursors, grading = self.place.cursors, is_grading(self.project)
        if not self._read.get(lane) and cursors[lane] < self.queue.ends[lane]:
            limit = self._screens_wanted * (1 + grading)
            rows = run(
                _OPEN_QUESTIONS, self.project.pk, grading, int(lane), cursors[lane], self.sitter.pk, limit
            )
            self._read[lane] = deque(map(Dealt._make, rows))
            if not rows:
                cursors[lane] = self.queue.ends[lane]
        return self._read[lane][0] if self._read.get(lane) else None

    def _plan(self, lane: Lane) -> bool:
        """Plans batches until the lane has something for this annotator, or there is no more to plan."""
        while lane in (Lane.PLAIN, Lane.HELD_OUT) and lane not in self.queue.planned_out:
            if lane == Lane.PLAIN:
                pairs, reason = plan_plain(self.project, self.queue), Judgment.Reason.PLANNED
            else:
                pairs, reason = plan_held_out(self.project), Judgment.Reason.HELD_OUT
            if pairs is None:
                self.queue.planned_out.append(lane)
                break
            for batch in chunks(pairs, QUESTIONS_A_TRANSACTION):
                add_questions(self.project, self.queue, batch, reason)
            if self._peek(lane):
                return True
            if time.monotonic() > self._deadline:
                self.still_planning = True
                break
        return False
