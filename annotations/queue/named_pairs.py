"""Finding the candidates that an API call names by their ids."""

from collections.abc import Mapping, Sequence

from annotations.models import Candidate, Query
from annotations.queue.queueing import Pair
from projects.db.bulk import chunks
from projects.errors import Refusal
from projects.models import Project


def named_pairs(project: Project, named: Sequence[Mapping[str, str | None]]) -> list[Pair]:
    """Each has a `query_id`, and doc_ids `left` and perhaps `right`. Refuses them all if one is unknown."""
    pairs: list[Pair] = []
    for batch in chunks(named):
        queries = Query.objects.visible(project).filter(
            query_id__in={pair["query_id"] for pair in batch}, retired=False
        )
        query_pks = dict(queries.values_list("query_id", "pk"))
        doc_ids = {pair.get(side) for pair in batch for side in ("left", "right")}
        candidates = Candidate.objects.published(project).filter(query__in=query_pks.values(), retired=False)
        pks = {
            (query, doc_id): pk
            for pk, query, doc_id in candidates.values_list("pk", "query", "doc_id")
            if doc_id in doc_ids
        }
        pairs += [_found(pair, query_pks, pks) for pair in batch]
    return pairs


def _found(
    pair: Mapping[str, str | None], queries: dict[str, int], candidates: dict[tuple[int, str], int]
) -> Pair:
    query_id, left, right = str(pair["query_id"]), str(pair["left"]), pair.get("right")
    if (query := queries.get(query_id)) is None:
        raise Refusal(f"There is no query “{query_id}” in this project.", code="unknown_query")
    for doc_id in (left, right):
        if doc_id is not None and (query, doc_id) not in candidates:
            raise Refusal(f"The query “{query_id}” has no candidate “{doc_id}”.", code="unknown_candidate")
    if left == right:
        raise Refusal(f"“{left}” cannot be compared with itself.", code="invalid")
    return query, candidates[query, left], None if right is None else candidates[query, right]
