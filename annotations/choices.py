"""Between an annotator's choice and the judgment that stores it."""

from annotations.models import Judgment
from formats.choices import CANT_JUDGE, CHOICE_OF_VOTE, NEITHER, UNDO

NO_ANSWER = {CANT_JUDGE: Judgment.Kind.CANNOT_JUDGE.value, UNDO: Judgment.Kind.UNDO.value}
_CHOICE_OF_KIND = {kind: choice for choice, kind in NO_ANSWER.items()}


def choice_of(kind: int, value: float | None, neither: bool) -> str | None:
    """None for a grade, and for a probability that lies between the steps."""
    if value is None or kind == Judgment.Kind.GRADE:
        return _CHOICE_OF_KIND.get(kind)
    return NEITHER if neither else CHOICE_OF_VOTE.get(value)
