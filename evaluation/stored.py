"""Heavy figures: computed on the spot for a small project, by a worker for a large one, and kept."""

import hashlib
import io
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from typing import Any

import numpy as np
import orjson
from django.utils import timezone

from annotations.labels import labels_stamp
from annotations.models import Candidate, Judgment
from evaluation.models import StoredReport
from evaluation.report_types import Freshness
from projects.jobs import RunningJob, enqueue
from projects.models import Job, Project
from projects.web.errors import Refusal
from projects.web.json import to_json

# Up to this many judgments and candidates, figures take a fraction of a second.
SMALL_JUDGMENTS = 20_000
SMALL_CANDIDATES = 50_000
# While people keep judging, figures are computed again no more often than this.
REST = timedelta(minutes=1)
KEPT_OF_A_KIND = 12

Parts = dict[str, Any]


class Pending(Exception):
    """There are no figures yet, and `job` is computing them."""

    def __init__(self, job: Job) -> None:
        self.job = job


class Figures:
    """A report's parts by name, unpacked when first read. Each is an array, or anything that JSON holds."""

    def __init__(self, row: StoredReport, current: bool, job: Job | None = None) -> None:
        self._row, self._parts = row, dict[str, Any]()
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


@dataclass(frozen=True)
class ReportKind:
    """`name` is also the kind of job that computes it.

    One that is `slow` is left to a worker at any size, and its `compute` is handed the job's `progress`.
    """

    name: str
    compute: Callable[..., Parts]
    slow: bool = False

    def figures(self, project: Project, *, wait: bool = False, **settings: Any) -> Figures:
        """The figures, which with `wait` are current. Otherwise they may be older, or raise `Pending`."""
        identity, stamp = self._identity(project, settings), _stamp(project)
        row = StoredReport.objects.filter(**identity).first()
        if row and row.stamp == stamp:
            return Figures(row, current=True)
        if wait or (not self.slow and is_small(project)):
            return Figures(self._store(identity, stamp, self.compute(project, **settings)), current=True)
        job = row.job if row else None
        if job is None or (job.finished and row and self._is_due(row, job, stamp)):
            job = enqueue(project, self.name, settings, key=identity["key"])
            row = self._save(identity, {"job": job})
        if row and row.stamp:
            return Figures(row, current=False, job=None if job.finished else job)
        if job.finished:
            raise Refusal(
                job.error or "Computing these figures was cancelled. Ask again in a minute.", status=409
            )
        raise Pending(job)

    def work(self, job: RunningJob) -> None:
        job.progress(0.1, "Computing the figures")
        identity, stamp = self._identity(job.project, job.params), _stamp(job.project)
        if not StoredReport.objects.filter(stamp=stamp, **identity).exists():
            following = {"progress": job.progress} if self.slow else {}
            self._store(identity, stamp, self.compute(job.project, **job.params, **following))

    def _identity(self, project: Project, settings: dict[str, Any]) -> dict[str, Any]:
        key = hashlib.sha256(to_json(sorted(settings.items()))).hexdigest()
        return {"project": project, "kind": self.name, "key": key}

    def _store(self, identity: dict[str, Any], stamp: str, parts: Parts) -> StoredReport:
        return self._save(
            identity, {"stamp": stamp, "computed_at": timezone.now(), "content": _packed(parts)}
        )

    def _is_due(self, row: StoredReport, job: Job, stamp: str) -> bool:
        assert job.finished_at is not None
        took = job.finished_at - (job.started_at or job.finished_at)
        if job.status != Job.Status.DONE:
            return timezone.now() > job.finished_at + REST
        only_new_judgments = row.stamp.split(".")[0] == stamp.split(".")[0]
        return not only_new_judgments or timezone.now() > job.finished_at + max(REST, 5 * took)

    def _save(self, identity: dict[str, Any], values: dict[str, Any]) -> StoredReport:
        row, created = StoredReport.objects.update_or_create(defaults=values, **identity)
        if created:
            same_kind = StoredReport.objects.filter(project=row.project, kind=self.name)
            old = same_kind.order_by("-pk").values_list("pk", flat=True)[KEPT_OF_A_KIND:]
            same_kind.filter(pk__in=list(old)).delete()
        return row


def is_small(project: Project) -> bool:
    judgments = Judgment.objects.filter(project=project)[SMALL_JUDGMENTS:]
    candidates = Candidate.objects.filter(query__project=project)[SMALL_CANDIDATES:]
    return not (judgments.exists() or candidates.exists())


def _stamp(project: Project) -> str:
    return f"{labels_stamp(project)}.{project.weigh_annotators:d}"


def _packed(parts: Parts) -> bytes:
    arrays = {
        name: part if isinstance(part, np.ndarray) else np.array(to_json(part))
        for name, part in parts.items()
    }
    archive = io.BytesIO()
    np.savez(archive, allow_pickle=False, **arrays)
    return archive.getvalue()
