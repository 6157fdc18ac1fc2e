"""The word index that is kept on disk, so that one new query is answered at once.

It is a cache: backups and archives leave it out, and a job makes it again when the documents have changed.
"""

import hashlib
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from django.conf import settings

from annotations.models import Document, Import
from annotations.report_cache import Pending
from projects.errors import Refusal
from projects.jobs import enqueue
from projects.models import Job, Project
from projects.version import CODE_VERSION
from projects.web.json import to_json
from training.retrieval.starting import searched_fields

# Polars and Tantivy are slow to load.
if TYPE_CHECKING:
    from training.retrieval.corpus import Corpus
    from training.retrieval.words import WordIndex

INDEX_DOCUMENTS = "index-documents"
# For each document's number in the index, its primary key.
_KEYS = "documents.npy"


def indexes_folder(project: Project) -> Path:
    return settings.DATA_DIR / "search" / str(project.pk)


def current_folder(project: Project) -> Path:
    """Named for all that the index is made from."""
    imports = project.imports.filter(status=Import.Status.PUBLISHED, summary__counts__documents__gt=0)
    made_from = [CODE_VERSION, searched_fields(project), sorted(imports.values_list("pk", "published_at"))]
    return indexes_folder(project) / hashlib.sha256(to_json(made_from)).hexdigest()[:32]


def build_index(project: Project, corpus: "Corpus", report: Callable[[int], None]) -> "WordIndex":
    """Takes the place of the project's last. Call it from a job that holds the lock of imports.

    `report` is told how many documents are done.
    """
    from training.retrieval.words import WordIndex

    folder, fields = current_folder(project), searched_fields(project)
    shutil.rmtree(folder.parent, ignore_errors=True)
    (draft := folder.with_name("draft")).mkdir(parents=True)
    try:
        index, done = WordIndex(str(draft), fields), 0
        try:
            for contents in corpus.batches():
                report(done)
                index.add(contents)
                done += len(contents)
        finally:
            # The writer's threads must have left the folder before it is moved or deleted.
            index.finish()
        np.save(draft / _KEYS, corpus.pks)
        draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return WordIndex(str(folder), fields)


def search_documents(project: Project, text: str, top: int) -> dict[str, dict[str, Any]]:
    """The best documents' content by their ids, in order. Raises `Pending` while they are being indexed."""
    from training.retrieval.words import WordIndex

    folder = current_folder(project)
    if not folder.exists():
        raise Pending(_indexing_job(project))
    (found,) = WordIndex(str(folder), searched_fields(project)).search([text], top)
    pks = np.load(folder / _KEYS, mmap_mode="r")[found.best(top).numbers].tolist()
    documents = Document.objects.published(project).in_bulk(pks)
    return {documents[pk].doc_id: documents[pk].content for pk in pks if pk in documents}


def _indexing_job(project: Project) -> Job:
    last = project.jobs.filter(kind=INDEX_DOCUMENTS).order_by("pk").last()
    if last and not last.finished:
        return last
    if last and last.status != Job.Status.DONE and not last.has_rested:
        raise Refusal(
            last.error or "Indexing the documents was cancelled. Ask again in a minute.", status=409
        )
    return enqueue(project, INDEX_DOCUMENTS, key=INDEX_DOCUMENTS)
