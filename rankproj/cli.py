import os

from django.core.management import execute_from_command_line


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "rankproj.settings")
    # Jobs already run side by side, and idle BLAS threads spin on the cores that serve annotators.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    execute_from_command_line()
