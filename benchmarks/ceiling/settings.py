from rankproj.settings import *  # noqa: F403

ROOT_URLCONF = "benchmarks.ceiling.urls"
