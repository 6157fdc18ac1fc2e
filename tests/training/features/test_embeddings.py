import shutil
import sys

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

from annotations.index import load_index
from projects.errors import Refusal
from tests.building import add_query
from tests.training.shop import DOCUMENTS, add_shop, train
from training.features import build_features, compute_features, encoder

VECTORS = {
    "[UNK]": [0, 0, 0, 1],
    "sofa": [1, 0, 0, 0],
    "couch": [0.8, 0.6, 0, 0],
    "red": [0, 1, 0, 0],
    "lamp": [0, 0, 1, 0],
}


def write_model(folder, vectors=VECTORS, **saving):
    """An encoder that looks each word up in a table."""
    (folder / "onnx").mkdir(parents=True, exist_ok=True)
    tokenizer = Tokenizer(models.WordLevel({word: n for n, word in enumerate(vectors)}, unk_token="[UNK]"))
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.Lowercase(), pre_tokenizers.Whitespace()
    tokenizer.save(folder / "tokenizer.json")
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["tokens"])],
        "lookup",
        [
            helper.make_tensor_value_info(name, TensorProto.INT64, ["texts", "length"])
            for name in ("input_ids", "attention_mask")
        ],
        [helper.make_tensor_value_info("tokens", TensorProto.FLOAT, ["texts", "length", 4])],
        [numpy_helper.from_array(np.array(list(vectors.values()), np.float32), "table")],
    )
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 15)], ir_version=8),
        folder / "onnx" / "model.onnx",
        **saving,
    )
    return folder


@pytest.fixture
def folder(project, tmp_path, settings):
    settings.DATA_DIR = tmp_path
    encoder.load_encoder.cache_clear()
    project.embedding_model = str(write_model(tmp_path / "model"))
    project.save()
    settings.EMBEDDING_MODELS = [project.embedding_model, "publisher/encoder"]
    return tmp_path / "model"


@pytest.fixture
def index(project):
    titles = {"a": "Couch", "b": "Red sofa lamp", "c": "Lamp", "d": ""}
    add_query(project, "q", {doc_id: {"title": title} for doc_id, title in titles.items()}, text="red sofa")
    return load_index(project)


def cached_files(folder):
    return sorted(path for path in (folder.parent / "embeddings").rglob("*") if path.is_file())


def test_dense_and_maxsim(folder, index):
    built = build_features(index)
    assert built.recipe.names[-2:] == ["dense(all text)", "maxsim(all text)"] and all(
        built.recipe.retrieval[-2:]
    )
    np.testing.assert_allclose(built.values[:, -2], [1.4 / 2**0.5, (2 / 3) ** 0.5, 0, np.nan], atol=0.005)
    np.testing.assert_allclose(built.values[:, -1], [0.7, 1, 0, np.nan], atol=0.005)


def test_a_text_is_encoded_once_unless_its_file_was_cut_short(folder, index, monkeypatch):
    built, encoded = build_features(index), []
    loaded = encoder.load_encoder(built.recipe.embedding_model)
    encode = loaded._encode
    monkeypatch.setattr(loaded, "_encode", lambda text: encoded.append(text) or encode(text))
    np.testing.assert_array_equal(compute_features(index, built.recipe), built.values)
    assert not encoded
    damaged = cached_files(folder)[0]
    damaged.write_bytes(damaged.read_bytes()[:-4])
    np.testing.assert_array_equal(compute_features(index, built.recipe), built.values)
    assert len(encoded) == 1


def test_a_model_whose_files_changed_is_refused(folder, index):
    recipe = build_features(index).recipe
    write_model(folder, VECTORS | {"lamp": [1, 1, 1, 1]})
    encoder.load_encoder.cache_clear()
    with pytest.raises(Refusal, match="changed since training"):
        compute_features(index, recipe)


def test_a_name_is_pinned_to_the_commit_that_training_saw(project, folder, index, monkeypatch):
    commit, asked = write_model(folder.parent / "snapshots" / "abc123"), []

    def download(repository, filename, revision):
        asked.append((repository, revision))
        return str(commit / filename)

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    project.embedding_model = "publisher/encoder"
    assert build_features(index).recipe.embedding_model.revision == "abc123"
    assert asked == [("publisher/encoder", None)] + [("publisher/encoder", "abc123")] * 3


def test_weights_in_a_file_of_their_own_are_fetched_and_pinned(project, folder, index, monkeypatch):
    apart = {"save_as_external_data": True, "location": "model.onnx_data", "size_threshold": 0}
    published, blobs = write_model(folder.parent / "hub", **apart), folder.parent / "blobs"

    def download(repository, filename, revision):
        """As the hub's cache does it: a link for each file that was asked for."""
        link, blob = folder.parent / "snapshots" / "abc123" / filename, blobs / filename.replace("/", "-")
        if not link.exists():
            for parent in link.parent, blobs:
                parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(shutil.copy(published / filename, blob))
        return str(link)

    whole = build_features(index)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    project.embedding_model = "publisher/encoder"
    built = build_features(index)
    np.testing.assert_array_equal(built.values, whole.values)
    weights = blobs / "onnx-model.onnx_data"
    weights.write_bytes(weights.read_bytes()[::-1])
    encoder.load_encoder.cache_clear()
    with pytest.raises(Refusal, match="changed since training"):
        compute_features(index, built.recipe)


def test_a_model_that_is_not_listed_is_never_read_though_a_project_or_a_recipe_names_it(
    folder, index, settings
):
    recipe = build_features(index).recipe
    settings.EMBEDDING_MODELS = []
    encoder.load_encoder.cache_clear()
    for use in lambda: build_features(index), lambda: compute_features(index, recipe):
        with pytest.raises(Refusal, match="TIEBREAK_EMBEDDING_MODELS"):
            use()


def test_settings_take_only_a_listed_model_and_only_with_the_extra(folder, admin, api_as, monkeypatch):
    api, url = api_as(admin), "/api/v1/projects/shop/"
    unlisted = {"embedding_model": str(folder.parent)}
    for answer in api.patch(url, unlisted), api.post("/api/v1/projects/", {"slug": "new", **unlisted}):
        assert answer.status_code == 400 and "TIEBREAK_EMBEDDING_MODELS" in answer.text
    monkeypatch.setitem(sys.modules, "tokenizers", None)
    assert "[embeddings]" in api.patch(url, {"embedding_model": "publisher/encoder"}).text
    assert api.patch(url, {"name": "Still saved", "embedding_model": str(folder)}).status_code == 200
    monkeypatch.undo()
    assert api.patch(url, {"embedding_model": "publisher/encoder"}).status_code == 200


def test_a_folder_without_a_model_is_refused(folder, index):
    network = folder / "onnx" / "model.onnx"
    network.write_text("no network")
    with pytest.raises(Refusal, match="not a text encoder"):
        build_features(index)
    network.unlink()
    with pytest.raises(Refusal, match="must be a folder with"):
        build_features(index)


def test_without_the_extra_the_message_says_what_to_install(folder, index, monkeypatch):
    monkeypatch.setitem(sys.modules, "tokenizers", None)
    with pytest.raises(Refusal, match=r"\[embeddings\]"):
        build_features(index)


def test_sent_text_gets_the_values_of_stored_text_and_is_not_kept(project, folder, engineer, api_as):
    add_shop(project)
    train(project)
    before = cached_files(folder)

    def values(**body):
        answer = api_as(engineer).post("/api/v1/projects/shop/rank/", {"explain": True, **body}).json()
        return {f["name"]: f["value"] for f in answer["results"][0]["explanation"]["features"]}

    stored = values(query_id="q4", candidates=["red-sofa"])
    sent = values(query="Red  sofa", candidates=[{"doc_id": "new", "fields": DOCUMENTS["red-sofa"]}])
    assert 0 < sent["dense(all text)"] == stored["dense(all text)"]
    assert sent["maxsim(all text)"] == stored["maxsim(all text)"] == 1
    assert cached_files(folder) == before

    many = {"query": "sofa", "candidates": [{"doc_id": n, "fields": {"title": "Sofa"}} for n in range(501)]}
    assert api_as(engineer).post("/api/v1/projects/shop/rank/", many).status_code == 413
