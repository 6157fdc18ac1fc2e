"""Erasing a person, by page and by API."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from projects.access import MemberRequest, project_page
from projects.jobs.api import JobSerializer
from projects.models import Project, Role
from projects.pages.forms import name_field, posted
from projects.web.api_views import ProjectView, validated
from rankproj.deleting.people import ANSWERS, Person, erase, find_person


class ErasureSerializer(serializers.Serializer):
    annotator = serializers.CharField(
        required=False, max_length=300, help_text="Their name in `annotators/`."
    )
    member = serializers.CharField(required=False, max_length=150, help_text="Or else their username.")
    answers = serializers.ChoiceField(list(ANSWERS), help_text="Kept answers stay under a number.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if ("annotator" in attrs) == ("member" in attrs):
            raise serializers.ValidationError("Name either an `annotator` or a `member`.")
        return attrs


class Erasures(ProjectView):
    @extend_schema(request=ErasureSerializer, responses={202: JobSerializer})
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Erase a person for good. Their name, comments and account link go now; the job removes the rest."""
        asked = validated(ErasureSerializer, request.data)
        answers = asked.pop("answers")
        job = erase(find_person(self.project, **asked), answers, by=self.user)
        return Response(JobSerializer(job).data, status.HTTP_202_ACCEPTED)


class ErasureForm(forms.Form):
    answers = forms.ChoiceField(
        label="Their answers", choices=list(ANSWERS.items()), initial="keep", widget=forms.RadioSelect
    )
    confirm = name_field("Type their name to confirm")


@project_page(Role.ADMIN)
def erase_annotator(request: MemberRequest, project: Project, pk: int) -> HttpResponse:
    return _page(request, Person.of_annotator(get_object_or_404(project.annotators, pk=pk)), "exclusions")


@project_page(Role.ADMIN)
def erase_member(request: MemberRequest, project: Project, pk: int) -> HttpResponse:
    return _page(
        request, Person.of_member(project, get_object_or_404(project.memberships, pk=pk).user), "team"
    )


def _page(request: MemberRequest, person: Person, came_from: str) -> HttpResponse:
    form, back = ErasureForm(posted(request)), reverse(came_from, args=[person.project.slug])
    if form.is_valid():
        if form.cleaned_data["confirm"] == person.name.strip():
            erase(person, form.cleaned_data["answers"], by=request.user)
            messages.success(request, "They are erased. The copies on this server are being removed.")
            return redirect(back)
        form.add_error("confirm", f"To erase them, give their name: {person.name}")
    return render(request, "rankproj/erase.html", {"form": form, "person": person, "back": back})
