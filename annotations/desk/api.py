from typing import Any

from django.utils import timezone
from drf_spectacular.utils import PolymorphicProxySerializer, extend_schema
from rest_framework import status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import ListSerializer

from annotations.data.feed_api import JudgmentFeed
from annotations.data.markup import markdown_html
from annotations.desk import serializers
from annotations.desk.answers import Submission
from annotations.desk.recent import recent_answers
from annotations.desk.recording import record
from annotations.desk.screens import read_screens
from annotations.models import Judgment
from annotations.queue.leasing import lease
from annotations.queue.named_pairs import named_pairs
from annotations.queue.progress import queue_progress
from annotations.queue.queueing import is_grading, queue_pairs
from projects.errors import Refusal
from projects.models import Role
from projects.web.api_views import ProjectView, validated

# Made once: a serializer copies all of its fields each time, and validating keeps no state in it.
_ASK = serializers.AskSerializer()
_SUBMISSION = serializers.SubmissionSerializer()
_SUBMISSIONS: Any = ListSerializer(
    child=serializers.SubmissionSerializer(), allow_empty=False, max_length=serializers.MOST_JUDGMENTS
)


class DeskView(ProjectView):
    def check_permissions(self, request: Request) -> None:
        """Tabs share one log-in, so an open desk says whose it is, and never works under another name."""
        super().check_permissions(request)
        if request.headers.get("X-Desk-User") not in (None, str(self.user.pk)):
            message = f"This browser is now signed in as {self.user.username}."
            raise Refusal(message, code="other_user", status=403)


class Assignments(DeskView):
    role = Role.ANNOTATOR

    @extend_schema(request=serializers.AskSerializer, responses=serializers.LeaseSerializer)
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Take pairs to judge, and renew your lease on those that you hold.

        Assignments that you hold unanswered come back first, unless you list them in `have`.
        """
        project, asked = self.project, _ASK.run_validation(request.data)
        leased = lease(project, self.user, asked["count"], asked.get("have", ()))
        instructions = None
        if asked.get("instructions_version") != project.instructions_version:
            instructions = {
                "version": project.instructions_version,
                "text": project.instructions,
                "html": markdown_html(project.instructions),
            }
        return Response(
            {
                "assignments": read_screens(project, leased.assignments, html=asked["html"]),
                "outlook": leased.outlook,
                "lapsed": leased.lapsed,
                "lease_seconds": project.lease_minutes * 60,
                "now": timezone.now(),
                "instructions": instructions,
            }
        )


class Judgments(DeskView, JudgmentFeed):
    role = Role.ENGINEER
    write_role = Role.ANNOTATOR

    @extend_schema(
        request=PolymorphicProxySerializer(
            "Submissions", [serializers.SubmissionSerializer, _SUBMISSIONS], None, many=False
        ),
        responses={200: serializers.ReceiptsSerializer, 201: serializers.ReceiptsSerializer},
    )
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Answer an assignment, or a list of them: all are stored, or none.

        To correct an answer, send another with a new key. The status is 200 if all had been stored before.
        """
        if isinstance(request.data, list):
            given = _SUBMISSIONS.run_validation(request.data)
        else:
            given = [_SUBMISSION.run_validation(request.data)]
        submissions = [Submission(**one) for one in given]
        stored = record(self.project, self.user, submissions)
        receipts = [
            {"assignment": submission.assignment, "key": submission.key, "duplicate": not answer}
            for submission, answer in zip(submissions, stored, strict=True)
        ]
        outdated = [answer.submission.assignment for answer in stored if answer and answer.outdated]
        code = status.HTTP_201_CREATED if any(stored) else status.HTTP_200_OK
        return Response({"judgments": receipts, "outdated": outdated}, code)


class OwnAnswers(DeskView):
    role = Role.ANNOTATOR

    @extend_schema(parameters=[serializers.HtmlOptionSerializer], responses=serializers.OwnAnswersSerializer)
    def get(self, request: Request, **kwargs: Any) -> Response:
        """Your last 20 answers, newest first, each with its assignment."""
        html = validated(serializers.HtmlOptionSerializer, request.query_params.dict())["html"]
        return Response({"results": recent_answers(self.project, self.user, html=html)})


class Pairs(ProjectView):
    role = Role.ENGINEER

    @extend_schema(request=serializers.PairsSerializer, responses={201: serializers.QueuedSerializer})
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Queue exact pairs, ahead of planned ones. Queueing a pair again does not double it."""
        asked = validated(serializers.PairsSerializer, request.data)
        pairs = named_pairs(self.project, asked["pairs"])
        if not is_grading(self.project) and any(right is None for _, _, right in pairs):
            raise Refusal("This project compares candidates, so each pair needs a `right`.", code="invalid")
        waiting = queue_pairs(self.project, pairs, Judgment.Reason.REQUESTED, overlap=asked.get("overlap"))
        return Response({"waiting": waiting}, status.HTTP_201_CREATED)


class QueueSummary(ProjectView):
    role = Role.ENGINEER

    @extend_schema(responses=serializers.QueueProgressSerializer)
    def get(self, request: Request, **kwargs: Any) -> Response:
        """What the queue holds. Planners add to it in batches, as annotators need more."""
        return Response(queue_progress(self.project))
