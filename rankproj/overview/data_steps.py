"""Next steps that bring in queries and candidates: from files, clicks, an engine or the built-in search."""

from annotations.models import ClickBlock, Query
from connectors.engines.proposing import example_query
from connectors.engines.snapshots import SNAPSHOT, newest_job
from connectors.servers import ENGINE_KINDS, allowed_servers
from projects.models import Job
from rankproj.overview.standing import Standing
from rankproj.overview.steps import Step
from training.retrieval.starting import RETRIEVE, has_news, last_retrieval, what_is_lacking

# The kinds of job that bring candidates, as a sentence names them.
BRINGING = {"import": "import", RETRIEVE: "search", SNAPSHOT: "snapshot"}


def wait_for_data(now: Standing) -> Step | None:
    if "import" in now.jobs_under_way:
        why = "It appears all at once when it is done."
        return now.step("wait", "An import is under way", why, "Follow it", "imports")
    if "withdraw" in now.jobs_under_way:
        why = "All that it brought goes at once."
        return now.step("wait", "An import is being withdrawn", why, "Follow it", "imports")
    if RETRIEVE in now.jobs_under_way:
        why = "They appear all at once when the search is done."
        return now.step("wait", "Candidates are being found", why, "Follow it", "retrieve")
    if SNAPSHOT in now.jobs_under_way and not now.progress["candidates"]:
        why = "Its candidates appear all at once when every query has been run."
        return now.step("wait", "A snapshot is being taken", why, "Follow it", "engines")
    return None


def bring_in_candidates(now: Standing) -> Step | None:
    if now.progress["candidates"]:
        return None
    step, last = _way_to_candidates(now), now.project.jobs.filter(kind__in=BRINGING).order_by("pk").last()
    if last and last.status == Job.Status.FAILED:
        step["why"] = f"The last {BRINGING[last.kind]} failed. {last.error}"
    return step


def _way_to_candidates(now: Standing) -> Step:
    project = now.project
    has_queries = bool(example_query(project))
    if has_queries and project.engines.exists():
        why = "The project has queries and an engine. A snapshot brings in the engine's results for judging."
        return now.step("import", "Take a snapshot", why, "Go to the engine", "engines")
    if not what_is_lacking(project):
        why = "The project has queries and documents. The built-in search pairs them up for judging."
        return now.step("import", "Find candidates", why, "Find candidates", "retrieve")
    if ClickBlock.objects.visible(project).exists() and not Query.objects.visible(project).exists():
        why = "A sample of the click log stands for what people really search for."
        return now.step("import", "Choose queries by traffic", why, "Choose queries", "clicks")
    if has_queries and allowed_servers(project, ENGINE_KINDS):
        why = "The project has queries. Your engine can find their candidates, or you can import documents."
        return now.step("import", "Connect your search engine", why, "Connect", "engines")
    if has_queries:
        why = "The project has queries. Import their results, or documents for the built-in search."
        return now.step("import", "Bring in candidates or documents", why, "Import data", "upload")
    why = "A file of queries and their results is enough. So are queries and documents to search."
    return now.step("import", "Bring in queries and candidates", why, "Import data", "upload")


def find_candidates_again(now: Standing) -> Step | None:
    last = last_retrieval(now.project)
    if not (last and now.current and now.current.name == last.name and has_news(now.project, last)):
        return None
    why = "Queries or documents have come in since the last search, and the current ranking lacks them."
    return now.step("import", "Find candidates again", why, "Find candidates", "retrieve")


def see_to_a_failed_scheduled_snapshot(now: Standing) -> Step | None:
    for engine in now.project.engines.exclude(every_hours=None):
        if (job := newest_job(engine)) and job.status == Job.Status.FAILED:
            title = f"The last snapshot of “{engine.name}” failed"
            return now.step("read", title, job.error, "Go to the engine", "engines")
    return None


def bring_in_training_queries(now: Standing) -> Step | None:
    if now.progress["train"]["queries"]:
        return None
    why = "Every query so far is held out, and no model may learn from those. A second run needs none."
    return now.step("import", "Bring in training queries", why, "Import data", "upload")
