"""Bounding what old models cost. Each keeps its file and its record of the queries that it learned from.

So any model can serve, and can get its scores back when someone asks for them.
"""

from datetime import timedelta

from django.core.files.storage import default_storage
from django.db.models import Q, QuerySet
from django.utils import timezone

from annotations.data.changes import last_change, note_candidates_changed
from annotations.models import Ranking, ScoreBlock
from evaluation.models import Duel
from projects.db.bulk import delete_in_batches
from projects.jobs import RunningJob, job_kind
from projects.models import Job, Project
from training.models import ModelVersion
from training.runs.promotion import promotion_state
from training.runs.versions import versions_of

NEWEST_SCORED = 10
NEWEST_PAIR_SETS = 3
SCORED_AFTER_ASKING = timedelta(days=7)
# Models 1, 2, 4, 8 and so on, which draw the history of NDCG however long it grows.
MILESTONES = [2**power for power in range(31)]


@job_kind("tidy_models", lock="fit", after=("review_model",), in_commands=True, routine=True)
def tidy_models(job: RunningJob) -> None:
    # Only scores that were shelved before now, since someone may be reading the others.
    blocks = ScoreBlock.objects.filter(ranking__project=job.project, ranking__shelved=True)
    delete_in_batches(blocks, lambda: job.progress(0.5, "Deleting old models' scores"))
    shelve_old_models(job.project)
    prune_pair_sets(job.project)


def shelve_old_models(project: Project) -> None:
    versions = versions_of(project)
    duels = project.duels.filter(outcome=Duel.Outcome.OPEN)
    kept = versions.filter(
        Q(pk__in=_in_use(project).values("pk"))
        | Q(number__in=[*versions.values_list("number", flat=True)[:NEWEST_SCORED], *MILESTONES])
        | Q(ranking__in=duels.values("ranking"))
        | Q(ranking__in=duels.values("against"))
    )
    old = Ranking.objects.filter(project=project, shelved=False, model_version__isnull=False)
    old = old.exclude(model_version__in=kept).exclude(asked_for_at__gt=timezone.now() - SCORED_AFTER_ASKING)
    if old.exists():
        # A shelved ranking is behind every change, so the log must have one.
        if not last_change(project):
            note_candidates_changed(project)
        old.update(shelved=True, scored_revision=0)


def prune_pair_sets(project: Project) -> None:
    """Deletes the pairs and features of old automatic runs. A run that someone asked for keeps its own."""
    if project.jobs.filter(kind="pair_set", status=Job.Status.RUNNING).exists():
        return  # It may be about to share an earlier one's file.
    pair_sets = project.pair_sets.exclude(arrays="")
    old = pair_sets.filter(kept_for_good=False, runs__trigger__gt="", runs__finished_at__isnull=False)
    old = old.exclude(pk__in=list(pair_sets.order_by("-pk").values_list("pk", flat=True)[:NEWEST_PAIR_SETS]))
    for pair_set in old.exclude(pk__in=_in_use(project).values("pair_set")):
        pair_sets.filter(pk=pair_set.pk).update(features="", arrays="")
        default_storage.delete(str(pair_set.arrays.name))
        if not pair_sets.filter(features=pair_set.features.name).exists():
            default_storage.delete(str(pair_set.features.name))


def _in_use(project: Project) -> QuerySet[ModelVersion]:
    """The promoted model, the one that a roll-back restores, and one that is the current ranking."""
    served = Q(number__in=[number for number in promotion_state(project).values() if number])
    return versions_of(project).filter(served | Q(ranking__name=project.current_ranking))
