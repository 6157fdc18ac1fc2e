from typing import Any

from django.conf import settings
from redis import Redis, RedisError

from projects.commands import TiebreakCommand
from projects.web.errors import Refusal


class Command(TiebreakCommand):
    help = "Succeed only if the database, and Redis where there is one, answer from here."

    def handle(self, **options: Any) -> None:
        # Every command has read the database by now, to see whether it needs migrating.
        if settings.REDIS_URL:
            try:
                Redis.from_url(settings.REDIS_URL, socket_timeout=5, retry=None).ping()
            except RedisError as error:
                raise Refusal(f"Redis does not answer: {error}") from None
        self.stdout.write("ok")
