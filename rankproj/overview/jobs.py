from projects.jobs import job_kind
from rankproj.overview.progress import PROGRESS

job_kind(PROGRESS.name, routine=True)(PROGRESS.work)
