"""Finding an embedding model's files, in a folder or on the Hugging Face Hub, and pinning them."""

import hashlib
import posixpath
from pathlib import Path
from typing import NamedTuple

from projects.embedding_models import why_unusable
from projects.errors import Refusal
from training.features.recipe import EmbeddingModel


class _Files(NamedTuple):
    tokenizer: Path
    network: Path
    # A large network keeps its weights beside it, as in model.onnx_data.
    weights: list[Path]


def identify(name: str) -> EmbeddingModel:
    """Pins a folder or a name on the hub to the files that it has today."""
    tokenizer, network, weights = _find(name, None)
    # The hub's cache keeps each commit's files in a folder of that name.
    revision = "" if _is_local(name) else tokenizer.parent.name
    return EmbeddingModel(name, revision, _fingerprint(tokenizer, network, *weights))


def files_of(model: EmbeddingModel) -> tuple[Path, Path]:
    """The tokenizer and the network, if they are still those that were pinned."""
    tokenizer, network, weights = _find(model.name, model.revision or None)
    # Version 0.1.0 stored fingerprints that leave out the weights' own files.
    pinned = [(tokenizer, network, *weights), (tokenizer, network)]
    if not any(_fingerprint(*paths) == model.fingerprint for paths in pinned):
        raise unusable(model.name, "Its files have changed since training. Restore them, or train again.")
    return tokenizer, network


def unusable(name: str, cause: str) -> Refusal:
    return Refusal(f"The embedding model {name} cannot be used. {cause}", code="no_embeddings", status=409)


def _find(name: str, revision: str | None) -> _Files:
    """A name may go on to say which of several ONNX files to use."""
    # Checked here too, since an archive or an older version may have stored any name.
    if cause := why_unusable(name):
        raise unusable(name, cause)
    return _in_folder(name) if _is_local(name) else _on_hub(name, revision)


def _is_local(name: str) -> bool:
    return name.startswith(("/", ".", "~")) or Path(name).exists()


def _in_folder(name: str) -> _Files:
    path = Path(name).expanduser()
    tokenizers = [folder / "tokenizer.json" for folder in ([path] if path.is_dir() else path.parents[:2])]
    networks = [path, path / "onnx" / "model.onnx", path / "model.onnx"]
    tokenizer, network = (next(filter(Path.is_file, paths), None) for paths in (tokenizers, networks))
    if not tokenizer or not network:
        raise unusable(name, "It must be a folder with tokenizer.json, and model.onnx or onnx/model.onnx.")
    weights = [network.parent / location for location in _weight_files(name, network)]
    if missing := [path.name for path in weights if not path.is_file()]:
        raise unusable(name, f"Its weights are in {missing[0]}, which must be beside {network.name}.")
    return _Files(tokenizer, network, weights)


def _on_hub(name: str, revision: str | None) -> _Files:
    from huggingface_hub import hf_hub_download  # Comes with the embeddings extra.

    parts = name.split("/")
    repository, network_name = "/".join(parts[:2]), "/".join(parts[2:]) or "onnx/model.onnx"

    def fetch(file: str, commit: str | None) -> Path:
        try:
            return Path(hf_hub_download(repository, file, revision=commit))
        except (OSError, ValueError) as error:
            raise unusable(name, f"Its {file} could not be fetched. {error}") from error

    tokenizer = fetch("tokenizer.json", revision)
    commit, folder = tokenizer.parent.name, posixpath.dirname(network_name)
    network = fetch(network_name, commit)
    weights = [fetch(posixpath.join(folder, location), commit) for location in _weight_files(name, network)]
    return _Files(tokenizer, network, weights)


def _weight_files(name: str, network: Path) -> list[str]:
    import onnx  # Slow to load.
    from google.protobuf.message import DecodeError

    try:
        graph = onnx.load(network, load_external_data=False).graph
    except DecodeError as error:
        raise unusable(name, f"It is not a text encoder in ONNX form. {error}") from error
    tensors = [*graph.initializer, *(attribute.t for node in graph.node for attribute in node.attribute)]
    return sorted({one.value for tensor in tensors for one in tensor.external_data if one.key == "location"})


def _fingerprint(*paths: Path) -> str:
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:32]
