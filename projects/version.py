import hashlib
from importlib.metadata import version
from pathlib import Path

PACKAGES = (
    "rankproj",
    "connectors",
    "training",
    "evaluation",
    "annotations",
    "formats",
    "projects",
    "rankmath",
)


def _source_digest() -> str:
    root, digest = Path(__file__).parent.parent, hashlib.sha256()
    for package in PACKAGES:
        for path in sorted((root / package).rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:10]


# The digest tells apart two commits of one release. It is taken at once, before an upgrade can replace files.
CODE_VERSION = f"{version('tiebreak')}+{_source_digest()}"
