from projects.jobs import job_kind
from training.reports.learning_curve import CURVE
from training.reports.versions import VERSIONS

for report in (CURVE, VERSIONS):
    job_kind(report.name, routine=True)(report.work)
