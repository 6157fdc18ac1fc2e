"""The product's settings, on a throwaway data folder."""

import atexit
import os
import shutil
import tempfile

_folder = tempfile.mkdtemp(prefix="tiebreak-tests-")
atexit.register(shutil.rmtree, _folder, ignore_errors=True)
for _name in [name for name in os.environ if name.startswith("TIEBREAK_")]:
    del os.environ[_name]
os.environ.update(TIEBREAK_DATA_DIR=_folder, DATABASE_URL="", REDIS_URL="")
# Tests run side by side, and a library's idle threads would spin on the cores that the others need.
os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_WAIT_POLICY="passive")

from rankproj.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
