import pytest

from annotations.index import load_index
from annotations.models import Query, Ranking
from annotations.shaping import could_have_shaped, fingerprints_of, record_shaping
from tests.building import add_query


@pytest.mark.parametrize(
    ("today", "shaped"),
    [
        ({"query_id": "1", "text": "oak desk, corrected"}, True),
        ({"query_id": "2", "text": "Oak  desk?"}, True),
        ({"query_id": "2", "text": "pine table", "group": "furniture"}, True),
        ({"query_id": "2", "text": "oak desk", "group": "wood"}, True),
        ({"query_id": "2", "text": "oak desk", "context": "for a child"}, False),
        ({"query_id": "2", "text": "lamp"}, False),
    ],
)
def test_a_query_is_known_again_by_its_id_its_text_or_its_group(project, today, shaped):
    add_query(project, "1", 2, text="oak desk", group="furniture")
    model, run = (Ranking.objects.create(project=project, name=name) for name in ("model", "run"))
    record_shaping(model, fingerprints_of(Query.objects.all()))
    Query.objects.update(**{"group": "", "split": "test", **today})
    assert could_have_shaped(load_index(project), [model, run]).tolist() == [shaped]
    assert could_have_shaped(load_index(project), [run]).tolist() == [False]
