"""The current ranking: the one that a project's users get today."""

from collections.abc import Iterable

from annotations.data.rankings import visible_rankings
from annotations.models import Ranking
from projects.models import Project


def current_ranking(project: Project) -> Ranking | None:
    """The ranking that the project names or, while there is none of that name, the first imported."""
    return current_among(project, visible_rankings(project))


def current_among(project: Project, visible: Iterable[Ranking]) -> Ranking | None:
    """For a caller that has read the project's rankings already."""
    by_name = {ranking.name: ranking for ranking in visible}
    if project.current_ranking in by_name:
        return by_name[project.current_ranking]
    imported = [ranking for ranking in by_name.values() if ranking.kind == Ranking.Kind.IMPORTED]
    if len(imported) > 1:
        # Withdrawn rankings keep their place in this order, so that a corrected file takes it again.
        names = list(project.rankings.order_by("pk").values_list("name", flat=True))
        imported.sort(key=lambda ranking: names.index(ranking.name))
    return next(iter(imported), None)
