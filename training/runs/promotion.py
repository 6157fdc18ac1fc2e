"""Choosing the model that serves, and going back on that choice."""

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F, Q, QuerySet

from annotations.data.changes import unshelve
from projects.edits import Values, require_unchanged
from projects.errors import Refusal
from projects.models import Project
from training.models import Challenge, ModelVersion, Promotion
from training.runs.versions import find_model, promoted_model, versions_of


def take_turn(project: Project) -> None:
    """Inside a transaction: wait for any other that numbers or promotes the project's models."""
    Project.objects.filter(pk=project.pk).update(revision=F("revision"))


@transaction.atomic
def promote(
    version: ModelVersion, user: User | None = None, reason: str = "", expected: Values | None = None
) -> None:
    """Promoting the model that already serves changes nothing. `expected` is a `promotion_state`."""
    project = version.project
    take_turn(project)
    if _is_a_change(version.number, expected or {}, promotion_state(project)):
        project.promotions.create(model=version, action=Promotion.Action.PROMOTE, user=user, reason=reason)
        _set_declined(version, False)
        unshelve(version.ranking)


@transaction.atomic
def decline(version: ModelVersion) -> None:
    """Says no to a model, so that nothing suggests it or promotes it unasked."""
    take_turn(version.project)
    if promoted_model(version.project) == version:
        message = f"{version.name} is the promoted model. Promote another, or roll back."
        raise Refusal(message, code="promoted", status=409)
    _set_declined(version, True)


def _set_declined(version: ModelVersion, declined: bool) -> None:
    version.declined = declined
    version.save(update_fields=["declined"])


def is_decided(version: ModelVersion) -> bool:
    """It has been promoted or declined, or a person has chosen another model since it was made."""
    chosen_since = Q(created_at__gte=version.created_at, user__isnull=False)
    choices = version.project.promotions.filter(Q(model=version) | chosen_since)
    return choices.exists() or versions_of(version.project).filter(pk=version.pk, declined=True).exists()


@transaction.atomic
def promote_if_first(version: ModelVersion, objection: str) -> None:
    """While no model serves, a new one does, unless there is an `objection` to it."""
    take_turn(version.project)
    if promoted_model(version.project):
        return
    if objection:
        Challenge.objects.create(model=version, promoted=False, verdict=objection)
    else:
        reason = "The project's first model." if version.number == 1 else "No model served yet."
        promote(version, reason=reason)


def promotion_log(project: Project) -> QuerySet[Promotion]:
    return project.promotions.select_related("model", "user").defer("model__details").order_by("-pk")


@transaction.atomic
def roll_back(
    project: Project, user: User | None = None, reason: str = "", expected: Values | None = None
) -> ModelVersion:
    """Gives the model that serves again. With `expected`, a `promotion_state`, it is never another."""
    take_turn(project)
    state, expected = promotion_state(project), expected or {}
    if (wanted := expected.get("previous", state["previous"])) is None:
        raise Refusal(
            "There is no earlier promoted model to go back to.", code="no_earlier_model", status=409
        )
    if _is_a_change(wanted, expected, state):
        require_unchanged("The model to go back to", wanted, state["previous"])
        version = find_model(project, wanted)
        project.promotions.create(model=version, action=Promotion.Action.ROLL_BACK, user=user, reason=reason)
        _set_declined(version, False)
        unshelve(version.ranking)
    return find_model(project)


def promotion_state(project: Project) -> dict[str, int | None]:
    """The numbers of the model that serves and of the one that a roll-back would restore.

    Each roll-back undoes one more promotion.
    """
    served: list[int | None] = [None, None]
    for action, number in project.promotions.order_by("pk").values_list("action", "model__number"):
        if action == Promotion.Action.PROMOTE:
            served.append(number)
        else:
            served.pop()
    return {"promoted": served[-1], "previous": served[-2]}


def _is_a_change(number: int, expected: Values, state: Values) -> bool:
    """False if that model serves already. Refuses to replace a model that the sender did not see serving."""
    if number == state["promoted"]:
        return False
    require_unchanged("The promoted model", expected.get("promoted", state["promoted"]), state["promoted"])
    return True
