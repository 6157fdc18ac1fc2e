"""A project to try Tiebreak on: a generated shop, judged by simulated annotators."""

import sys

from django.conf import settings
from filelock import FileLock

from projects.models import Project

SLUG = "demo"


def add_demo() -> None:
    """Adds the demo unless it is there. If it was killed half way, the next call carries on."""
    with FileLock(settings.DATA_DIR / "demo.lock"):
        existing = Project.objects.filter(slug=SLUG).first()
        if existing is None:
            from rankproj.demo.building import build_demo  # Loads the whole pipeline.

            print("Adding the demo project. This is done once.", file=sys.stderr)
            build_demo(SLUG)
        elif not existing.simulated:
            print(f"The demo is not added, because a project of yours is called “{SLUG}”.", file=sys.stderr)
