"""Which queries are twins, and which are held out."""

import hashlib
import re
import unicodedata


def twin_key(query_id: str, text: str, context: str, group: str) -> str:
    if group:
        key = f"group\0{group}"
    elif text:
        key = f"text\0{normalised(text)}\0{normalised(context)}"
    else:
        key = f"id\0{query_id}"
    return hashlib.sha256(key.encode()).hexdigest()


def normalised(text: str) -> str:
    """Without case, spacing or the punctuation of a sentence. C++ and C# stay apart from C."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    return " ".join(re.sub(r"""[?!.,;:"'“”‘’()¿¡。、-]""", " ", folded).split()) or folded


def split_by_hash(key: str, test_share: float) -> str:
    """Unsalted, so that a query falls on the same side in every project."""
    return "test" if int(key[:8], 16) < test_share * 16**8 else "train"
