"""Finding or starting the duel between two rankings."""

from django.contrib.auth.models import User
from django.db.models import Count, Max, QuerySet

from annotations.data.current_ranking import current_ranking
from annotations.data.rankings import load_scores
from annotations.index import load_index
from annotations.models import Ranking, ScoreBlock
from annotations.report_cache import is_small
from evaluation.duels.following import bring_up_to_date, stop
from evaluation.duels.jobs import queue_update
from evaluation.held_out.scoreboard import Named, Rankings
from evaluation.models import Duel
from projects.errors import Refusal
from projects.models import Project
from rankmath.duels.standing import DEFAULT_MARGIN

DEFAULT_DEPTH = 10


def start_duel(
    project: Project,
    ranking: Named,
    against: Named = None,
    *,
    user: User | None = None,
    draw_here: bool = False,
    **terms: float,
) -> tuple[Duel, bool]:
    """The duel of these rankings as they now stand, and whether it is new. One that was stopped goes on.

    The `terms` are `depth` and `margin`. One that is left out matches any duel that there is already.
    """
    challenger, rival = _contestants(project, ranking, against)
    # A model that has yet to score some candidates refuses here, before a duel exists.
    for contestant in (challenger, rival):
        load_scores(contestant, load_index(project, query_pks=[]))
    version = scores_version(project, challenger, rival)
    earlier = duels_between(challenger, rival)
    duel, is_new = earlier.filter(scores_version=version, **terms).first(), False
    if duel is None:
        duel, is_new = project.duels.get_or_create(
            ranking=challenger,
            against=rival,
            scores_version=version,
            **{"depth": DEFAULT_DEPTH, "margin": DEFAULT_MARGIN, **terms},
            defaults={"ranking_name": challenger.name, "against_name": rival.name, "created_by": user},
        )
    for outdated in earlier.filter(outcome=Duel.Outcome.OPEN).exclude(scores_version=version):
        stop(outdated, Duel.Stop.REPLACED)
    return resume(duel, draw_here=draw_here), is_new


def resume(duel: Duel, *, draw_here: bool = False) -> Duel:
    """Going on is as sound as never having stopped: the pairs and the looks were fixed at the start."""
    stopped = Duel.objects.filter(pk=duel.pk).exclude(stopped="")
    stopped.update(outcome=Duel.Outcome.OPEN, stopped="", ended_at=None, labels_stamp="")
    duel.refresh_from_db()
    duel = bring_up_to_date(duel, may_draw=draw_here or is_small(duel.project))
    if duel.is_open and not duel.drawn:
        queue_update(duel)
    return duel


def open_duels(project: Project, ranking: Named, against: Named = None, **terms: float) -> QuerySet[Duel]:
    return duels_between(*_contestants(project, ranking, against)).filter(outcome=Duel.Outcome.OPEN, **terms)


def duels_between(ranking: Ranking, against: Ranking) -> QuerySet[Duel]:
    """Newest first."""
    return Duel.objects.filter(ranking=ranking, against=against).order_by("-pk")


def scores_version(project: Project, *rankings: Ranking) -> str:
    """Changes when a ranking gains or loses scores. It names no id, and so survives an archive."""
    parts = []
    for ranking in rankings:
        blocks = ScoreBlock.objects.published(project).filter(ranking=ranking)
        found = blocks.aggregate(count=Count("pk"), imported=Max("source__created_at"))
        parts.append(f"{found['count']}@{found['imported'].timestamp() if found['imported'] else ''}")
    return " ".join(parts)


def _contestants(project: Project, ranking: Named, against: Named) -> tuple[Ranking, Ranking]:
    rankings = Rankings(project)
    by_name: dict[Named, Ranking] = {one.name: one for one in rankings.all}

    def find(named: Named) -> Ranking:
        # Names come before ids, since runs are often called 1 and 2.
        return by_name[named] if isinstance(named, str) and named in by_name else rankings.find(named)

    challenger, rival = find(ranking), find(against) if against else current_ranking(project)
    if rival is None:
        raise Refusal("This project has no current ranking. Name the ranking to duel against.")
    if not (challenger.pk and rival.pk):
        raise Refusal("Chance has no top results. Name a ranking.")
    if challenger == rival:
        raise Refusal(f"“{rival.name}” cannot duel itself. Name another ranking to duel against.")
    return challenger, rival
