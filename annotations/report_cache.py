"""Heavy figures: computed on the spot for a small project, by a worker for a large one, and kept."""

import hashlib
import io
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, TypedDict

import numpy as np
import orjson
from django.conf import settings
from django.utils import timezone

from annotations.data.changes import Unscored, once_scored, rescoring_job, start_again_if_withdrawn
from annotations.labels import labels_stamp
from annotations.models import Candidate, Judgment, StoredReport
from projects.configuration import SETTINGS
from projects.errors import Refusal
from projects.jobs import RunningJob, enqueue, job_kind
from projects.models import Job, Project
from projects.version import CODE_VERSION
from projects.web.json import to_json

# Up to this many judgments and candidates, figures take a fraction of a second.
SMALL_JUDGMENTS = 20_000
SMALL_CANDIDATES = 50_000
KEPT_OF_A_KIND = 12

Parts = dict[str, Any]


class Freshness(TypedDict):
    """If the figures are not `current`, `job` may name the job that is computing newer ones."""

    computed_at: datetime
    current: bool
    job: int | None


class Pending(Exception):
    """There are no figures yet, and `job` is computing them."""

    def __init__(self, job: Job) -> None:
        self.job = job


class Figures:
    """A report's parts by name, unpacked when first read. Each is an array, or anything that JSON holds."""

    def __init__(self, row: StoredReport, current: bool, job: Job | None = None) -> None:
        self._row, self._parts, self.job = row, dict[str, Any](), job
        assert row.computed_at is not None
        self.freshness = Freshness(computed_at=row.computed_at, current=current, job=job.pk if job else None)

    @cached_property
    def _archive(self) -> Any:
        return np.load(io.BytesIO(self._row.content))

    def __getitem__(self, name: str) -> Any:
        if name not in self._parts:
            part = self._archive[name]
            self._parts[name] = orjson.loads(part.tobytes()) if part.dtype.kind == "S" else part
        return self._parts[name]


def has_few_judgments(project: Project) -> bool:
    return not Judgment.objects.filter(project=project)[SMALL_JUDGMENTS:].exists()


def is_small(project: Project) -> bool:
    candidates = Candidate.objects.filter(query__project=project)
    return has_few_judgments(project) and not candidates[SMALL_CANDIDATES:].exists()


@dataclass(frozen=True)
class ReportKind:
    """Making one registers a kind of job of the same name, so its module belongs in `JOB_MODULES`.

    One that is `slow` is left to a worker at any size, and its `compute` is handed the job's `progress`.
    """

    name: str
    compute: Callable[..., Parts]
    slow: bool = False
    is_quick: Callable[[Project], bool] = is_small

    def __post_init__(self) -> None:
        job_kind(self.name, routine=True)(self._work)

    def figures(self, project: Project, *, wait: bool = False, **choices: Any) -> Figures:
        """The figures, which with `wait` are current. Otherwise they may be older, or raise `Pending`."""
        identity, stamp = self._identity(project, choices), _stamp(project)
        row = StoredReport.objects.filter(**identity).first() or StoredReport(**identity)
        if row.stamp == stamp:
            return Figures(row, current=True)
        if wait:
            return once_scored(project, lambda: self._computed(identity, choices))
        job = row.job
        if not self.slow and self.is_quick(project):
            with suppress(Unscored):
                return self._computed(identity, choices, stamp)
            job = rescoring_job(project)
        elif job is None or _is_due(row, job, stamp):
            job = enqueue(project, self.name, choices, key=identity["key"])
            row = _save(identity, job=job)
        if row.stamp:
            return Figures(row, current=False, job=None if job.finished else job)
        if job.finished:
            cancelled = "Computing these figures was cancelled. Ask again in a minute."
            raise Refusal(job.error or cancelled, status=409)
        raise Pending(job)

    def stored(self, project: Project, **choices: Any) -> Figures | None:
        """Whatever figures there are, with nothing computed or queued."""
        row = StoredReport.objects.filter(**self._identity(project, choices)).exclude(stamp="").first()
        return Figures(row, current=row.stamp == _stamp(project)) if row else None

    def _work(self, job: RunningJob) -> None:
        job.progress(0.1, "Computing the figures")
        project, identity = job.project, self._identity(job.project, job.params)
        if StoredReport.objects.filter(stamp=_stamp(project), **identity).exists():
            return
        try:
            with start_again_if_withdrawn(project):
                self._computed(identity, job.params | ({"progress": job.progress} if self.slow else {}))
        except Unscored:
            _save(identity, job=rescoring_job(project))

    def _computed(self, identity: dict[str, Any], choices: dict[str, Any], stamp: str = "") -> Figures:
        stamp = stamp or _stamp(identity["project"])
        content = _packed(self.compute(identity["project"], **choices))
        return Figures(
            _save(identity, stamp=stamp, computed_at=timezone.now(), content=content), current=True
        )

    def _identity(self, project: Project, choices: dict[str, Any]) -> dict[str, Any]:
        """Another version's figures may mean something else, so they are not shown even as older ones."""
        return {"project": project, "kind": self.name, "key": _digest(CODE_VERSION, sorted(choices.items()))}


def _stamp(project: Project) -> str:
    """All that figures are computed from. New judgments change only what follows the last dot."""
    values = [getattr(project, name) for name in SETTINGS]
    return f"{_digest(values, settings.TIME_ZONE)}.{labels_stamp(project)}"


def _digest(*values: Any) -> str:
    return hashlib.sha256(to_json(values)).hexdigest()[:32]


def _is_due(row: StoredReport, job: Job, stamp: str) -> bool:
    """While people keep judging, and after a failure, the worker rests before it computes again."""
    more_than_judgments_changed = row.stamp.rpartition(".")[0] != stamp.rpartition(".")[0]
    return job.has_rested or (job.status == Job.Status.DONE and more_than_judgments_changed)


def _save(identity: dict[str, Any], **values: Any) -> StoredReport:
    row, created = StoredReport.objects.update_or_create(defaults=values, **identity)
    if created:
        same_kind = StoredReport.objects.filter(project=row.project, kind=row.kind)
        old = same_kind.order_by("-pk").values_list("pk", flat=True)[KEPT_OF_A_KIND:]
        same_kind.filter(pk__in=list(old)).delete()
    return row


def _packed(parts: Parts) -> bytes:
    arrays = {
        name: part if isinstance(part, np.ndarray) else np.array(to_json(part))
        for name, part in parts.items()
    }
    archive = io.BytesIO()
    np.savez(archive, allow_pickle=False, **arrays)
    return archive.getvalue()
