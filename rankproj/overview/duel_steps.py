"""The next steps that lead from a new ranking, through its duel, to acting on the verdict."""

from functools import partial

from django.db.models import Q

from annotations.data.current_ranking import current_ranking
from annotations.data.rankings import visible_rankings
from annotations.models import Ranking
from evaluation.duels.following import bring_up_to_date
from evaluation.duels.starting import duels_between, scores_version
from evaluation.duels.wording import explanation, headline
from evaluation.models import Duel
from projects.models import Project
from rankproj.overview.steps import Contestants, Step, judged_since, make_step
from training.models import ModelVersion
from training.runs.versions import promoted_model

Outcome = Duel.Outcome
# A team that has given this many other judgments since a run or its verdict has turned to other work.
MOVED_ON = 20


def open_duel_step(project: Project) -> Step | None:
    for duel in map(bring_up_to_date, project.duels.filter(outcome=Outcome.OPEN).order_by("pk")):
        if duel.is_open:
            title = f"Judge the duel of “{duel.ranking_name}” and “{duel.against_name}”"
            why = f"It has {duel.judgments:,} judgments so far, and stops by itself once the answer is clear."
            return make_step(project, "judge", title, why, "Start judging", "desk")
    return None


def imported_run_step(project: Project) -> Step | None:
    """For the newest imported ranking that is not the current one."""
    current = current_ranking(project)
    runs = visible_rankings(project).filter(kind=Ranking.Kind.IMPORTED)
    if current is None or (run := runs.exclude(pk=current.pk).last()) is None:
        return None
    either_way = Q(ranking=run, against=current) | Q(ranking=current, against=run)
    duel = project.duels.filter(either_way).order_by("pk").last()
    if duel is None or _has_new_scores(duel):
        arrived = max(run.created_at, duel.created_at) if duel else run.created_at
        return None if judged_since(project, arrived, MOVED_ON, at_desk=True) else _ask(project, run, current)
    if duel.stopped or not duel.ended_at or judged_since(project, duel.ended_at, MOVED_ON):
        return None
    if project.model_versions.filter(created_at__gt=duel.ended_at).exists():
        return None
    return _read_verdict(project, duel)


def model_step(project: Project, model: ModelVersion) -> Step | None:
    """For the newest model."""
    step, promoted = partial(make_step, project), promoted_model(project)
    rival = rival_of(model, promoted)
    if model.ranking is None or rival is None:
        return None
    duel = duels_between(model.ranking, rival).first()
    if duel is None and model == promoted:
        # Promoting it has changed its rival, and its win over the last promoted model stands.
        duel = project.duels.filter(ranking=model.ranking, outcome=Outcome.BETTER).last()
    if duel is None or (duel.outcome == Outcome.EXHAUSTED and _has_new_scores(duel)):
        return _ask(project, model.ranking, rival)
    if duel.stopped:
        return None
    if duel.outcome == Outcome.EXHAUSTED:
        return _read_verdict(project, duel)
    if duel.outcome != Outcome.BETTER:
        why = f"{headline(duel)} More judgments give the next model a better chance."
        return step("judge", "Collect judgments", why, "Start judging", "desk")
    if model != promoted and not model.for_export:
        return step(
            "promote", f"Promote model {model.number}", headline(duel), "See the duel", "duel", duel.pk
        )
    why = f"{headline(duel)} Its page shows how to call it, and how to export it to your search engine."
    return step("read", f"Put model {model.number} to work", why, "See the model", "model", model.number)


def rival_of(model: ModelVersion, promoted: ModelVersion | None) -> Ranking | None:
    """The current ranking, or the promoted model once that has won a duel or where there is no other."""
    current = current_ranking(model.project)
    if promoted and promoted != model and promoted.ranking:
        wins = model.project.duels.filter(ranking=promoted.ranking, outcome=Outcome.BETTER)
        if current is None or wins.exists():
            return promoted.ranking
    return None if current == model.ranking else current


def _has_new_scores(duel: Duel) -> bool:
    rankings = [ranking for ranking in (duel.ranking, duel.against) if ranking]
    return duel.scores_version != scores_version(duel.project, *rankings)


def _ask(project: Project, ranking: Ranking, against: Ranking) -> Step:
    title = f"Ask people whether “{ranking.name}” beats “{against.name}”"
    why = "A duel asks only where the two disagree, and usually needs a few hundred judgments."
    step = make_step(project, "duel", title, why, "Start the duel", "duels")
    return {**step, "duel": Contestants(ranking=ranking.name, against=against.name)}


def _read_verdict(project: Project, duel: Duel) -> Step:
    step = partial(make_step, project)
    if duel.outcome == Outcome.EXHAUSTED:
        return step("import", "Bring in more queries", explanation(duel), "Import data", "upload")
    return step("read", headline(duel).removesuffix("."), explanation(duel), "See the duel", "duel", duel.pk)
