"""Putting one annotator's answers to an assignment in order, however wrong their clock is."""

from datetime import datetime

from annotations.models import Assignment


def time_of_answer(assignment: Assignment, client_time: datetime | None, now: datetime) -> datetime:
    """When an answer is taken to have been given. It is never in the future, so it can be corrected."""
    if client_time and assignment.answered_at and assignment.client_time:
        earlier_by = assignment.client_time - client_time
        # Two readings of one clock lie no further apart than the assignment was out, or else nearer to each
        # other than to the true time. Any other gap means that the clock was set, or is another device's.
        same_clock = earlier_by <= max(assignment.answered_at - assignment.created_at, abs(now - client_time))
        if client_time < assignment.client_time and same_clock:
            return assignment.answered_at - earlier_by
    return min(client_time or now, now)
