"""A run's chain of jobs: the pair set, its trials side by side, the fit, the report, and the review."""

import logging

import numpy as np

from annotations.data.changes import start_again_if_withdrawn
from evaluation.held_out.reports import held_out_report
from projects.errors import Refusal
from projects.jobs import RunningJob, job_kind, periodic
from projects.models import Job
from rankmath.fitting.dataset import Dataset
from rankmath.fitting.kinds import AUTO
from rankmath.fitting.training import Trials, finish
from rankmath.fitting.trials import Trial, TrialResult, Validation, missing_trees, plan_trials, run_trial
from training.models import FinishedTrial, Run
from training.runs.auto_promotion import challenge_promoted_model, worse_than_current
from training.runs.options import RunOptions
from training.runs.pair_sets import build_pair_set, load_dataset
from training.runs.promotion import promote_if_first
from training.runs.publishing import clear_unpublished, prepare_model, publish_model
from training.runs.retraining import note_finished_run, start_due_runs
from training.runs.starting import close_run, run_of
from training.runs.storage import new_files
from training.runs.versions import promoted_model

# The shares of the progress bar at which the trials begin and end.
_TRIALS_FROM, _TRIALS_TO = 0.2, 0.7


@job_kind("pair_set", on_failure=close_run)
def make_pair_set(job: RunningJob) -> None:
    run = run_of(job.row)
    options = RunOptions(**run.options)
    with new_files(job.project) as store:
        with start_again_if_withdrawn(job.project):
            pair_set = build_pair_set(job, options, store)
        data = load_dataset(pair_set)
        if options.kind != AUTO and (obstacle := _missing_trees(data, options)):
            raise Refusal(obstacle)
        trial_count = len(_all_trials(data, options))
        with job.publishing():
            pair_set.save()
            Run.objects.filter(pk=run.pk).update(pair_set=pair_set)
            for position in range(trial_count):
                job.then("trial", {"position": position})


@job_kind("trial", on_failure=close_run)
def make_trial(job: RunningJob) -> None:
    run, position = run_of(job.row), job.params["position"]
    assert run.pair_set is not None
    options = RunOptions(**run.options)
    trials = _all_trials(load_dataset(run.pair_set), options)
    _check_plan(job, len(trials))
    (teacher, trial), finished = trials[position], run.trials.count()
    message = f"Cross-validating {trial.kind} (trial {position + 1} of {len(trials)})"

    def progress(share: float) -> None:
        job.progress(_TRIALS_FROM + (_TRIALS_TO - _TRIALS_FROM) * (finished + share) / len(trials), message)

    progress(0)
    result = run_trial(Validation(teacher, options), trial, options, progress)
    with job.publishing():
        FinishedTrial.objects.create(
            run=run,
            position=position,
            setting=result.setting,
            factor=result.factor,
            curve=result.curve,
            scores=result.scores.astype("<f4").tobytes(),
        )
        if job.is_last_of_its_kind():
            job.then("fit")


@job_kind("fit", lock="fit", on_failure=close_run)
def make_model(job: RunningJob) -> None:
    def progress(share: float) -> None:
        job.progress(_TRIALS_TO + 0.14 * share, "Fitting the model")

    progress(0)
    clear_unpublished(job)
    run = run_of(job.row)
    assert run.pair_set is not None
    options, data = RunOptions(**run.options), load_dataset(run.pair_set)
    _check_plan(job, len(_all_trials(data, options)))
    fit = finish(data, run.pair_set.feature_names, options, _finished_trials(run, data, options), progress)
    with new_files(job.project) as store:
        with start_again_if_withdrawn(job.project):
            version, rankings = prepare_model(job, run, fit, data, store)
        if obstacle := _missing_trees(data, options):
            version.details["warning"] = f"No trees were tried, and they often rank best. {obstacle}"
            logging.getLogger(__name__).warning(version.details["warning"])
        objection = "" if promoted_model(job.project) else worse_than_current(job, version)
        with job.publishing():
            publish_model(version, rankings)
            promote_if_first(version, objection)
            job.then("evaluate")


def _missing_trees(data: Dataset, options: RunOptions) -> str:
    return max((missing_trees(options, teacher) for teacher in data.teachers().values()), default="")


def _all_trials(data: Dataset, options: RunOptions) -> list[tuple[Dataset, Trial]]:
    return [
        (teacher, trial) for teacher in data.teachers().values() for trial in plan_trials(options, teacher)
    ]


def _check_plan(job: RunningJob, trial_count: int) -> None:
    """A trial is known by its position alone, which means another trial under another plan."""
    if job.row.chain().filter(kind="trial").count() != trial_count:
        raise Refusal("The server was updated while this run was under way. Train again.")


def _finished_trials(run: Run, data: Dataset, options: RunOptions) -> list[Trials]:
    rows = iter(run.trials.order_by("position"))

    def next_result(trial: Trial) -> TrialResult:
        row = next(rows)
        return TrialResult(trial, row.setting, row.factor, np.frombuffer(row.scores, "<f4"), row.curve)

    return [
        (Validation(teacher, options), [next_result(trial) for trial in plan_trials(options, teacher)])
        for teacher in data.teachers().values()
    ]


def _close_with_a_model(step: Job) -> None:
    """The model is made, so it is too late to cancel. Its report is computed when someone reads it."""
    close_run(step, done=step.status == Job.Status.CANCELLED)


@job_kind("evaluate", on_failure=_close_with_a_model)
def evaluate(job: RunningJob) -> None:
    job.progress(0.96, "Evaluating on held-out queries")
    version = run_of(job.row).model
    report = held_out_report(job.project, version.ranking)
    job.result = {"model": version.number, "ndcg": report["ndcg"], "queries": report["queries"]}
    with job.publishing():
        close_run(job.row, done=True)


@job_kind("review_model", lock="review", after=("evaluate",), in_commands=True, routine=True)
def review_model(job: RunningJob) -> None:
    note_finished_run(job.project)
    if job.project.auto_promote:
        with start_again_if_withdrawn(job.project):
            challenge_promoted_model(job)


periodic(seconds=5)(start_due_runs)
