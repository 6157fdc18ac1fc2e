"""Next steps for a project whose candidates come from searching: in its own documents, or in an engine."""

from annotations.data.current_ranking import current_ranking
from connectors.engines.proposing import example_query
from connectors.engines.snapshots import SNAPSHOT
from projects.models import Job, Project
from rankproj.overview.steps import Step, make_step
from training.retrieval.starting import RETRIEVE, has_news, last_retrieval, what_is_lacking


def retrieval_step(project: Project, *, has_candidates: bool) -> Step | None:
    if project.jobs.filter(kind=RETRIEVE, status__in=Job.UNFINISHED).exists():
        why = "They appear all at once when the search is done."
        return make_step(project, "wait", "Candidates are being found", why, "Follow it", "retrieve")
    if project.jobs.filter(kind=SNAPSHOT, status__in=Job.UNFINISHED).exists() and not has_candidates:
        why = "Its candidates appear all at once when every query has been run."
        return make_step(project, "wait", "A snapshot is being taken", why, "Follow it", "engines")
    if not has_candidates and project.engines.exists() and example_query(project):
        why = "The project has queries and an engine. A snapshot brings in the engine's results for judging."
        return make_step(project, "import", "Take a snapshot", why, "Go to the engine", "engines")
    if not has_candidates and not what_is_lacking(project):
        why = "The project has queries and documents. The built-in search pairs them up for judging."
        return make_step(project, "import", "Find candidates", why, "Find candidates", "retrieve")
    last = last_retrieval(project)
    if (
        last
        and has_news(project, last)
        and (current := current_ranking(project))
        and current.name == last.name
    ):
        why = "Queries or documents have come in since the last search, and the current ranking lacks them."
        return make_step(project, "import", "Find candidates again", why, "Find candidates", "retrieve")
    return None
