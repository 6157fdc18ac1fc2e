"""The page's forms and the endpoint by which an admin links a member to an imported annotator."""

from typing import Any

from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.identity import link, linkable_annotators, linkable_members, unlink
from annotations.models import Annotator
from annotations.review.api import StandingSerializer, StandingView
from projects.access import MemberRequest, project_page
from projects.errors import Refusal
from projects.models import Project, Role
from projects.web.api_views import validated


class LinkSerializer(serializers.Serializer):
    member = serializers.CharField(max_length=150, help_text="Their username.")


class LinkFormSerializer(LinkSerializer):
    imported = serializers.CharField(max_length=300)


class AnnotatorLink(StandingView):
    @extend_schema(request=LinkSerializer)
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Say that this imported annotator is a member. Gives the member's annotator, which replaces it."""
        imported = self.get_object()
        user = _member(self.project, validated(LinkSerializer, request.data)["member"])
        return Response(StandingSerializer(link(imported, user)).data)

    @extend_schema(responses={200: StandingSerializer})
    def delete(self, request: Request, **kwargs: Any) -> Response:
        """Part a member from the answers that came in files. Gives the annotator that now has those."""
        return Response(StandingSerializer(unlink(self.get_object())).data)


@project_page(Role.ADMIN)
@require_POST
def link_annotator(request: MemberRequest, project: Project) -> HttpResponse:
    form = LinkFormSerializer(data=request.POST)
    if not form.is_valid():
        raise Refusal("Choose an imported annotator and a member.")
    name, username = form.validated_data["imported"], form.validated_data["member"]
    # A second click finds its work done.
    if not project.annotators.filter(imported_name=name, user__username=username).exists():
        imported = linkable_annotators(project).filter(imported_name=name).first()
        if imported is None:
            raise Refusal(f"“{name}” is not an imported annotator, or is linked already.", status=409)
        link(imported, _member(project, username))
    messages.success(request, f"The answers that files give as {name} are now those of {username}.")
    return redirect("exclusions", project.slug)


@project_page(Role.ADMIN)
@require_POST
def unlink_annotator(request: MemberRequest, project: Project, pk: int) -> HttpResponse:
    member = get_object_or_404(Annotator.objects.visible(project), pk=pk)
    if member.imported_name:
        messages.success(request, f"The answers that came in files are now those of {unlink(member).name}.")
    return redirect("exclusions", project.slug)


def _member(project: Project, username: str) -> User:
    if user := linkable_members(project).filter(username=username).first():
        return user
    raise Refusal(f"“{username}” is not a member of this project.")
