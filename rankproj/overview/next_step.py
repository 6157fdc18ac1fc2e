"""The one thing most worth doing in a project now."""

from functools import partial

from annotations.data.current_ranking import current_ranking
from annotations.models import Query
from projects.models import Job, Project, Role
from rankproj.overview.click_steps import clicks_step, traffic_step
from rankproj.overview.duel_steps import imported_run_step, model_step, open_duel_step
from rankproj.overview.progress import Progress
from rankproj.overview.retrieval_steps import retrieval_step
from rankproj.overview.steps import Step, judged_since, make_step
from training.models import ModelVersion
from training.runs.starting import unfinished_run
from training.runs.versions import versions_of

ENOUGH_TO_TRAIN = 20
# A model from fewer stays so close to the current ranking that their duel is a long one.
ENOUGH_TO_CHALLENGE = 200
# Retraining is suggested once the judgments have grown by this share, or by this many.
GROWTH_SHARE = 0.2
GROWTH_AT_MOST = 10_000


def next_step(
    project: Project, role: Role, progress: Progress, *, no_verdict: bool, levelled_off: bool
) -> Step:
    step = partial(make_step, project)
    if run := unfinished_run(project):
        why = "Judging can go on meanwhile."
        return step("wait", "A model is being trained", why, "Follow the run", "run", run.pk)
    if project.jobs.filter(kind="import", status__in=Job.UNFINISHED).exists():
        why = "It appears all at once when it is done."
        return step("wait", "An import is under way", why, "Follow it", "imports")
    if about_retrieval := retrieval_step(project, has_candidates=bool(progress["candidates"])):
        return about_retrieval
    if not progress["candidates"]:
        why = "A file of queries and their results is enough. So are queries and documents to search."
        return traffic_step(project) or step(
            "import", "Bring in queries and candidates", why, "Import data", "upload"
        )
    if about_a_duel := open_duel_step(project) or imported_run_step(project):
        return about_a_duel
    if not progress["train"]["queries"]:
        why = "Every query so far is held out, and no model may learn from those. A second run needs none."
        return step("import", "Bring in training queries", why, "Import data", "upload")

    newest = versions_of(project).first()
    if about_clicks := clicks_step(project, newest):
        return about_clicks
    if newest is None:
        return _toward_a_first_model(project, role, progress)
    if _has_outgrown(project, newest, progress):
        why = f"Many judgments have come in since model {newest.number} was trained."
        return step("train", "Retrain on the new judgments", why, "Go to training", "training")
    if about_a_duel := model_step(project, newest):
        return about_a_duel
    if not newest.for_export and not project.promotions.filter(model=newest).exists():
        title = f"Decide whether to promote model {newest.number}"
        why = "It is the newest model, and it does not answer ranking requests yet."
        if hasattr(newest, "challenge"):
            why = f"{why} {newest.challenge.verdict}"
        return step("promote", title, why, "See the model", "model", newest.number)
    if not progress["test"]["queries"]:
        why = "Without queries that the model has never seen, nothing can say how good it is."
        return step("import", "Bring in held-out queries", why, "Import data", "upload")
    if no_verdict:
        why = "Too little of them is judged to tell whether the model beats its baselines."
        return step("judge", "Judge more held-out queries", why, "Start judging", "desk")
    if levelled_off:
        why = "More labels have stopped helping, so better features or candidates are the likelier gain."
        return step("read", "Find out where the model fails", why, "See the report", "evaluation")
    why = "More judgments may still improve the model, and they sharpen its held-out score."
    return step("judge", "Keep judging", why, "Start judging", "desk")


def _toward_a_first_model(project: Project, role: Role, progress: Progress) -> Step:
    step = partial(make_step, project)
    enough = ENOUGH_TO_CHALLENGE if current_ranking(project) else ENOUGH_TO_TRAIN
    missing = enough - progress["train"]["judgments"]
    if missing > 0 and not progress["freshness"]["current"]:
        # A large project is counted only now and then.
        uncounted = project.judgments.filter(created_at__gt=progress["freshness"]["computed_at"], source=None)
        missing -= uncounted.filter(query__split=Query.Split.TRAIN)[:missing].count()
    if missing <= 0:
        return step(
            "train", "Train a first model", "There are enough judgments to learn from.", "Train", "training"
        )
    if role == Role.ADMIN and not progress["judgments"] and project.memberships.count() < 2:
        why = "The data is ready. Send each annotator a link, or start judging yourself."
        return step("invite", "Invite annotators", why, "Invite", "team")
    why = f"A first model is worth training after about {missing} more on training queries."
    return step("judge", "Collect judgments", why, "Start judging", "desk")


def _has_outgrown(project: Project, model: ModelVersion, progress: Progress) -> bool:
    wanted = min(max(int(GROWTH_SHARE * progress["judgments"]), ENOUGH_TO_TRAIN), GROWTH_AT_MOST)
    return judged_since(project, model.created_at, wanted, training=True)
