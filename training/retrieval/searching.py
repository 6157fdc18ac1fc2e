"""One retrieval: index the corpus, search for every query, and import what was found."""

from collections.abc import Iterator

from annotations.importing.results import Hit, Result, import_results, queries_to_search
from projects.db.bulk import chunks
from projects.jobs import RunningJob
from training.features.batch import embedded_text
from training.features.computing import EMBEDDED_DOCUMENTS
from training.features.encoder import load_encoder
from training.features.encoder_files import identify
from training.retrieval.corpus import Corpus
from training.retrieval.found import Found, fused
from training.retrieval.meaning import Nearest
from training.retrieval.starting import RANKING, check_ready, searched_fields
from training.retrieval.stored_index import build_index

_QUERIES_AT_ONCE = 200
# A document that both ways of searching put just below the cut deserves a place above it.
_FUSED_DEPTH = 2


def retrieve(job: RunningJob, top: int) -> None:
    check_ready(job.project)
    job.progress(0, "Listing the documents")
    search = _Search(job, top)
    import_results(job, RANKING, search.results(), notes=search.notes, builds_on=search.corpus.sources)


class _Search:
    def __init__(self, job: RunningJob, top: int) -> None:
        self._job, self._top = job, top
        self._queries = queries_to_search(job.project)
        self._fields = searched_fields(job.project)
        self.corpus = Corpus(job.project)
        self.notes: list[str] = []

    def results(self) -> Iterator[Result]:
        by_meaning = self._search_by_meaning() if self._job.project.embedding_model else {}
        # Embedding takes far longer than all the rest.
        start = 0.85 if by_meaning else 0.0
        middle, empty = (start + 0.95) / 2, 0
        index = build_index(
            self._job.project,
            self.corpus,
            lambda done: self._report("Indexed {} documents", done, len(self.corpus), start, middle),
        )
        for number, pks in enumerate(chunks(list(self._queries), _QUERIES_AT_ONCE)):
            self._report("Searched {} queries", number * _QUERIES_AT_ONCE, len(self._queries), middle, 0.95)
            depth = self._top * (_FUSED_DEPTH if by_meaning else 1)
            for pk, found in zip(pks, index.search([self._queries[pk] for pk in pks], depth), strict=True):
                hits = self._hits(fused([found, by_meaning[pk]]) if by_meaning else found)
                empty += not hits
                yield pk, hits
        if empty:
            self.notes.append(f"Queries that share no word with any document found nothing: {empty:,}.")

    def _search_by_meaning(self) -> dict[int, Found]:
        encoder = load_encoder(identify(self._job.project.embedding_model))
        nearest, done = Nearest(encoder, _FUSED_DEPTH * self._top), 0
        total = len(self._queries) + len(self.corpus)
        for queries in chunks(list(self._queries.values()), EMBEDDED_DOCUMENTS):
            self._report("Embedded {} texts", done, total, 0, 0.85)
            nearest.add_queries(queries)
            done += len(queries)
        for contents in self.corpus.batches(EMBEDDED_DOCUMENTS):
            self._report("Embedded {} texts", done, total, 0, 0.85)
            nearest.add_documents([embedded_text(content, self._fields) for content in contents])
            done += len(contents)
        return dict(zip(self._queries, nearest.found(), strict=True))

    def _hits(self, found: Found) -> list[Hit]:
        numbers, scores = found.best(self._top)
        contents = self.corpus.share(numbers)
        rows = zip(self.corpus.doc_ids.gather(numbers), scores.tolist(), numbers.tolist(), strict=True)
        return [Hit(doc_id, score, contents.get(number)) for doc_id, score, number in rows]

    def _report(self, message: str, done: int, total: int, start: float, end: float) -> None:
        self._job.progress(start + (end - start) * done / total, message.format(f"{done:,} of {total:,}"))
