import os
import subprocess
import sys
from pathlib import Path


def test_the_tests_that_use_a_database_pass_on_postgresql_too(postgres):
    result = subprocess.run(
        [sys.executable, "-m", "pytest", "--quiet", "-m", "in_database", "-p", "no:cacheprovider"],
        env={**os.environ, "TEST_DATABASE_URL": postgres.new_database()},
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout[-8000:]
