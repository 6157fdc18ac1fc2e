from django.apps import AppConfig
from django.core.signals import request_started
from django.db.backends.signals import connection_created

from rankproj.server.connections import refuse_old_sqlite, trust_busy_connection


class RankprojConfig(AppConfig):
    name = "rankproj"

    def ready(self) -> None:
        connection_created.connect(refuse_old_sqlite)
        request_started.connect(trust_busy_connection)
