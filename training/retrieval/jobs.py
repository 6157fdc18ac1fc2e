"""Polars and Tantivy are slow to load, so each job imports what it needs."""

from annotations.importing.jobs import import_job
from projects.jobs import RunningJob, job_kind
from training.retrieval.starting import RETRIEVE
from training.retrieval.stored_index import INDEX_DOCUMENTS, build_index, current_folder


@import_job(RETRIEVE)
def run_retrieval(job: RunningJob) -> None:
    from training.retrieval.searching import retrieve

    retrieve(job, job.params["top"])


@job_kind(INDEX_DOCUMENTS, lock="import", routine=True)
def index_documents(job: RunningJob) -> None:
    from training.retrieval.corpus import Corpus

    if current_folder(job.project).exists():
        return
    job.progress(0, "Listing the documents")
    corpus = Corpus(job.project)

    def report(done: int) -> None:
        job.progress(done / len(corpus), f"Indexed {done:,} of {len(corpus):,} documents")

    build_index(job.project, corpus, report)
