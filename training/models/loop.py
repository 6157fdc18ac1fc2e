"""What the project remembers of the work that it does unasked."""

from django.db import models
from django.utils import timezone

from projects.models import Project
from training.models.versions import ModelVersion


class LoopState(models.Model):
    """Deleting it costs at most one plan and one run that were not needed."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="+")
    # What the last guided plan saw, and how long the planner rests unless the data or the question change.
    planned_setup = models.CharField(max_length=40, blank=True)
    planned_labels = models.CharField(max_length=60, blank=True)
    planned_batch = models.PositiveIntegerField(default=0)
    rests_until = models.DateTimeField(default=timezone.now)
    # How things stood when the scheduler last found no plan due, and no run.
    no_plan_due = models.CharField(max_length=200, blank=True)
    no_run_due = models.CharField(max_length=200, blank=True)
    # The project's revision when the last model was finished.
    trained_revision = models.PositiveIntegerField(null=True)


class Challenge(models.Model):
    """Why a new model was or was not promoted automatically."""

    CLEARLY_WORSE = "Clearly worse"

    model = models.OneToOneField(ModelVersion, models.CASCADE, related_name="challenge")
    promoted = models.BooleanField()
    verdict = models.CharField(max_length=300)

    @property
    def found_it_worse(self) -> bool:
        return self.verdict.startswith(self.CLEARLY_WORSE)
