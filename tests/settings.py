"""The product's settings, on a throwaway data folder. TEST_DATABASE_URL runs the tests on PostgreSQL."""

import atexit
import os
import shutil
import tempfile

_folder = tempfile.mkdtemp(prefix="tiebreak-tests-")
atexit.register(shutil.rmtree, _folder, ignore_errors=True)
for _name in [name for name in os.environ if name.startswith("TIEBREAK_")]:
    del os.environ[_name]
os.environ.update(
    TIEBREAK_DATA_DIR=_folder, DATABASE_URL=os.environ.get("TEST_DATABASE_URL", ""), REDIS_URL=""
)

from rankproj.settings import *  # noqa: E402, F403
from rankproj.settings import DATABASES  # noqa: E402

if not os.environ["DATABASE_URL"]:
    # In a file, so that locking is real.
    DATABASES["default"]["TEST"] = {"NAME": f"{_folder}/test.sqlite3"}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
