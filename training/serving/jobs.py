from projects.jobs import RunningJob, job_kind
from training.serving.rescoring import rescore


# It shares the lock of `fit`, so a model that was scored before an import is there to be found by now.
@job_kind("rescore", lock="fit", after=("import", "withdraw", "retire"), in_commands=True)
def run_rescoring(job: RunningJob) -> None:
    rescore(job)
