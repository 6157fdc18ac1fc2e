from pathlib import Path

from django.core.management.utils import get_random_secret_key
from filelock import FileLock


def stored_secret_key(data_dir: Path) -> str:
    """The installation's own key, made on first use. Processes that start together get the same one."""
    path = data_dir / "secret_key"
    if not path.exists():
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(data_dir / "secret_key.lock"):
            if not path.exists():
                draft = path.with_suffix(".new")
                draft.touch(mode=0o600)
                draft.write_text(get_random_secret_key())
                draft.replace(path)
    return path.read_text()
