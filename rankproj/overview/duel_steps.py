"""Next steps that lead from a new ranking or model to a duel's verdict."""

from datetime import datetime

from django.db.models import Q

from annotations.data.rankings import visible_rankings
from annotations.models import Judgment, Ranking
from evaluation.duels.following import bring_up_to_date
from evaluation.duels.starting import scores_version
from evaluation.duels.wording import explanation, headline
from evaluation.models import Duel
from projects.models import Project
from rankproj.overview.standing import Standing, is_no_gain
from rankproj.overview.steps import Contestants, Step

Outcome = Duel.Outcome
# A team that has given this many other judgments since a run or its verdict has turned to other work.
MOVED_ON = 20


def judge_an_open_duel(now: Standing) -> Step | None:
    for duel in map(bring_up_to_date, now.project.duels.filter(outcome=Outcome.OPEN).order_by("pk")):
        names = f"“{duel.ranking_name}” and “{duel.against_name}”"
        if duel.is_open and not duel.drawn:
            why = "A worker is finding the pairs on which they disagree."
            return now.step("wait", f"The duel of {names} is being set up", why, "Follow it", "duel", duel.pk)
        if duel.is_open:
            why = f"It has {duel.judgments:,} judgments so far, and stops by itself once the answer is clear."
            return now.step("judge", f"Judge the duel of {names}", why, "Start judging", "desk")
    return None


def settle_an_imported_ranking(now: Standing) -> Step | None:
    project, current = now.project, now.current
    if current is None or (run := _newest_alternative(project, current)) is None:
        return None
    either_way = Q(ranking=run, against=current) | Q(ranking=current, against=run)
    duel = project.duels.filter(either_way).order_by("pk").last()
    if duel is None or _has_new_scores(duel):
        arrived = max(run.created_at, duel.created_at) if duel else run.created_at
        return None if _has_moved_on(project, arrived, at_desk=True) else _ask(now, run, current)
    if (duel := now.checked(duel)).stopped == Duel.Stop.ANSWERS_WITHDRAWN:
        return _ask_again(now, duel)
    if duel.stopped or not duel.ended_at or _has_moved_on(project, duel.ended_at):
        return None
    if now.newest and now.newest.created_at > duel.ended_at:
        return None
    if duel.outcome == Outcome.EXHAUSTED:
        return _bring_in_more_queries(now, duel)
    title = headline(duel).removesuffix(".")
    return now.step("read", title, explanation(duel), "See the duel", "duel", duel.pk)


def _newest_alternative(project: Project, current: Ranking) -> Ranking | None:
    """Of the imported rankings. Yesterday's snapshot of the search that users get is no alternative to it."""
    runs = visible_rankings(project).filter(kind=Ranking.Kind.IMPORTED).exclude(pk=current.pk)
    if live := project.snapshots.filter(ranking=current).first():
        same = project.snapshots.filter(engine=live.engine, place=live.place, search=live.search)
        runs = runs.exclude(pk__in=same.values("ranking"))
    return runs.last()


def put_a_model_to_the_test(now: Standing) -> Step | None:
    model, duel = now.contender, now.duel
    if model is None or model.ranking is None or (duel and duel.outcome != Outcome.EXHAUSTED):
        return None
    if (rival := now.rival_of(model)) is None or not now.progress["test"]["queries"]:
        return None
    if duel is None or _has_new_scores(duel):
        step = _ask(now, model.ranking, rival)
    elif duel.stopped == Duel.Stop.ANSWERS_WITHDRAWN:
        step = _ask_again(now, duel)
    elif duel.stopped or is_no_gain(duel):
        return None
    else:
        step = _bring_in_more_queries(now, duel)
    return {**step, "decline": model.number if now.challenger else None}


def _has_new_scores(duel: Duel) -> bool:
    rankings = [ranking for ranking in (duel.ranking, duel.against) if ranking]
    return duel.scores_version != scores_version(duel.project, *rankings)


def _has_moved_on(project: Project, moment: datetime, *, at_desk: bool = False) -> bool:
    newest = Judgment.objects.visible(project).exclude(reason=Judgment.Reason.DUEL).order_by("-pk")
    rows = newest.values_list("created_at", "source")[:MOVED_ON]
    return sum(stored > moment and not (at_desk and source) for stored, source in rows) == MOVED_ON


def _ask(now: Standing, ranking: Ranking, against: Ranking) -> Step:
    title = f"Ask people whether “{ranking.name}” beats “{against.name}”"
    why = "A duel asks only where the two disagree, and usually needs a few hundred judgments."
    step = now.step("duel", title, why, "Start the duel", "duels")
    return {**step, "duel": Contestants(ranking=ranking.name, against=against.name)}


def _ask_again(now: Standing, duel: Duel) -> Step:
    title = f"Reopen the duel of “{duel.ranking_name}” and “{duel.against_name}”"
    why = "Answers that its verdict rested on no longer count. It keeps the rest, and asks for others."
    step = now.step("duel", title, why, "Reopen the duel", "duels")
    return {**step, "duel": Contestants(ranking=duel.ranking_name, against=duel.against_name)}


def _bring_in_more_queries(now: Standing, duel: Duel) -> Step:
    why = f"{headline(duel)} {explanation(duel)}"
    return now.step("import", "Bring in more queries", why, "Import data", "upload")
