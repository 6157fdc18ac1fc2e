"""What a model is made from."""

from functools import cached_property

from django.contrib.auth.models import User
from django.db import models

from projects.models import Job, Project


class PairSet(models.Model):
    """An immutable copy of all that a fit reads. It holds training queries only."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="pair_sets")
    created_at = models.DateTimeField(auto_now_add=True)
    options = models.JSONField()
    summary = models.JSONField()
    # See `training.runs.teachers`.
    teachers = models.JSONField(default=dict)
    feature_names = models.JSONField()
    # What it takes to compute the same features again, frozen statistics included.
    feature_state = models.FileField(upload_to="pair-sets", max_length=200)
    # NumPy files: the features apart, so that a trial can read a sample of them alone.
    features = models.FileField(upload_to="pair-sets", max_length=200)
    arrays = models.FileField(upload_to="pair-sets", max_length=200)
    # Stored by a version that never deleted these files.
    kept_for_good = models.BooleanField(default=False)


class Run(models.Model):
    """One request to train. Its state is that of its chain of jobs."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="runs")
    job = models.OneToOneField(Job, models.SET_NULL, null=True, related_name="+")
    options = models.JSONField()
    # Why it started, where nobody asked for it.
    trigger = models.CharField(max_length=200, blank=True)
    pair_set = models.ForeignKey(PairSet, models.SET_NULL, null=True, related_name="runs")
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    # Copied from the chain as it ends, so that a list of runs needs no jobs.
    outcome = models.CharField(max_length=12, choices=Job.Status, blank=True)
    error = models.TextField(blank=True)
    finished_at = models.DateTimeField(null=True)

    @cached_property
    def state(self) -> Job:
        """The step that speaks for the run, or once it has ended an unsaved stand-in for that step."""
        if self.job_id and not self.outcome:
            return Job(pk=self.job_id).current_step()
        status = self.outcome or Job.Status.CANCELLED
        return Job(status=status, error=self.error, progress=float(status == Job.Status.DONE))


class FinishedTrial(models.Model):
    """A trial's result, kept until the run's last trial is in and a model is fitted."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="trials", db_index=False)
    position = models.PositiveSmallIntegerField()
    setting = models.FloatField()
    factor = models.FloatField()
    curve = models.JSONField()
    # Little-endian float32.
    scores = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "position"], name="one_result_a_trial")]
