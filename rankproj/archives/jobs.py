from projects.jobs import RunningJob, job_kind, periodic
from rankproj.archives.packing import pack
from rankproj.archives.reading import open_archive
from rankproj.archives.starting import forget_upload, give_up, old_failures, open_file
from rankproj.archives.storing import archive_folder
from rankproj.archives.unpacking import unpack
from rankproj.whole_files import whole_file


@job_kind("archive", lock="archive")
def archive(job: RunningJob) -> None:
    path = archive_folder(job.project) / "project.zip"
    path.parent.mkdir(parents=True, exist_ok=True)
    with whole_file(path, mode=0o600) as file:
        pack(job.project, file, job.progress)
    job.result = {"bytes": path.stat().st_size}
    # Earlier archives, and drafts of a process that was killed.
    for other in set(path.parent.iterdir()) - {path}:
        other.unlink(missing_ok=True)


@job_kind("unarchive", on_failure=give_up)
def unarchive(job: RunningJob) -> None:
    with open_file(job.row) as file, open_archive(file) as opened:
        unpack(opened, job)
    forget_upload(job.row)


@periodic(3600)
def delete_failed_projects() -> None:
    for job in old_failures():
        give_up(job)
        job.project.delete()
