"""The policy for which answers count for what, by who gave them and why they were asked."""

from enum import IntFlag, auto

from django.db.models import Q, QuerySet

from annotations.models import Annotator, Judgment
from projects.models import Project


class Purpose(IntFlag):
    TRAINING = auto()
    # Held-out relevance, and the NDCG and other measures that rest on it.
    RELEVANCE = auto()
    # Which of two systems people side with.
    WIN_RATES = auto()
    # A duel's lead and outcome.
    VERDICT = auto()
    AGREEMENT = auto()
    # Using up the number of people that a question is put to.
    OVERLAP = auto()
    # Telling how far an annotator can be trusted.
    RELIABILITY = auto()
    # Measuring weak evidence, which takes pairs that were not picked for being hard or interesting.
    AUDIT = auto()


NOTHING, EVERYTHING = Purpose(0), ~Purpose(0)

# A person's answer counts for everything. Each line below that applies to an answer narrows that.
# By the annotator's flag:
BY_ANNOTATOR = {
    "is_model": Purpose.TRAINING,
    "excluded": NOTHING,
}
BY_REASON = {
    # Asked because of what others answered, so it says nothing fair about agreement.
    Judgment.Reason.DISPUTED: ~(Purpose.AGREEMENT | Purpose.AUDIT),
    Judgment.Reason.DOUBTED: ~(Purpose.AGREEMENT | Purpose.AUDIT),
    Judgment.Reason.GUIDED: ~Purpose.AUDIT,
    Judgment.Reason.REQUESTED: ~Purpose.AUDIT,
    Judgment.Reason.CHANGED: ~Purpose.AUDIT,
    # Asked because two rankings disagree, so these pairs are no fair sample of a query's candidates.
    # `annotations.labels` makes an exception of those inside a held-out pool.
    Judgment.Reason.DUEL: ~(Purpose.RELEVANCE | Purpose.AUDIT),
    Judgment.Reason.GOLD: Purpose.RELIABILITY,
}


def flags_against(purpose: Purpose) -> list[str]:
    """The columns of `Annotator` that keep someone's answers from counting for this."""
    return [flag for flag, allowed in BY_ANNOTATOR.items() if purpose not in allowed]


def uncounted_annotators(project: Project, purpose: Purpose) -> QuerySet[Annotator]:
    flagged = Q(*[(flag, True) for flag in flags_against(purpose)], _connector=Q.OR)
    return Annotator.objects.filter(flagged, project=project)
