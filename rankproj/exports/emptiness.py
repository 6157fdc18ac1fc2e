"""Why an export holds nothing."""

from annotations.data.parts import active_queries
from annotations.models import Candidate, Judgment, Query
from rankproj.exports.orders import Order

NO_GRADES = (
    "no candidate has a grade, and no query's preferences show an order. Ties alone show none, "
    "and an answer that was undone or excluded does not count."
)
NO_PAIRS = "no answer that counts compares two candidates, and no query has two different grades."


def why_empty(order: Order, *, of_judgments: bool, otherwise: str) -> str:
    """The first thing that is lacking, of queries, candidates and judgments."""
    project, queries = order.project, active_queries(order.project, order.split)
    which = {None: "query", "train": "training query", "test": "held-out query"}[order.split]
    if not Query.objects.visible(project).exists():
        reason = "the project has no queries. Import some first."
    elif not queries.exists():
        reason = f"the project has no {which} that is not retired."
    elif not Candidate.objects.published(project).filter(query__in=queries, retired=False).exists():
        reason = f"no {which} has candidates."
    elif of_judgments and not Judgment.objects.visible(project).filter(query__in=queries).exists():
        reason = f"no {which} has been judged yet."
    else:
        reason = otherwise
    return f"Nothing to export: {reason}"
