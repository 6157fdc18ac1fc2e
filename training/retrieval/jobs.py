from annotations.importing.jobs import import_job
from projects.jobs import RunningJob
from training.retrieval.starting import RETRIEVE


@import_job(RETRIEVE)
def run_retrieval(job: RunningJob) -> None:
    from training.retrieval.searching import retrieve  # Polars and Tantivy are slow to load.

    retrieve(job, job.params["top"])
