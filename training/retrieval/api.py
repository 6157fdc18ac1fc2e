from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import status
from rest_framework.request import Request
from rest_framework.response import Response

from projects.jobs.api import JobSerializer
from projects.models import Role
from projects.web.api_views import ProjectView, validated
from training.retrieval.starting import RetrievalChoices, start_retrieval


class Retrieve(ProjectView):
    role = Role.ENGINEER

    @extend_schema(request=RetrievalChoices, responses={202: JobSerializer})
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Find candidates for every query among the project's own documents, in the background.

        Poll `jobs/{id}/`. Once it is done, its `result` names the `import` that holds what was found.
        """
        job = start_retrieval(self.project, **validated(RetrievalChoices, request.data), user=self.user)
        return Response(JobSerializer(job).data, status.HTTP_202_ACCEPTED)
