import os
import ssl

from celery import Celery
from django.conf import settings
from django.db import connections

from projects.jobs.dispatch import TASK_NAME
from projects.jobs.runner import run_job

# Celery lets these overrule its configuration, and they belong to some other program on the machine.
for name in [name for name in os.environ if name.startswith("CELERY_")]:
    del os.environ[name]

app = Celery("tiebreak", broker=settings.REDIS_URL or "memory://localhost/", fixups=[])
app.conf.update(
    task_ignore_result=True,
    # The job's row is the truth, and the sweep sends again what could not be sent.
    task_publish_retry=False,
    broker_connection_max_retries=None,
    broker_connection_retry_on_startup=True,
    # Threads, because LightGBM hangs in a forked child.
    worker_pool="threads",
    worker_hijack_root_logger=False,
    worker_redirect_stdouts=False,
    worker_enable_remote_control=False,
    worker_cancel_long_running_tasks_on_connection_loss=False,
)
if settings.REDIS_URL:
    app.conf.update(
        # A busy worker must not hold a message that an idle one could take.
        task_acks_late=True,
        worker_prefetch_multiplier=1,
        broker_transport_options={"socket_connect_timeout": 1, "socket_timeout": 5, "max_retries": 0},
    )
else:
    app.conf.update(worker_prefetch_multiplier=0, broker_transport_options={"polling_interval": 0.05})
if settings.REDIS_URL.lower().startswith("rediss:"):
    # Celery's default is to trust any certificate. Options in the address take the place of this one.
    app.conf.broker_use_ssl = {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True}


@app.task(name=TASK_NAME)
def run_job_task(job_id: int) -> None:
    try:
        run_job(job_id)
    finally:
        connections.close_all()
