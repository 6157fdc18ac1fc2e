from typing import Any

from django.conf import settings
from kombu.exceptions import OperationalError
from redis import RedisError

from projects.commands import TiebreakCommand
from projects.errors import Refusal
from rankproj.celery import app


class Command(TiebreakCommand):
    help = "Succeed only if the database, and Redis where there is one, answer from here."

    def handle(self, **options: Any) -> None:
        # Every command has read the database by now, to see whether it needs migrating.
        if settings.REDIS_URL:
            try:
                with app.connection_for_write() as broker:
                    broker.ensure_connection(max_retries=0)
            except (OperationalError, RedisError) as error:
                raise Refusal(f"Redis does not answer: {error}") from None
        self.stdout.write("ok")
