"""Next steps that train a model, or say why that has to wait."""

from typing import Any

from django.db.models import Sum

from annotations.models import ClickBlock, Import
from annotations.report_cache import Pending
from connectors.judges.jobs import RUN
from projects.errors import Refusal
from projects.models import Role
from rankproj.overview.judging_steps import judge, sentences
from rankproj.overview.model_steps import propose_promotion
from rankproj.overview.standing import ENOUGH_TO_TRAIN, Standing, is_no_gain
from rankproj.overview.steps import Step
from training.clicks.report import click_report
from training.models import Run
from training.runs.readiness import MIN_QUERIES
from training.runs.retraining import has_new_judgments
from training.runs.starting import retrain_options, unfinished_run
from training.runs.teachers import why_outdated

# A model from fewer stays so close to the current ranking that their duel is a long one.
ENOUGH_TO_CHALLENGE = 200
# Retraining is suggested once people's judgments have grown by this share, or by this many.
GROWTH_SHARE = 0.2
GROWTH_AT_MOST = 10_000


def wait_for_a_run(now: Standing) -> Step | None:
    if not now.jobs_under_way or not (run := unfinished_run(now.project)):
        return None
    why = "Judging can go on meanwhile."
    return now.step("wait", "A model is being trained", why, "Follow the run", "run", run.pk)


def wait_for_a_model_judge(now: Standing) -> Step | None:
    if RUN not in now.jobs_under_way:
        return None
    why = "The next model can learn from its answers. Judging can go on meanwhile."
    return now.step("wait", "A model judge is at work", why, "Follow it", "model-judges")


def replace_a_model_that_cannot_score(now: Standing) -> Step | None:
    ranking = now.promoted and now.promoted.ranking
    return _replace_promoted(now, ranking.scoring_error) if ranking and ranking.scoring_error else None


def replace_an_outdated_model(now: Standing) -> Step | None:
    """One that learned from someone who is now excluded, or from an import that was withdrawn."""
    if now.promoted_is_outdated:
        return _replace_promoted(now, now.promoted_is_outdated)
    if now.challenger and now.challenger_is_outdated:
        title, options = f"Retrain model {now.challenger.number}", now.challenger.run.options
        return _train(now, title, now.challenger_is_outdated, options)
    return None


def _replace_promoted(now: Standing, fault: str) -> Step | None:
    promoted, newest = now.promoted, now.newest
    assert promoted is not None and newest is not None
    same_job = newest != promoted and newest.for_export == promoted.for_export
    if not same_job or why_outdated(newest) or (newest.ranking and newest.ranking.scoring_error):
        return _train(now, f"Retrain model {promoted.number}", fault)
    if not now.challenger or is_no_gain(now.duel):
        return None  # Training again would give the model that was just turned down.
    title = f"Promote model {newest.number} in place of model {promoted.number}"
    return propose_promotion(now, newest, title, f"{fault} {newest.name} does not have that fault.")


def see_to_a_failed_run(now: Standing) -> Step | None:
    """An automatic one, or a plain retraining. Someone's failed try at other options holds nothing up."""
    failed = now.failed_run
    if failed is None or not (failed.trigger or failed.options == retrain_options(now.project)):
        return None
    return _train(now, "Train again", why="")


def train_on_clicks(now: Standing) -> Step | None:
    """If there are clicks that could teach, and the newest model has seen at most half of them.

    Asking sooner would let a daily file keep a team from ever testing its model.
    """
    logs, newest = ClickBlock.objects.visible(now.project), now.newest
    if not (rows := logs.aggregate(rows=Sum("size"))["rows"]):
        return None
    new = logs.filter(source__published_at__gt=newest.pair_set.created_at) if newest else logs
    if 2 * new.aggregate(rows=Sum("size", default=0))["rows"] < rows:
        return None
    try:
        report = click_report(now.project, wait=False)
    except Pending:
        why = "Judging can go on meanwhile."
        return now.step("wait", "Clicks are being counted", why, "Follow it", "clicks")
    except Refusal:
        return None
    teaching = report["coverage"]["teaching_queries"] if report["coverage"] else 0
    if teaching < MIN_QUERIES:
        return None
    title = "Retrain on the new clicks" if newest else "Train a first model on the clicks"
    why = f"The log has clicks for {teaching:,} training queries. People's answers decide how far they count."
    return _train(now, title, why)


def work_toward_a_first_model(now: Standing) -> Step | None:
    if now.newest:
        return None
    project, progress = now.project, now.progress
    missing = (ENOUGH_TO_CHALLENGE if now.current else ENOUGH_TO_TRAIN) - progress["train"]["judgments"]
    # A large project is counted only now and then.
    counted_at, is_current = progress["freshness"]["computed_at"], progress["freshness"]["current"]
    if missing <= 0 or (not is_current and has_new_judgments(project, missing, counted_at)):
        return _train(now, "Train a first model", "There are enough judgments to learn from.")
    if progress["decided_queries"] >= MIN_QUERIES and not now.more_to_judge:
        return _train(now, "Train a first model", "The judgments are few, but no more pairs are waiting.")
    if now.role == Role.ADMIN and not progress["judgments"] and project.memberships.count() < 2:
        why = "The data is ready. Send each annotator a link, or start judging yourself."
        return now.step("invite", "Invite annotators", why, "Invite", "team")
    gain = f"A first model is worth training after about {missing} more on training queries."
    return judge(now, "Collect judgments", "", gain)


def retrain_on_new_judgments(now: Standing) -> Step | None:
    if (model := now.newest) is None:
        return None
    by_people = now.progress["judgments"] - now.progress["by_model_judges"]
    wanted = min(max(int(GROWTH_SHARE * by_people), ENOUGH_TO_TRAIN), GROWTH_AT_MOST)
    if not now.more_to_judge and not now.challenger:
        wanted = 1
    if not has_new_judgments(now.project, wanted, model.pair_set.created_at, duels=False):
        return None
    how_many = "Many" if wanted > 1 else "No more pairs are waiting, and"
    why = f"{how_many} judgments have come in since model {model.number} was trained."
    return _train(now, "Retrain on the new judgments", why)


def _train(now: Standing, title: str, why: str, options: dict[str, Any] | None = None) -> Step:
    """Proposes a run, unless it would fail as the last one did, or for want of anything to learn."""
    failed = now.failed_run
    failure = f"The last {'automatic ' if failed and failed.trigger else ''}run failed"
    if not now.can_learn:
        fault = now.promoted_is_outdated or now.challenger_is_outdated
        news = sentences(fault, f"{failure}." if failed else "", _why_nothing_teaches(now))
        return judge(now, "Collect clear preferences", news, "A model learns from which candidate is better.")
    options = retrain_options(now.project) if options is None else options
    if failed and not _has_new_data(now, failed):
        why = sentences(failed.error, now.promoted_is_outdated)
        return {**now.step("read", failure, why, "See the run", "run", failed.pk), "options": options}
    if failed:
        why = sentences(why, f"{failure}, and more data has come in since. It said: {failed.error}")
    if options.get("for_export"):
        why = sentences(why, "It will be a model for export, which a search engine can run.")
    step = now.step("train", title, why, "Retrain" if now.newest else "Train", "training")
    return {**step, "options": options}


def _why_nothing_teaches(now: Standing) -> str:
    if not now.progress["train"]["judgments"]:
        return "No training query has a judgment that counts."
    if not now.progress["decided_queries"]:
        return "The training queries have only ties and equal grades."
    return f"Only one training query has a preferred candidate, and it takes {MIN_QUERIES} to train."


def _has_new_data(now: Standing, run: Run) -> bool:
    imports = now.project.imports.filter(status=Import.Status.PUBLISHED, published_at__gt=run.created_at)
    return has_new_judgments(now.project, 1, run.created_at) or imports.exists()
