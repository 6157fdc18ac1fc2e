"""What the apps register: kinds of job, and quick checks for the scheduler to repeat."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import Any

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

from projects.models import Job

# Work is handed a `RunningJob`, which is built on this module and so cannot be named here.
Work = Callable[[Any], None]


@dataclass(frozen=True)
class JobKind:
    name: str
    work: Work
    lane: Job.Lane
    lock: str
    after: tuple[str, ...]
    in_commands: bool
    routine: bool
    on_failure: Callable[[Job], None] | None


_kinds: dict[str, JobKind] = {}
_periodic: dict[Callable[[], None], float] = {}


def job_kind(
    name: str,
    *,
    lane: Job.Lane = Job.Lane.LONG,
    lock: str = "",
    after: tuple[str, ...] = (),
    in_commands: bool = False,
    routine: bool = False,
    on_failure: Callable[[Job], None] | None = None,
) -> Callable[[Work], Work]:
    """Registers work, which must be safe to start again after its process was killed.

    lock: only one job with this lock runs in a project at a time, the oldest first.
    after: kinds whose success queues this one, with no parameters. So a higher app follows a lower one.
    in_commands: a command runs it too when it follows the command's job, instead of leaving it to a worker.
    routine: housekeeping that nobody asked for, and whose rows are deleted after a day.
    on_failure: tidies up once the job has failed or been cancelled for good.
    """

    def register(work: Work) -> Work:
        _kinds[name] = JobKind(name, work, lane, lock, after, in_commands, routine, on_failure)
        return work

    return register


def periodic(seconds: float) -> Callable[[Callable[[], None]], Callable[[], None]]:
    """Has the scheduler call a function this often. It should only look, and queue a job if there is work."""

    def register(check: Callable[[], None]) -> Callable[[], None]:
        _periodic[check] = seconds
        return check

    return register


@cache
def _load_job_modules() -> None:
    for module in settings.JOB_MODULES:
        import_module(module)
    for kind in _kinds.values():
        if unknown := sorted(set(kind.after) - set(_kinds)):
            raise ImproperlyConfigured(
                f"The job “{kind.name}” follows “{unknown[0]}”, which is no kind of job."
            )


def job_kinds() -> dict[str, JobKind]:
    _load_job_modules()
    return _kinds


def periodic_checks() -> dict[Callable[[], None], float]:
    _load_job_modules()
    return _periodic
