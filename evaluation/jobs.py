from evaluation.scoreboard import SCOREBOARD
from projects.jobs import job_kind

job_kind(SCOREBOARD.name, routine=True)(SCOREBOARD.work)
