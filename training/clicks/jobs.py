"""Starting work on a project's clicks, for the page, the API and the command."""

from django.contrib.auth.models import User

from annotations.importing.jobs import import_job
from annotations.index import load_index
from annotations.models import ClickBlock, Query
from projects.errors import Refusal
from projects.jobs import RunningJob, enqueue, job_kind
from projects.models import Job, Project
from training.clicks.disagreements import ask_people, ranker_of

ASKING, CHOOSING = "ask_about_clicks", "choose_by_traffic"
ASKED = "Pairs in which clicks and the ranker disagree are being sent to annotators."
CHOSEN = "Queries are being chosen from the log. They come as an import, which can be withdrawn."


def start_asking(project: Project, pairs: int, user: User | None = None) -> Job:
    _check_log(project)
    if not ranker_of(project):
        message = "There is no ranker for clicks to disagree with. Train a model, or import a ranking."
        raise Refusal(message, code="no_model", status=409)
    return enqueue(project, ASKING, {"pairs": pairs}, user=user, key=str(pairs))


def start_choosing(project: Project, queries: int, user: User | None = None) -> Job:
    _check_log(project)
    return enqueue(project, CHOOSING, {"queries": queries}, user=user, key=str(queries))


def _check_log(project: Project) -> None:
    if not ClickBlock.objects.visible(project).exists():
        raise Refusal("This project has no click log. Import one first.", code="no_clicks", status=409)


@job_kind(ASKING)
def ask(job: RunningJob) -> None:
    from annotations.clicks.counts import load_counts
    from annotations.clicks.matching import clicks_of, match_queries

    project, waiting = job.project, 0
    job.progress(0.1, "Counting the clicks")
    if (counts := load_counts(project)) and (ranking := ranker_of(project)):
        index = load_index(project, split=Query.Split.TRAIN)
        rates = clicks_of(index, counts, match_queries(project, counts)).rates
        waiting = ask_people(index, rates, ranking, job.params["pairs"])
    job.result = {"waiting": waiting}


@import_job(CHOOSING)
def choose(job: RunningJob) -> None:
    from annotations.clicks.counts import load_counts
    from training.clicks.traffic import import_by_traffic

    job.progress(0.1, "Counting the searches")
    if not (counts := load_counts(job.project)):
        raise Refusal("The click log was withdrawn meanwhile.")
    import_by_traffic(job, counts, job.params["queries"])
