import logging
import os
import signal
import threading
import warnings
from argparse import ArgumentParser
from typing import Any

from celery.exceptions import SecurityWarning
from celery.signals import setup_logging, worker_ready
from django.conf import settings

from projects.commands import TiebreakCommand
from projects.errors import Refusal
from projects.jobs import scheduler
from projects.jobs.dispatch import SLOTS
from projects.jobs.kinds import job_kinds
from projects.models import Job
from rankproj.celery import app
from rankproj.server.supervisor import SUPERVISED, stop_with_supervisor


class Command(TiebreakCommand):
    help = "Run background jobs with Celery."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--lane", choices=Job.Lane.values, help="only short or only long jobs (needs Redis)"
        )
        parser.add_argument("--jobs", type=int, help="how many jobs to run at once (needs Redis)")
        parser.add_argument("--with-scheduler", action="store_true", help="implied without Redis")

    def handle(self, *, lane: str | None, jobs: int | None, with_scheduler: bool, **options: Any) -> None:
        is_supervised = SUPERVISED in os.environ
        stop_with_supervisor()
        if not settings.REDIS_URL:
            if lane or jobs:
                raise Refusal(
                    "Without REDIS_URL one worker runs every job, so --lane and --jobs do not apply."
                )
            # The messages of the worker before this one died with it.
            Job.objects.filter(status=Job.Status.QUEUED).update(sent_at=None)
        job_kinds()  # A fault in loading them must stop the worker, and not just its scheduler's thread.
        # People who are judging come first.
        os.nice(5)
        # Under `serve`, two lines a job would push the password, shown only once, off the screen.
        if not is_supervised:
            logging.getLogger("projects.jobs").setLevel(logging.INFO)
        setup_logging.connect(lambda **_: None, weak=False)

        @worker_ready.connect(weak=False)
        def ready(**_: Any) -> None:
            # Celery would wait for running jobs. They are safe to kill, and the scheduler starts them again.
            for number in (signal.SIGTERM, signal.SIGINT):
                signal.signal(number, lambda *_: os._exit(0))
            if with_scheduler or not settings.REDIS_URL:
                threading.Thread(target=scheduler.run_forever, daemon=True).start()

        lanes = [Job.Lane(lane)] if lane else list(Job.Lane)
        # Celery's warning about root is about pickled messages, and ours are JSON.
        warnings.filterwarnings("ignore", category=SecurityWarning)
        app.Worker(
            queues=[one.value for one in lanes],
            concurrency=jobs or sum(SLOTS[one] for one in lanes),
            quiet=True,
            without_gossip=True,
            without_mingle=True,
            without_heartbeat=True,
        ).start()
