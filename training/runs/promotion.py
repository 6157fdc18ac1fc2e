"""Choosing the model that serves, and going back on that choice."""

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F, QuerySet

from projects.models import Project
from projects.web.errors import Refusal
from training.models import Challenge, ModelVersion, Promotion
from training.runs.versions import promoted_model, versions_of


def take_turn(project: Project) -> None:
    """Inside a transaction: wait for any other that numbers or promotes the project's models."""
    Project.objects.filter(pk=project.pk).update(revision=F("revision"))


@transaction.atomic
def promote(version: ModelVersion, user: User | None = None, reason: str = "") -> None:
    """Promoting the model that already serves changes nothing."""
    take_turn(version.project)
    if promoted_model(version.project) != version:
        action = Promotion.Action.PROMOTE
        Promotion.objects.create(
            project=version.project, model=version, action=action, user=user, reason=reason
        )


@transaction.atomic
def promote_if_first(version: ModelVersion, objection: str) -> None:
    """While no model serves, a new one does, unless there is an `objection` to it."""
    take_turn(version.project)
    if promoted_model(version.project):
        return
    if objection:
        Challenge.objects.create(model=version, promoted=False, verdict=objection)
    else:
        promote(
            version, reason="The project's first model." if version.number == 1 else "No model served yet."
        )


def promotion_log(project: Project) -> QuerySet[Promotion]:
    return project.promotions.select_related("model", "user").defer("model__details").order_by("-pk")


def previous_model(project: Project) -> ModelVersion | None:
    """The model that a roll-back would restore. Each roll-back undoes one more promotion."""
    served: list[int] = []
    for action, model in project.promotions.order_by("pk").values_list("action", "model"):
        if action == Promotion.Action.PROMOTE:
            served.append(model)
        else:
            served.pop()
    return versions_of(project).get(pk=served[-2]) if len(served) > 1 else None


@transaction.atomic
def roll_back(project: Project, user: User | None = None, reason: str = "") -> ModelVersion:
    take_turn(project)
    version = previous_model(project)
    if version is None:
        raise Refusal(
            "There is no earlier promoted model to go back to.", code="no_earlier_model", status=409
        )
    action = Promotion.Action.ROLL_BACK
    Promotion.objects.create(project=project, model=version, action=action, user=user, reason=reason)
    return version
