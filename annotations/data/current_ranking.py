"""The current ranking: the one that a project's users get today."""

from annotations.data.rankings import visible_rankings
from annotations.models import Ranking
from projects.models import Project


def current_ranking(project: Project) -> Ranking | None:
    """The ranking that the project names or, while there is none of that name, the first imported."""
    rankings = {ranking.name: ranking for ranking in visible_rankings(project)}
    # Withdrawn rankings keep their place in this order, so that a corrected file takes it again.
    imported = project.rankings.filter(kind=Ranking.Kind.IMPORTED).order_by("pk")
    names = [project.current_ranking, *imported.values_list("name", flat=True)]
    return next((rankings[name] for name in names if name in rankings), None)
