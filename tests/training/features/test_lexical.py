import json

import bm25s
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from training.features.batch import Batch, spans_within
from training.features.lexical import QUERY_TERMS, fit_statistics, lexical_features
from training.features.recipe import ALL_TEXT, Recipe
from training.features.terms import Terms


def measures(query, contents, corpus=None):
    fields = tuple(dict.fromkeys(name for content in corpus or contents for name in content))
    recipe = Recipe((), fields, fit_statistics(corpus or contents, fields))
    rows = np.arange(len(contents))
    return dict(lexical_features(recipe, Batch([query], contents, rows * 0, rows)))


def of_titles(query, *titles):
    found = measures(query, [{"title": title} for title in titles])["title"]
    return {name: values.tolist() for name, values in found.items()}


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("Oak-desk, 120cm!", ["oak", "desk", "120cm"]),
        ("Crème BRÛLÉE", ["creme", "brulee"]),
        ("Cre\u0300me", ["creme"]),
        ("Straße STRAẞE Łódź İstanbul", ["strasse", "strasse", "lodz", "istanbul"]),
        ("ΟΔΌΣ οδός", ["οδοσ", "οδοσ"]),
        ("Ёлка", ["елка"]),
        ("ｉＰｈｏｎｅ１５のケース", ["iphone15", "の", "ケ", "ー", "ス"]),
        ("ｶﾞｽ", ["ガ", "ス"]),
        ("서울에서", ["서", "울", "에", "서"]),
        ("हिन्दी किताब", ["हिन्दी", "किताब"]),
        ("كِتَاب", ["كتاب"]),
        ("ที่นี่", ["ที่", "นี่"]),
        ("?! 🙂 \0", []),
    ],
)
def test_terms(text, terms):
    assert Terms([text]).strings.to_list() == terms


words = st.lists(st.sampled_from(["oak", "desk", "lamp", "red", "tall", "pine"]), min_size=1, max_size=8)


@given(query=words, titles=st.lists(words, min_size=1, max_size=8))
def test_bm25_is_that_of_bm25s(query, titles):
    oracle = bm25s.BM25(k1=1.2, b=0.75, method="lucene")
    oracle.index(titles, show_progress=False)
    ours = of_titles(" ".join(query), *map(" ".join, titles))["bm25"]
    np.testing.assert_allclose(ours, oracle.get_scores(sorted(set(query))), atol=1e-5)


def test_each_measure_of_a_field():
    found = of_titles(
        "red oak desk", "Red oak desk", "A red oak desk lamp", "oak desk, red", "desks", "", None
    )
    assert found["coverage"] == [1, 1, 1, 0, 0, 0]
    assert found["stem_coverage"] == [1, 1, 1, 1 / 3, 0, 0]
    assert found["pairs"] == [1, 1, 0.5, 0, 0, 0]
    assert found["phrase"] == [1, 1, 0, 0, 0, 0]
    assert found["exact"] == [1, 0, 0, 0, 0, 0]
    assert found["density"] == [1, 0.6, 1, 0, 0, 0]
    np.testing.assert_allclose(np.expm1(found["length"]), [3, 5, 3, 1, 0, 0])


def test_a_phrase_is_whole_words_in_one_place():
    assert of_titles("oak", "cloak", "oak tree")["phrase"] == [0, 1]
    assert of_titles("red oak desk", "red oak and oak desk")["phrase"] == [0]


def test_items_of_a_list_match_apart():
    found = of_titles("dark oak", ["pine", "Dark oak"], ["very dark", "oak veneer"])
    assert (found["coverage"], found["phrase"], found["exact"]) == ([1, 1], [1, 0], [1, 0])


def test_words_are_found_in_text_without_spaces():
    found = of_titles("東京", "東京の天気", "京都の東")
    assert (found["coverage"], found["phrase"]) == ([1, 1], [1, 0])


def test_all_text_is_the_fields_together():
    apart = [{"title": "oak desk", "body": "a red desk"}, {"title": "lamp"}, {"body": "red red pine"}]
    joined = [" ".join(content.values()) for content in apart]
    for name, values in measures("red desk", apart)[ALL_TEXT].items():
        np.testing.assert_allclose(values, of_titles("red desk", *joined)[name])


def test_a_long_query_is_cut():
    assert of_titles("oak " * QUERY_TERMS + "desk", "desk")["coverage"] == [0]


@given(
    queries=st.lists(st.text(max_size=12), min_size=1, max_size=3),
    titles=st.lists(st.text(max_size=30), min_size=1, max_size=4),
)
def test_any_text_gives_finite_values_whatever_it_is_batched_with(queries, titles):
    contents = [{"title": title} for title in [*titles, *queries]]
    recipe = Recipe((), ("title",), fit_statistics(contents, ["title"]))
    query_of_row, content_of_row = np.divmod(np.arange(len(queries) * len(contents)), len(contents))
    together = dict(lexical_features(recipe, Batch(queries, contents, query_of_row, content_of_row)))["title"]
    frozen = Recipe.from_dict(json.loads(json.dumps(recipe.to_dict())))
    for row, (query, content) in enumerate(zip(query_of_row, content_of_row, strict=True)):
        one = Batch([queries[query]], [contents[content]], np.zeros(1, int), np.zeros(1, int))
        for name, values in dict(lexical_features(frozen, one))["title"].items():
            assert np.isfinite(values[0]) and values[0] == together[name][row]


@given(st.text(max_size=40))
def test_text_has_the_same_terms_beside_any_other(text):
    assert Terms([text, "é"]).strings.to_list() == [*Terms([text]).strings, "e"]


@given(sizes=st.lists(st.integers(0, 15), max_size=20), most=st.integers(1, 5))
def test_spans_cover_a_list_in_runs_that_are_as_long_as_fits(sizes, most):
    spans = list(spans_within(sizes, 10, most))
    assert [size for span in spans for size in sizes[span]] == sizes
    for span in spans:
        run, longer = sizes[span], sizes[span.start : span.stop + 1]
        assert len(run) == 1 or (1 < len(run) <= most and sum(run) <= 10)
        assert longer == run or len(longer) > most or sum(longer) > 10
