from annotations.models import Judgment, Question, Queue
from annotations.queue.locks import locked_queue, writers_turn
from annotations.queue.overlap import apply_overlap
from annotations.queue.syncing import count_again, follow_project
from projects.jobs import RunningJob, job_kind, periodic
from projects.jobs.queueing import enqueue
from projects.models import Job, Project


@job_kind("count_imported", lock="queue", after=("import", "withdraw"), in_commands=True, routine=True)
def count_imported(job: RunningJob) -> None:
    """Answers from files count toward the overlap of pairs that were queued before them."""
    questions = Question.objects.filter(project=job.project)
    if questions.exists():
        imported = Judgment.objects.filter(project=job.project).exclude(source=None)
        count_again(job.project, questions.filter(query__in=imported.values("query")))


@job_kind("count_annotator", lock="queue", routine=True)
def count_annotator(job: RunningJob) -> None:
    """What an excluded annotator answered is put to someone else, until the exclusion is undone."""
    questions = Question.objects.filter(assignments__annotator=job.params["annotator"])
    count_again(job.project, questions.distinct())


@job_kind("apply_overlap", lock="queue", routine=True)
def finish_applying_overlap(job: RunningJob) -> None:
    """The request that notices a new overlap applies it to one batch of questions, and this to the rest."""
    project = job.project
    while True:
        job.progress(0, "Changing how many people judge each pair")
        with writers_turn(), locked_queue(project) as queue:
            project.refresh_from_db()
            follow_project(project, queue)
            if queue.overlap_next_id is None:
                return
            apply_overlap(project, queue)


@periodic(seconds=2)
def start_applying_overlaps() -> None:
    behind = Queue.objects.exclude(overlap_next=None).values("project")
    running = Job.objects.filter(kind="apply_overlap", status=Job.Status.RUNNING).values("project")
    for project in Project.objects.filter(pk__in=behind).exclude(pk__in=running):
        enqueue(project, "apply_overlap", key="overlap")
