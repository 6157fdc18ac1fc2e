"""A small transformer, run by ONNX Runtime, that gives a vector for each token of a text."""

import hashlib
import os
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path

import numpy as np
from django.conf import settings
from numpy.typing import NDArray

from projects.web.errors import Refusal
from training.features.recipe import EmbeddingModel

try:
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer, Truncation
except ImportError as error:
    raise Refusal(
        "Embedding features need the embeddings extra. Install it with pip install 'tiebreak[embeddings]', "
        "or clear the embedding model in the project's settings and train again.",
        code="no_embeddings",
        status=409,
    ) from error

MAX_TOKENS = 128
# Far more than that many tokens, so that a book is not tokenised to its end.
_MAX_CHARACTERS = 32 * MAX_TOKENS
_TEXTS_IN_MEMORY = 1_000

# Row 0 is the mean of the text's tokens, and the others are the tokens. Only a row's direction has meaning.
Vectors = NDArray[np.int8]


def identify(name: str) -> EmbeddingModel:
    """Pins a folder or a name on the Hugging Face Hub to the files that it has today."""
    tokenizer, network = _find_files(name, None)
    # The hub's cache keeps each commit's files in a folder of that name.
    revision = "" if _is_local(name) else tokenizer.parent.name
    return EmbeddingModel(name, revision, _fingerprint(tokenizer, network))


def _is_local(name: str) -> bool:
    return name.startswith(("/", ".", "~")) or Path(name).exists()


def _find_files(name: str, revision: str | None) -> tuple[Path, Path]:
    """The tokenizer and the network. A name may go on to say which of several ONNX files to use."""
    if _is_local(name):
        path = Path(name).expanduser()
        tokenizers = [folder / "tokenizer.json" for folder in ([path] if path.is_dir() else path.parents[:2])]
        networks = [path, path / "onnx" / "model.onnx", path / "model.onnx"]
        tokenizer, network = (next(filter(Path.is_file, paths), None) for paths in (tokenizers, networks))
        if tokenizer and network:
            return tokenizer, network
        raise _unusable(name, "it must be a folder with tokenizer.json, and model.onnx or onnx/model.onnx.")
    parts = name.split("/")
    repository, network_name = "/".join(parts[:2]), "/".join(parts[2:]) or "onnx/model.onnx"
    try:
        tokenizer = Path(hf_hub_download(repository, "tokenizer.json", revision=revision))
        return tokenizer, Path(hf_hub_download(repository, network_name, revision=tokenizer.parent.name))
    except (OSError, ValueError) as error:
        raise _unusable(name, f"tokenizer.json and {network_name} could not be fetched. {error}") from error


def _fingerprint(*paths: Path) -> str:
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:32]


def _unusable(name: str, cause: str) -> Refusal:
    return Refusal(f"The embedding model {name} cannot be used: {cause}", code="no_embeddings", status=409)


class Encoder:
    def __init__(self, model: EmbeddingModel) -> None:
        tokenizer, network = _find_files(model.name, model.revision or None)
        if _fingerprint(tokenizer, network) != model.fingerprint:
            raise _unusable(
                model.name, "its files have changed since training. Restore them, or train again."
            )
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._fingerprint = model.fingerprint
        try:
            self._tokenizer = Tokenizer.from_file(tokenizer).compile()
            self._session = onnxruntime.InferenceSession(network, options, ["CPUExecutionProvider"])
            self._input_names = [each.name for each in self._session.get_inputs()]
            self._width = self._encode("The network must give a vector for each token.").shape[1]
        except Exception as error:  # ONNX Runtime's errors share no narrower class.
            raise _unusable(model.name, f"it is not a text encoder in ONNX form. {error}") from error
        self._encode_recent = lru_cache(_TEXTS_IN_MEMORY)(self._encode)

    def vectors(self, texts: Sequence[str], *, keep: bool) -> list[Vectors]:
        """For each text. With `keep`, new vectors are cached on disk, and otherwise only in memory."""
        texts = [text[:_MAX_CHARACTERS] for text in texts]
        found = {text: vectors for text in set(texts) if len(vectors := self._read(text))}
        if new := list(set(texts) - found.keys()):
            with ThreadPoolExecutor(os.cpu_count()) as pool:
                found.update(
                    zip(new, pool.map(self._keep if keep else self._encode_recent, new), strict=True)
                )
        return [found[text] for text in texts]

    def _path(self, text: str) -> str:
        digest = hashlib.sha256(text.encode()).hexdigest()
        return f"{settings.DATA_DIR}/embeddings/{self._fingerprint}/{digest[:2]}/{digest[2:32]}"

    def _read(self, text: str) -> Vectors:
        """No rows where the text is not cached, or a crash has cut its file short."""
        try:
            packed = Path(self._path(text)).read_bytes()
        except FileNotFoundError:
            packed = b""
        whole = packed and len(packed) == 1 + packed[0] * self._width
        return np.frombuffer(packed[1:] if whole else b"", np.int8).reshape(-1, self._width)

    def _keep(self, text: str) -> Vectors:
        """The file is a byte for the number of rows, then the rows."""
        vectors, path = self._encode(text), Path(self._path(text))
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
            file.write(bytes([len(vectors)]) + vectors.tobytes())
        Path(file.name).replace(path)
        return vectors

    def _encode(self, text: str) -> Vectors:
        # One text at a time: there is no padding to pay for, and a text's vectors never depend on its batch.
        encoding = self._tokenizer.encode(text, padding=None, truncation=Truncation(max_length=MAX_TOKENS))
        ids = np.array([encoding.ids or [0]], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        tokens = self._session.run(None, {name: inputs[name] for name in self._input_names})[0][0]
        vectors = np.concatenate([tokens.mean(axis=0, keepdims=True), tokens])
        peaks = np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-30)
        return np.round(vectors * (127 / peaks)).astype(np.int8)


@lru_cache(maxsize=2)
def load_encoder(model: EmbeddingModel) -> Encoder:
    return Encoder(model)
