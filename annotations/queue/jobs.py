from annotations.models import Judgment, Question
from annotations.queue.syncing import count_again
from projects.jobs import RunningJob, job_kind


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
