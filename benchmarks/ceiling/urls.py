from typing import Any

from django.urls import path
from rest_framework.request import Request
from rest_framework.response import Response

from projects.db.prepared import run
from projects.models import Role
from projects.web.api_views import ProjectView
from rankproj import urls


class OneInsert(ProjectView):
    role = Role.ANNOTATOR

    def post(self, request: Request, **kwargs: Any) -> Response:
        run("INSERT INTO ceiling (choice) VALUES (%s)", request.data["choice"])
        return Response({}, status=201)


urlpatterns = [path("api/v1/projects/<slug:slug>/ceiling/", OneInsert.as_view()), *urls.urlpatterns]
