"""The one thing most worth doing in a project now."""

from typing import TypedDict

from django.urls import reverse

from annotations.models import Judgment
from projects.models import Job, Project, Role
from rankproj.overview.progress import Progress
from training.models import ModelVersion
from training.runs.starting import unfinished_run
from training.runs.versions import versions_of

ENOUGH_TO_TRAIN = 20
# Retraining is suggested once the judgments have grown by this share, or by this many.
GROWTH_SHARE = 0.2
GROWTH_AT_MOST = 10_000


class Step(TypedDict):
    """`action` names the `page` where it is done."""

    title: str
    why: str
    action: str
    page: str


def next_step(
    project: Project, role: Role, progress: Progress, *, no_verdict: bool, levelled_off: bool
) -> Step:
    def step(title: str, why: str, action: str, page: str, *args: int) -> Step:
        return Step(title=title, why=why, action=action, page=reverse(page, args=[project.slug, *args]))

    if run := unfinished_run(project):
        return step(
            "A model is being trained", "Judging can go on meanwhile.", "Follow the run", "run", run.pk
        )
    if project.jobs.filter(kind="import", status__in=Job.UNFINISHED).exists():
        return step(
            "An import is under way", "It appears all at once when it is done.", "Follow it", "imports"
        )
    if not progress["candidates"]:
        why = "A file of queries and their results is enough. Grades and votes come in the same way."
        return step("Bring in queries and candidates", why, "Import data", "upload")
    if not progress["train"]["queries"]:
        why = "Every query so far is held out, and no model may learn from those."
        return step("Bring in training queries", why, "Import data", "upload")

    newest = versions_of(project).first()
    if newest is None:
        missing = ENOUGH_TO_TRAIN - progress["train"]["judgments"]
        if missing <= 0:
            return step(
                "Train a first model", "There are enough judgments to learn from.", "Train", "training"
            )
        if role == Role.ADMIN and not progress["judgments"] and project.memberships.count() < 2:
            why = "The data is ready. Send each annotator a link, or start judging yourself."
            return step("Invite annotators", why, "Invite", "team")
        why = f"A first model is worth training after about {missing} more on training queries."
        return step("Collect judgments", why, "Start judging", "desk")

    if _has_outgrown(project, newest, progress):
        why = f"Many judgments have come in since model {newest.number} was trained."
        return step("Retrain on the new judgments", why, "Go to training", "training")
    if not newest.for_export and not project.promotions.filter(model=newest).exists():
        why = "It is the newest model, but an older one still answers ranking requests."
        return step(
            f"Decide whether to promote model {newest.number}", why, "See the model", "model", newest.number
        )
    if not progress["test"]["queries"]:
        why = "Without queries that the model has never seen, nothing can say how good it is."
        return step("Bring in held-out queries", why, "Import data", "upload")
    if no_verdict:
        why = "Too little of them is judged to tell whether the model beats its baselines."
        return step("Judge more held-out queries", why, "Start judging", "desk")
    if levelled_off:
        why = "More labels have stopped helping, so better features or candidates are the likelier gain."
        return step("Find out where the model fails", why, "See the report", "evaluation")
    why = "More judgments may still improve the model, and they sharpen its held-out score."
    return step("Keep judging", why, "Start judging", "desk")


def _has_outgrown(project: Project, model: ModelVersion, progress: Progress) -> bool:
    """Looks at the nth newest judgment, which takes the same time in a project of any size."""
    wanted = min(max(int(GROWTH_SHARE * progress["judgments"]), ENOUGH_TO_TRAIN), GROWTH_AT_MOST)
    newest_first = Judgment.objects.visible(project).order_by("-pk").values_list("created_at", flat=True)
    return any(stored > model.created_at for stored in newest_first[wanted - 1 : wanted])
