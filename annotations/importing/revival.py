"""What a withdrawn import left behind, and which of it comes back.

People's answers, gold, rulings and the queue all point at a query's row, so a row stands for one query for
good. A later import *revives* a withdrawn row only if it brings the same query, whatever its id.
"""

import numpy as np
from django.db.models import Q

from annotations.importing.revising import id_before_withdrawal
from annotations.importing.splits import normalised
from annotations.importing.staging import Staging
from annotations.importing.withdrawing import judged_queries
from annotations.labels import latest_answers
from annotations.models import Candidate, Judgment
from projects.db.bulk import read_numbers

# A withdrawn query's primary key, id and context.
Withdrawn = tuple[int, str, str]


class WithdrawnQueries:
    def __init__(self, staging: Staging) -> None:
        self._by_text: dict[str, list[Withdrawn]] = {}
        self._textless: dict[str, int] = {}
        self.ids: set[str] = set()
        self.revived: set[int] = set()
        self._judged = judged_queries(staging.project) if staging.withdrawn else set()
        rows = staging.project.queries.filter(source__in=staging.withdrawn).order_by("pk")
        for pk, query_id, text, context in rows.values_list("pk", "query_id", "text", "context"):
            self.ids.add(query_id)
            if text:
                row = pk, id_before_withdrawal(query_id), normalised(context)
                self._by_text.setdefault(normalised(text), []).append(row)
            else:
                self._textless.setdefault(id_before_withdrawal(query_id), pk)

    def has(self, query_id: str | None, text: str | None) -> bool:
        return any(row[1] == query_id for row in self._by_text.get(normalised(text or ""), ()))

    def revive(self, query_id: str, text: str, context: str) -> int:
        """The primary key of the row that stood for this query, or 0."""
        if not self.ids:
            return 0
        context = normalised(context)
        # Of rows with one text, that with this id is the likeliest, and then one that people judged.
        matches = [
            (old_id == query_id, pk in self._judged, pk)
            for pk, old_id, old_context in self._by_text.get(normalised(text), ())
            if pk not in self.revived and (old_context == context or not old_context or not context)
        ]
        pk = max(matches)[2] if matches else self._textless.pop(query_id, 0)
        if pk:
            self.revived.add(pk)
        return pk


def report_answers(staging: Staging, query_pks: list[int]) -> None:
    """Says how many answers to withdrawn candidates count again, and why the others do not.

    `query_pks` are the queries that the project will have.
    """
    if not staging.withdrawn or not staging.counts["candidates"]:
        return
    project, withdrawn = staging.project, staging.withdrawn
    about_withdrawn = Q(left__source__in=withdrawn) | Q(right__source__in=withdrawn)
    answers = latest_answers(project, Judgment.objects.filter(about_withdrawn, project=project, source=None))
    answers = answers[~np.isnan(answers.value)]
    if not len(answers):
        return
    candidates = Candidate.objects.filter(query__project=project, source__in=withdrawn)
    pks, owners = read_numbers(candidates, "pk", "query")
    absent = np.setdiff1d(pks, staging.revived(Candidate))
    lost = np.isin(answers.left, absent) | np.isin(answers.right, absent)
    lack_query = np.isin(answers.left, pks[~np.isin(owners, query_pks)])
    staging.counts["revived_answers"] = int((~lost).sum())
    causes = {
        "no query here has the text and context that people were shown": lack_query,
        "no candidate here has their document's id. Where a file has no doc_id, the id is made from the "
        "content, so it changes with any cell": lost & ~lack_query,
    }
    for cause, which in causes.items():
        if count := int(which.sum()):
            subject = "1 answer" if count == 1 else f"{count:,} answers"
            staging.notes.append(f"{subject} to withdrawn candidates will not come back, because {cause}.")
