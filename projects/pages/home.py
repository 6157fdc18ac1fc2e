"""Picking a project, or making one."""

from django import forms
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from projects.access import MemberRequest, project_page
from projects.creation import create_project, may_create_projects, require_right_to_create
from projects.members import projects_with_roles
from projects.models import Project, Role
from projects.pages.forms import errors_shown_on, posted


class ProjectForm(forms.Form):
    name = Project._meta.get_field("name").formfield(
        widget=forms.TextInput({"autofocus": True, "dir": "auto"})
    )
    slug = forms.CharField(
        label="Short name",
        required=False,
        help_text=f"{Project._meta.get_field('slug').help_text} Left empty, it is made from the name.",
    )
    asking = Project._meta.get_field("asking").formfield(
        widget=forms.RadioSelect, help_text="You can change this later."
    )


@require_safe
def home(request: MemberRequest) -> HttpResponse:
    context = {"projects": projects_with_roles(request.user), "may_create": may_create_projects(request.user)}
    return render(request, "projects/home.html", context)


def new_project(request: MemberRequest) -> HttpResponse:
    require_right_to_create(request.user)
    form = ProjectForm(posted(request))
    if form.is_valid():
        with errors_shown_on(form):
            return redirect("project", create_project(by=request.user, **form.cleaned_data).slug)
    return render(request, "projects/new_project.html", {"form": form})


@project_page(Role.ANNOTATOR)
def front_door(request: MemberRequest, project: Project) -> HttpResponse:
    return redirect("overview" if request.role.includes(Role.ENGINEER) else "desk", project.slug)
