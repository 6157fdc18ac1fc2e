"""Getting a run's replies: from the store if they were paid for before, else from the server."""

import threading
from collections import deque
from collections.abc import Iterator, Sequence

from django.db.models import Sum

from annotations.models import Judgment
from connectors.client import Client, ServerFailure
from connectors.judges.chat import Chat, Completion
from connectors.judges.prompts import Answer, Prompt
from connectors.judges.questions import Item, Question, questions_about
from connectors.judges.recording import judgments_of
from connectors.models import Judge, JudgeReply, JudgeRun
from connectors.servers import MODEL_KIND, allowed_server
from projects.db.bulk import chunks
from projects.jobs import RunningJob

ATTEMPTS, TRIAL_ATTEMPTS = 6, 3
FAILURES_IN_A_ROW = 5
QUESTIONS_A_READ = 100
# The server turned down this one request, as too long perhaps, and may well take the next.
_ABOUT_THE_REQUEST = (400, 413, 422)


def with_stored_replies(
    judge: Judge, prompt: Prompt, items: Sequence[Item]
) -> Iterator[list[tuple[Question, JudgeReply | None]]]:
    for some in chunks(items, QUESTIONS_A_READ):
        questions = questions_about(judge, prompt, some)
        stored = judge.replies.filter(digest__in=[question.digest for question in questions])
        by_digest = {reply.digest: reply for reply in stored}
        yield [(question, by_digest.get(question.digest)) for question in questions]


class Asker:
    """Each reply is stored as it arrives, so a kill loses only the requests that were under way."""

    def __init__(self, job: RunningJob, run: JudgeRun, prompt: Prompt, planned: int) -> None:
        self._job, self._run, self._judge, self._prompt, self._planned = job, run, run.judge, prompt, planned
        server = allowed_server(job.project, run.judge.server, [MODEL_KIND])
        self._client = Client(server, attempts=TRIAL_ATTEMPTS if run.trial else ATTEMPTS)
        self._chat = Chat(self._client, run.judge.model, prompt)
        self._answers: dict[Item, Answer] = {}
        self._has_ever_replied = run.judge.replies.exists()
        self.digests: list[str] = []
        self.replied = self.understood = 0

        # What follows is shared with the threads that send.
        self._lock = threading.Lock()
        self._arrived: deque[tuple[Question, Completion]] = deque()
        self._tokens = run.replies.aggregate(spent=Sum("tokens", default=0))["spent"]
        self._failures_in_a_row = 0
        self.last_failure = ""
        self.at_limit = self.gave_up = False

    def ask(self, items: Sequence[Item]) -> dict[Item, Answer]:
        self._answers = {}
        try:
            for _ in self._client.each(self._send, self._unanswered(items), self._keep_up):
                self._keep_up()
        finally:
            self._store_arrivals()
        return self._answers

    def _unanswered(self, items: Sequence[Item]) -> Iterator[Question]:
        for batch in with_stored_replies(self._judge, self._prompt, items):
            if self.at_limit or self.gave_up:
                return
            if self._run.trial:
                self.digests += [question.digest for question, _ in batch]
            self._take([(question, reply) for question, reply in batch if reply])
            self._keep_up()
            yield from (question for question, reply in batch if reply is None)

    def _send(self, question: Question) -> None:
        """Runs in a thread. A request's estimate counts against the limit until its true cost is known."""
        with self._lock:
            self.at_limit |= self._tokens + question.tokens > self._run.options["max_tokens"]
            if self.at_limit or self.gave_up:
                return
            self._tokens += question.tokens
        try:
            completion = self._chat.ask(question)
        except ServerFailure as failure:
            with self._lock:
                self._tokens -= question.tokens
                self._note(failure)
            return
        with self._lock:
            self._tokens += completion.tokens - question.tokens
            self._failures_in_a_row, self._has_ever_replied = 0, True
        self._arrived.append((question, completion))

    def _note(self, failure: ServerFailure) -> None:
        self.last_failure = str(failure)
        if failure.reply_status not in _ABOUT_THE_REQUEST or not self._has_ever_replied:
            self._failures_in_a_row += 1
        self.gave_up |= self._failures_in_a_row >= FAILURES_IN_A_ROW

    def _keep_up(self) -> None:
        self._store_arrivals()
        done = f"{self.replied:,} of {self._planned:,} replies, about {self._tokens:,} tokens"
        self._job.progress(0.95 * self.replied / self._planned, done)

    def _store_arrivals(self) -> None:
        arrivals = []
        by = {"judge": self._judge, "run": self._run, "prompt_version": self._prompt.version}
        while self._arrived:
            question, completion = self._arrived.popleft()
            about = {"query_id": question.item.query, "doc_ids": question.doc_ids, "digest": question.digest}
            arrivals.append((question, JudgeReply(**about, **by, **completion._asdict())))
        self._take(arrivals)

    def _take(self, replies: list[tuple[Question, JudgeReply]]) -> None:
        """Stores those that are new and, unless this is a trial, their judgments in the same step."""
        new = [reply for _, reply in replies if reply.pk is None]
        unrecorded = [] if self._run.trial else [both for both in replies if not both[1].recorded]
        why = Judgment.Reason.DUEL if self._run.options.get("duel") else Judgment.Reason.PLANNED
        if new or unrecorded:
            with self._job.writing():
                JudgeReply.objects.bulk_create(new)
                JudgeReply.objects.filter(pk__in=[reply.pk for _, reply in unrecorded]).update(recorded=True)
                Judgment.objects.bulk_create(
                    judgment
                    for question, reply in unrecorded
                    for judgment in judgments_of(self._judge, self._prompt, question, reply.answer, why)
                )
        self._answers |= {question.item: reply.answer for question, reply in replies}
        self.replied += len(replies)
        self.understood += sum(reply.answer is not None for _, reply in replies)
