"""Next steps that ask for judgments, while there are pairs to judge and judging them helps."""

from annotations.models import Query
from annotations.queue.remaining import has_more_to_ask
from evaluation.duels.wording import headline
from evaluation.held_out.verdicts import FEWEST_QUERIES
from projects.models import Project
from rankproj.overview.standing import Standing, is_no_gain
from rankproj.overview.steps import Step

LEVELLED_OFF = "More judgments have stopped helping, so better features or candidates are the likelier gain."


def go_on_after_a_setback(now: Standing) -> Step | None:
    lost = headline(now.duel) if now.duel and is_no_gain(now.duel) else ""
    declined = f"{now.newest.name} was declined." if now.newest and not now.contender else ""
    if not (setback := sentences(now.promoted_is_outdated, now.refusal or declined, lost)):
        return None
    if now.levelled_off:
        return _look_for_failures(now, setback)
    return judge(now, "Collect judgments", setback, "More judgments give the next model a better chance.")


def measure_the_model(now: Standing) -> Step | None:
    queries = now.progress["test"]["queries"]
    if queries and (now.held_out != "withheld" or not now.project.held_out_effort):
        return None
    if queries < FEWEST_QUERIES:
        why = (
            f"It takes at least {FEWEST_QUERIES} queries that the model has never seen to say how good "
            f"it is, and the project has {queries or 'none'}."
        )
    elif has_more_to_ask(now.project, Query.Split.TEST):
        why = "Too little of them is judged to tell whether the model beats its baselines."
        return now.step("judge", "Judge more held-out queries", why, "Start judging", "desk")
    else:
        why = "None of their pairs waits to be judged, and they cannot yet tell how good the model is."
    return now.step("import", "Bring in held-out queries", why, "Import data", "upload")


def improve_the_model(now: Standing) -> Step:
    if now.levelled_off:
        return _look_for_failures(now, "")
    gain = "More judgments may still improve the model, and they sharpen its held-out score."
    return judge(now, "Keep judging", "", gain)


def judge(now: Standing, title: str, news: str, gain: str) -> Step:
    """Sends people to the desk for training queries or, if it has nothing for them, says why."""
    if now.more_to_judge:
        return now.step("judge", title, sentences(news, gain), "Start judging", "desk")
    if now.project.planner == Project.Planner.MANUAL:
        title, lack = "Queue more pairs", "Only pairs queued through the API are asked, and none is waiting."
    elif now.project.held_out_effort == 1:
        title = "Have training queries judged"
        lack = "The settings spend all judging on held-out queries. An admin can lower that share."
    else:
        title = "Bring in more queries"
        lack = "The team has judged all that the queue will ask about these training queries."
    return now.step("import", title, sentences(news, lack), "Import data", "upload")


def sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))


def _look_for_failures(now: Standing, news: str) -> Step:
    why = sentences(news, LEVELLED_OFF)
    return now.step("read", "Find out where the model fails", why, "See the report", "evaluation")
