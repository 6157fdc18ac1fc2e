"""A judge's run, as a job."""

from annotations.data.rankings import publish_ranking
from connectors.judges.asking import Asker
from connectors.judges.plans import Plan, make_plan
from connectors.judges.prompts import prompt_for
from connectors.judges.recording import write_ranking
from connectors.models import Judge, JudgeRun
from evaluation.agreement.audits import AUDIT
from projects.errors import Refusal
from projects.jobs import RunningJob, job_kind
from projects.models import Job, Project

TRIAL, RUN = "try_judge", "run_judge"
# Below this share of windows that the judge ordered, a ranking would be mostly someone else's.
LEAST_ORDERED = 0.9


def _note_failure(job: Job) -> None:
    unfinished = JudgeRun.objects.filter(job=job, status=JudgeRun.Status.RUNNING)
    unfinished.update(status=job.status, message=job.error)


# The lock leaves a worker's other slots to training, since a run may take hours.
@job_kind(RUN, lock="judge", on_failure=_note_failure)
@job_kind(TRIAL, on_failure=_note_failure)
def run_judge(job: RunningJob) -> None:
    run = JudgeRun.objects.select_related("judge__project", "judge__annotator").get(job=job.row)
    judge, options = run.judge, run.options
    prompt = prompt_for(judge.project, judge.task)
    plan = make_plan(judge, trial=run.trial, **{name: options[name] for name in ("count", "depth", "duel")})
    asker = Asker(job, run, prompt, plan.requests)
    items = plan.carry_out(asker.ask)
    if asker.gave_up or (asker.last_failure and not asker.replied):
        kept = " The replies so far are kept, and another run goes on from there." if asker.replied else ""
        raise Refusal(asker.last_failure + kept)

    sentences, ranking = _account(plan, asker), None
    if judge.task == Judge.Task.LISTS and not run.trial:
        if asker.at_limit or asker.understood < LEAST_ORDERED * plan.requests:
            sentences.append("Too few lists are ordered to make a ranking.")
        else:
            ranking = write_ranking(judge, items)
            sentences.append(f"Its ranking is “{judge.ranking_name}”.")
    is_audited = asker.understood and options["audit"] and not (run.trial or options["duel"])
    with job.publishing():
        if ranking:
            publish_ranking(ranking)
        if is_audited and judge.project.planner != Project.Planner.MANUAL:
            job.then(AUDIT, {"judge": judge.annotator_id, "sample": options["audit"]})
            sentences.append("A sample goes to annotators, who check it.")
        run.status = JudgeRun.Status.LIMIT if asker.at_limit else JudgeRun.Status.DONE
        run.message, run.digests, run.prompt_version = " ".join(sentences), asker.digests, prompt.version
        run.save()


def _account(plan: Plan, asker: Asker) -> list[str]:
    sentences = [f"{asker.replied:,} of {plan.requests:,} requests have a reply."]
    if unread := asker.replied - asker.understood:
        sentences.append(f"Of those, {unread:,} count as “can't judge”.")
    if asker.last_failure and asker.replied < plan.requests:
        sentences.append(f"The last failure: {asker.last_failure.rstrip('.')}.")
    if asker.replied < plan.requests:
        sentences.append("Another run sends only the rest.")
    return sentences
