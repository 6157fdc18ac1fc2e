"""A small transformer, run by ONNX Runtime, that gives a vector for each token of a text."""

import hashlib
import os
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path

import numpy as np
from django.conf import settings
from numpy.typing import NDArray

from training.features.encoder_files import files_of, unusable
from training.features.recipe import EmbeddingModel

MAX_TOKENS = 128
# Far more than that many tokens, so that a book is not tokenised to its end.
_MAX_CHARACTERS = 32 * MAX_TOKENS
_TEXTS_IN_MEMORY = 1_000

# Row 0 is the mean of the text's tokens, and the others are the tokens. Only a row's direction has meaning.
Vectors = NDArray[np.int8]


class Encoder:
    def __init__(self, model: EmbeddingModel) -> None:
        tokenizer, network = files_of(model)
        # These come with the embeddings extra, which `files_of` has checked for.
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        self._truncation = Truncation(max_length=MAX_TOKENS)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._fingerprint = model.fingerprint
        try:
            self._tokenizer = Tokenizer.from_file(tokenizer).compile()
            self._session = onnxruntime.InferenceSession(network, options, ["CPUExecutionProvider"])
            self._input_names = [each.name for each in self._session.get_inputs()]
            self._width = self._encode("The network must give a vector for each token.").shape[1]
        except Exception as error:  # ONNX Runtime's errors share no narrower class.
            raise unusable(model.name, f"It is not a text encoder in ONNX form. {error}") from error
        self._encode_recent = lru_cache(_TEXTS_IN_MEMORY)(self._encode)

    def vectors(self, texts: Sequence[str], *, keep: bool) -> list[Vectors]:
        """For each text. With `keep`, new vectors are cached on disk, and otherwise only in memory."""
        return self._cached(texts, "", self._encode if keep else self._encode_recent, keep=keep)

    def means(self, texts: Sequence[str]) -> NDArray[np.int8]:
        """A row for each text. Only it is cached, since a whole corpus's tokens would fill a disk."""
        return np.concatenate(
            self._cached(texts, ".mean", lambda text: self._encode(text)[:1].copy(), keep=True)
        )

    def _cached(
        self, texts: Sequence[str], suffix: str, encode: Callable[[str], Vectors], *, keep: bool
    ) -> list[Vectors]:
        def encode_new(text: str) -> Vectors:
            vectors = encode(text)
            if keep:
                _write(Path(self._path(text) + suffix), vectors)
            return vectors

        texts = [text[:_MAX_CHARACTERS] for text in texts]
        found = {
            text: vectors for text in set(texts) if len(vectors := self._read(self._path(text) + suffix))
        }
        if new := list(set(texts) - found.keys()):
            with ThreadPoolExecutor(os.cpu_count()) as pool:
                found.update(zip(new, pool.map(encode_new, new), strict=True))
        return [found[text] for text in texts]

    def _path(self, text: str) -> str:
        digest = hashlib.sha256(text.encode()).hexdigest()
        return f"{settings.DATA_DIR}/embeddings/{self._fingerprint}/{digest[:2]}/{digest[2:32]}"

    def _read(self, path: str) -> Vectors:
        """No rows where the text is not cached, or a crash has cut its file short."""
        try:
            packed = Path(path).read_bytes()
        except FileNotFoundError:
            packed = b""
        whole = packed and len(packed) == 1 + packed[0] * self._width
        return np.frombuffer(packed[1:] if whole else b"", np.int8).reshape(-1, self._width)

    def _encode(self, text: str) -> Vectors:
        # One text at a time: there is no padding to pay for, and a text's vectors never depend on its batch.
        encoding = self._tokenizer.encode(text, padding=None, truncation=self._truncation)
        ids = np.array([encoding.ids or [0]], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        tokens = self._session.run(None, {name: inputs[name] for name in self._input_names})[0][0]
        vectors = np.concatenate([tokens.mean(axis=0, keepdims=True), tokens])
        peaks = np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-30)
        return np.round(vectors * (127 / peaks)).astype(np.int8)


def _write(path: Path, vectors: Vectors) -> None:
    """The file is a byte for the number of rows, then the rows."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
        file.write(bytes([len(vectors)]) + vectors.tobytes())
    Path(file.name).replace(path)


@lru_cache(maxsize=2)
def load_encoder(model: EmbeddingModel) -> Encoder:
    return Encoder(model)
