from typing import cast

from django import forms
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from projects.access import MemberRequest, project_page
from projects.errors import Refusal
from projects.models import Project, Role
from rankproj.archives.api import archive_response
from rankproj.archives.starting import require_right_to_unarchive, start_unarchiving, unarchive_jobs
from rankproj.archives.storing import start_archive


@project_page(Role.ADMIN)
def archive(request: MemberRequest, project: Project) -> HttpResponseBase:
    if request.method != "POST":
        return archive_response(project)
    start_archive(project, request.user)
    return redirect(reverse("exports", args=[project.slug], fragment="archive"))


class ArchiveForm(forms.Form):
    file = forms.FileField(label="Archive", widget=forms.FileInput({"accept": ".zip"}))
    slug = forms.SlugField(
        label="Short name",
        max_length=64,
        required=False,
        help_text="Leave it empty to keep the one that it had.",
    )


def unarchive(request: HttpRequest) -> HttpResponse:
    require_right_to_unarchive(user := cast(User, request.user))
    form = ArchiveForm(request.POST, request.FILES) if request.method == "POST" else ArchiveForm()
    if form.is_valid():
        try:
            return redirect("unarchiving", start_unarchiving(**form.cleaned_data, user=user).pk)
        except (Refusal, ValidationError) as error:
            form.add_error(None, error if isinstance(error, ValidationError) else str(error))
    return render(request, "rankproj/unarchive.html", {"form": form})


def unarchiving(request: HttpRequest, pk: int) -> HttpResponse:
    require_right_to_unarchive(cast(User, request.user))
    return render(request, "rankproj/unarchiving.html", {"job": get_object_or_404(unarchive_jobs(), pk=pk)})
