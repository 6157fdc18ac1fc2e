"""Which embedding models may be used: the admin's choice, since one reads a folder or starts a download."""

from importlib.util import find_spec

from django.conf import settings
from django.core.exceptions import ValidationError

_EXTRA = ("onnxruntime", "tokenizers", "huggingface_hub")


def why_unusable(name: str) -> str:
    """Nothing, if the model may be used. No file is looked at, so the answer tells nothing of the disk."""
    if name not in settings.EMBEDDING_MODELS:
        allowed = ", ".join(settings.EMBEDDING_MODELS) or "none"
        return f"The server's admin has not listed it in TIEBREAK_EMBEDDING_MODELS. Listed there: {allowed}."
    if not all(map(find_spec, _EXTRA)):
        return "The server lacks the embeddings extra. In its clone, run: pip install '.[embeddings]'"
    return ""


def check_embedding_model(name: str) -> None:
    if name and (cause := why_unusable(name)):
        raise ValidationError({"embedding_model": cause})
