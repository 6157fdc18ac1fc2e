import json

import numpy as np
import pytest

from annotations.index import load_index
from annotations.models import Field
from tests.building import add_query
from tests.training.shop import DOCUMENTS, add_shop, import_rows
from training.features import Recipe, build_features, compute_features, computing, stored


@pytest.fixture
def shop(project):
    add_shop(project)
    return project


def named(flags, recipe):
    return [name for name, flag in zip(recipe.names, flags, strict=True) if flag]


def test_every_source_gives_features(shop):
    index = load_index(shop)
    built = build_features(index)
    recipe = built.recipe
    assert recipe.inputs == recipe.names[:3] == ["clicks", "sales", "rank"]
    assert named(recipe.imported, recipe) == ["clicks", "sales"]
    assert named(recipe.retrieval, recipe) == ["reciprocal_rank", "bm25(all text)"]
    column = dict(zip(recipe.names, built.values.T, strict=True))
    sales = [DOCUMENTS[doc_id]["sales"] for doc_id in index.doc_ids]
    np.testing.assert_allclose(column["sales"], sales)
    np.testing.assert_allclose(column["log(sales)"], np.log1p(sales), rtol=1e-6)
    assert column["rank"].min() == 1 and column["reciprocal_rank"].max() == 0.5
    assert column["exact(title)"].sum() == len(index.query_ids)


def test_for_export_only_raw_imported_numbers_are_taken(shop):
    assert build_features(load_index(shop), imported_only=True).recipe.names == ["clicks", "sales"]


def test_a_field_that_is_no_feature_is_left_out(shop):
    Field.objects.filter(name__in=["body", "clicks"]).update(feature=False)
    names = build_features(load_index(shop)).recipe.names
    assert "bm25(title)" in names
    assert not [name for name in names if "body" in name or "clicks" in name or "all text" in name]


def test_held_out_queries_have_no_say_in_the_recipe(shop):
    before = build_features(load_index(shop)).recipe
    row = {"query_id": "q0", "doc_id": "new", "title": "red red desk", "note": "only here", "rank": 9}
    import_rows(shop, [row])
    assert build_features(load_index(shop)).recipe == before
    assert build_features(load_index(shop, split="train")).recipe == before


def test_frozen_statistics_give_the_same_values_after_more_data_came(shop):
    index = load_index(shop)
    built = build_features(index)
    frozen = Recipe.from_dict(json.loads(json.dumps(built.recipe.to_dict())))
    import_rows(
        shop, [{"query": "new", "split": "train", "doc_id": f"n{n}", "title": f"red {n}"} for n in range(9)]
    )
    assert build_features(load_index(shop)).recipe != frozen
    one = load_index(shop, query_pks=index.query_pks[5:6])
    np.testing.assert_array_equal(compute_features(one, frozen), built.values[index.rows(one.candidate_pks)])


def test_a_large_project_read_in_batches_gets_the_same_values(shop, monkeypatch):
    import_rows(shop, [{"query_id": "q1", "doc_id": "red-lamp", "title": "Its own title"}])
    import_rows(shop, [{"doc_id": "red-desk", "title": "A newer title"}])
    add_query(shop, "bare", 2, text="red")
    whole = build_features(load_index(shop))
    monkeypatch.setattr(stored, "BATCH_ROWS", 11)
    for module in "reading", "lexical":
        monkeypatch.setattr(f"training.features.{module}.BATCH_CHARACTERS", 150)
    monkeypatch.setattr(computing, "_BATCH_DOCUMENTS", 8)
    shares = []
    batched = build_features(load_index(shop), progress=shares.append)
    assert batched.recipe == whole.recipe and len(shares) > 10
    np.testing.assert_array_equal(batched.values, whole.values)


def test_a_candidate_with_no_document_has_missing_values(project):
    add_query(project, "q", {"a": {"title": "oak"}, "b": None}, text="oak")
    values = build_features(load_index(project)).values
    assert np.isfinite(values[0]).all() and np.isnan(values[1]).all()


def test_queries_without_text_leave_only_the_length(project):
    add_query(project, "q", {"a": {"title": "oak"}})
    assert build_features(load_index(project)).recipe.names == ["length(title)"]


def test_an_imported_column_keeps_a_name_that_a_computed_one_wants(project):
    add_query(project, "q", {"a": {"title": "oak", "bm25(title)": 7}}, text="oak")
    built = build_features(load_index(project))
    assert built.recipe.names[:2] == ["bm25(title)", "bm25(title)'"] and built.values[0, 0] == 7


def test_an_empty_project_has_an_empty_matrix(project):
    assert build_features(load_index(project)).values.shape == (0, 0)
