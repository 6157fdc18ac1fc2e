from django.apps import AppConfig
from django.db.backends.signals import connection_created

from rankproj.server.connections import refuse_old_sqlite


class RankprojConfig(AppConfig):
    name = "rankproj"

    def ready(self) -> None:
        connection_created.connect(refuse_old_sqlite)
