"""Which of the things that snapshots brought in a new model should learn from."""

from django.db.models import QuerySet

from annotations.data.current_ranking import current_ranking
from annotations.models import Import
from projects.models import Project
from training.features.engine_search import EngineSearch
from training.models import Snapshot


def published_snapshots(project: Project) -> QuerySet[Snapshot]:
    return project.snapshots.filter(source__status=Import.Status.PUBLISHED).order_by("pk")


def engine_for_export(project: Project) -> EngineSearch | None:
    """That of the newest snapshot with features."""
    for snapshot in reversed(_newest_of_each_engine(project)):
        if snapshot.features:
            return EngineSearch(
                snapshot.engine, snapshot.kind, snapshot.search, snapshot.top, snapshot.features
            )
    return None


def dropped_features(project: Project) -> set[str]:
    """Those that their engine no longer computes, and that newer candidates therefore lack."""
    logged = published_snapshots(project).values_list("features", flat=True)
    kept = {name for snapshot in _newest_of_each_engine(project) for name in snapshot.features}
    return {name for features in logged for name in features} - kept


def outdated_rankings(project: Project) -> set[int]:
    """The primary keys of the rankings of earlier snapshots, which no new query will come with."""
    rankings = set(published_snapshots(project).values_list("ranking", flat=True))
    kept = {snapshot.ranking_id for snapshot in _newest_of_each_engine(project)}
    current = current_ranking(project) if rankings else None
    return rankings - kept - {current.pk if current else 0}


def _newest_of_each_engine(project: Project) -> list[Snapshot]:
    newest = dict(published_snapshots(project).values_list("engine", "pk"))
    return list(published_snapshots(project).filter(pk__in=newest.values()))
