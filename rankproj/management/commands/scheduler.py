from typing import Any

from django.conf import settings

from projects.commands import TiebreakCommand
from projects.errors import Refusal
from projects.jobs import scheduler


class Command(TiebreakCommand):
    help = "Queue scheduled work, and recover jobs whose worker or message was lost."

    def handle(self, **options: Any) -> None:
        if not settings.REDIS_URL:
            raise Refusal("Without REDIS_URL the worker is its own scheduler. Run `tiebreak worker`.")
        scheduler.run_forever()
