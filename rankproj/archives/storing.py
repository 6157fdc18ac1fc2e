"""A project's newest archive, which is the only one that the server keeps."""

from dataclasses import dataclass
from pathlib import Path

from django.contrib.auth.models import User
from django.core.files.storage import default_storage

from projects.jobs import enqueue
from projects.models import Job, Project
from projects.web.errors import Refusal

FOLDER = "archives"


@dataclass(frozen=True)
class ArchiveState:
    # The newest job, however it stands, and the one that made the file if there is one.
    job: Job | None
    made_by: Job | None


def start_archive(project: Project, user: User | None = None) -> Job:
    return enqueue(project, "archive", user=user, key="waiting")


def path_of(job: Job) -> Path:
    return Path(default_storage.path(f"{FOLDER}/{job.project_id}/{job.pk}.zip"))


def archive_state(project: Project) -> ArchiveState:
    jobs = project.jobs.filter(kind="archive").order_by("-pk")
    done = jobs.filter(status=Job.Status.DONE).first()
    return ArchiveState(jobs.first(), done if done and path_of(done).exists() else None)


def newest_archive(project: Project) -> tuple[Path, str]:
    """Its place, and a name to save it under."""
    if (job := archive_state(project).made_by) is None:
        raise Refusal("This project has no archive yet. Make one first.", code="not_found", status=404)
    return path_of(job), f"{project.slug}-{job.started_at:%Y-%m-%d}.tiebreak.zip"
