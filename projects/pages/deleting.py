from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from projects.access import MemberRequest, project_page
from projects.deletion import delete_project
from projects.models import Project, Role
from projects.pages.forms import errors_shown_on, name_field, posted


class DeletionForm(forms.Form):
    confirm = name_field("Type its short name to confirm")


@project_page(Role.ADMIN)
def delete(request: MemberRequest, project: Project) -> HttpResponse:
    form = DeletionForm(posted(request))
    if form.is_valid():
        with errors_shown_on(form):
            delete_project(project, form.cleaned_data["confirm"])
            messages.success(
                request, "The project is deleted. What it held is being removed from the server."
            )
            return redirect("home")
    return render(request, "projects/delete.html", {"form": form})
