import numpy as np
import pytest
from django.core.files.base import ContentFile

from annotations.data.documents import current_documents
from annotations.data.features import load_features
from annotations.data.rankings import load_scores, visible_rankings
from annotations.importing.starting import import_files
from annotations.importing.withdrawing import start_withdrawal
from annotations.index import load_index
from annotations.labels import load_labels
from annotations.models import Field
from formats.mapping import Mapping


class View:
    """What the rest of the product sees of a project, by query id and doc_id."""

    def __init__(self, project):
        self.index = index = load_index(project)
        queries = [index.query_ids[query] for query in index.query_of_row]
        self.candidates = list(zip(queries, index.doc_ids, strict=True))
        self.splits = dict(index.queries.values_list("query_id", "split"))
        self.texts = dict(index.queries.values_list("query_id", "text"))
        versions = current_documents(
            project, zip(index.query_pks[index.query_of_row].tolist(), index.doc_ids, strict=True)
        )
        self.contents = {
            key: version.content for key, version in zip(self.candidates, versions, strict=True) if version
        }
        fields = list(Field.objects.visible(project).filter(packed=True))
        self.features = {
            field.name: self._known(column)
            for field, column in zip(fields, load_features(index, fields).T, strict=True)
        }
        self.rankings = {
            ranking.name: self._known(load_scores(ranking, index)) for ranking in visible_rankings(project)
        }
        votes = load_labels(index).votes
        self.votes = sorted(
            (*self.candidates[left], index.doc_ids[right] if right >= 0 else "", value)
            for left, right, value in zip(votes.left, votes.right, votes.value.tolist(), strict=True)
        )

    def _known(self, values):
        return {
            key: value
            for key, value in zip(self.candidates, values.tolist(), strict=True)
            if not np.isnan(value)
        }

    def __eq__(self, other):
        return {**vars(self), "index": None} == {**vars(other), "index": None}


@pytest.fixture
def view(project):
    return lambda: View(project)


@pytest.fixture
def ingest(project):
    def ingest(*contents, dry_run=False, **mapping):
        files = [ContentFile(content, name=f"file{number}") for number, content in enumerate(contents)]
        return import_files(project, files, Mapping(**mapping), dry_run=dry_run)

    return ingest


@pytest.fixture
def withdraw(run_jobs):
    def withdraw(source):
        start_withdrawal(source, None)
        run_jobs()

    return withdraw


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr("formats.records.BATCH_ROWS", 2)
