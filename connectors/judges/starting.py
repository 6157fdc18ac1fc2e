"""Adding a judge, saying what a run would send, and starting one."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypedDict

from django.contrib.auth.models import User
from django.db import transaction

from annotations.data.rankings import visible_rankings
from annotations.models import Ranking
from connectors.judges.asking import with_stored_replies
from connectors.judges.jobs import RUN, TRIAL
from connectors.judges.plans import make_plan
from connectors.judges.prompts import Answer, prompt_for
from connectors.judges.questions import Item, Question, sent_fields
from connectors.models import Judge, JudgeRun
from connectors.servers import MODEL_KIND, allowed_server
from projects.errors import Refusal
from projects.jobs import enqueue
from projects.models import Project

# An estimate reads about this many of a plan's requests, evenly spread.
_REQUESTS_READ = 1000


class Message(TypedDict):
    role: str
    content: str


class Estimate(TypedDict):
    """What a run would send: `requests` of the `planned` ones, since the rest have a reply already."""

    server: str
    model: str
    prompt_version: str
    fields: list[str]
    planned: int
    requests: int
    tokens: int
    max_tokens: int
    example: list[Message]
    summary: str


@transaction.atomic
def add_judge(project: Project, *, name: str, server: str, model: str, task: str) -> tuple[Judge, bool]:
    """The judge, and whether it is new. Another model needs another name, so that answers are not mixed."""
    wanted = {"server": allowed_server(project, server, [MODEL_KIND]).name, "model": model, "task": task}
    project.locked()
    if same := project.judges.filter(annotator__name=name, **wanted).first():
        return same, False
    if project.annotators.filter(name=name).exists():
        raise Refusal(f"Another judge or annotator is called “{name}”. Choose another name.", status=409)
    annotator = project.annotators.create(name=name, is_model=True)
    return project.judges.create(annotator=annotator, **wanted), True


def estimate(
    judge: Judge, *, max_tokens: int, count: int, depth: int, duel: int | None, **_: Any
) -> Estimate:
    fields, prompt = sent_fields(judge.project), prompt_for(judge.project, judge.task)
    plan = make_plan(judge, count=count, depth=depth, duel=duel)
    items = [item for item in plan.items if replace(plan, items=[item]).requests]
    sample = replace(plan, items=items[:: math.ceil(plan.requests / _REQUESTS_READ)])
    questions: list[Question] = []
    unanswered: list[Question] = []

    def look_up(asked: Sequence[Item]) -> dict[Item, Answer]:
        found = [both for batch in with_stored_replies(judge, prompt, asked) for both in batch]
        questions.extend(question for question, _ in found)
        unanswered.extend(question for question, reply in found if reply is None)
        return {question.item: reply.answer for question, reply in found if reply}

    sample.carry_out(look_up)
    scale = plan.requests / sample.requests
    requests, tokens = round(scale * len(unanswered)), round(scale * sum(one.tokens for one in unanswered))
    summary = f"All {plan.requests:,} requests have a reply already, so a run costs nothing."
    if requests:
        named = ", ".join(fields)
        summary = (
            f"A run sends {requests:,} requests, about {tokens:,} tokens, to {judge.model} "
            f"at “{judge.server}”. They hold the instructions, the queries and these fields: {named}. "
            f"It stops at {max_tokens:,} tokens{', before it is through' if tokens > max_tokens else ''}."
        )
    return Estimate(
        server=judge.server,
        model=judge.model,
        prompt_version=prompt.version,
        fields=fields,
        planned=plan.requests,
        requests=requests,
        tokens=tokens,
        max_tokens=max_tokens,
        example=[Message(role=one["role"], content=one["content"]) for one in questions[0].messages],
        summary=summary,
    )


@transaction.atomic
def start_run(judge: Judge, *, trial: bool = False, user: User | None = None, **options: Any) -> JudgeRun:
    """A judge has one run at a time, since two would pay for the same questions."""
    project = judge.project.locked()
    allowed_server(project, judge.server, [MODEL_KIND]).credentials()
    sent_fields(project)
    if not judge.annotator.is_model:
        raise Refusal(f"{judge.name} has been marked as a person. Mark it as a model again.", status=409)
    if visible_rankings(project).filter(name=judge.ranking_name).exclude(kind=Ranking.Kind.JUDGE).exists():
        raise Refusal(f"Another ranking is called “{judge.ranking_name}”.", status=409)
    if running := judge.runs.filter(status=JudgeRun.Status.RUNNING).first():
        if (running.trial, running.options) == (trial, options):
            return running
        raise Refusal(f"{judge.name} is at work. Wait for that run, or cancel it.", status=409)
    job = enqueue(project, TRIAL if trial else RUN, user=user)
    version = prompt_for(project, judge.task).version
    return judge.runs.create(job=job, trial=trial, options=options, prompt_version=version, created_by=user)
