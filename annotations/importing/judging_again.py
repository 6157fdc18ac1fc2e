"""The offer to have candidates judged again, after an import changed what people had seen."""

from annotations.importing.withdrawing import candidate_pks
from annotations.models import Import
from annotations.queue import queueing
from projects.errors import Refusal


def is_on_offer(source: Import) -> bool:
    return source.status == Import.Status.PUBLISHED and bool(source.ledger.get("changed_after_judging"))


def judge_again(source: Import) -> int:
    """Gives the number of pairs queued."""
    if not is_on_offer(source):
        raise Refusal("This import has no changed candidates that wait to be judged again.", status=409)
    queued = queueing.judge_again(
        source.project, candidate_pks(source.project, source.ledger["changed_after_judging"])
    )
    source.ledger["changed_after_judging"] = []
    source.save(update_fields=["ledger"])
    return queued
