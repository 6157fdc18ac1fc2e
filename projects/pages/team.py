"""A project's members and invitations."""

from typing import Any

from django import forms
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from projects import members
from projects.access import MemberRequest, project_page
from projects.errors import Refusal
from projects.models import Invitation, Project, Role
from projects.pages.forms import posted
from projects.passwords import issue_password_link

MEMBERS_A_PAGE = 50


class InvitationForm(forms.ModelForm):
    days = forms.IntegerField(
        label="Days it lasts",
        min_value=1,
        max_value=members.MOST_INVITATION_DAYS,
        initial=members.INVITATION_DAYS,
    )

    class Meta:
        model = Invitation
        fields = ["note", "role"]


@never_cache
@project_page(Role.ADMIN)
def team(request: MemberRequest, project: Project) -> HttpResponse:
    form = InvitationForm(posted(request))
    if not form.is_valid():
        return _team_page(request, project, form=form)
    # Shown in this response, since a redirect would have to store the secret somewhere.
    link = members.invite(project, by=request.user, **form.cleaned_data)
    return _team_page(request, project, link=link, url=link.url(request))


@project_page(Role.ADMIN)
@require_POST
def withdraw_invitation(request: MemberRequest, project: Project, pk: int) -> HttpResponse:
    get_object_or_404(project.invitations, pk=pk).delete()
    messages.success(request, "The invitation is withdrawn.")
    return redirect("team", project.slug)


@never_cache
@project_page(Role.ADMIN)
def member(request: MemberRequest, project: Project, pk: int) -> HttpResponse:
    """Each button of a member's row: `role`, `remove` or `reset`."""
    user = get_object_or_404(members.members_of(project), pk=pk).user
    try:
        if "reset" in request.POST:
            link = issue_password_link(user, by=request.user)
            return _team_page(request, project, link=link, url=link.url(request))
        if "remove" in request.POST:
            members.remove_member(project, user)
            messages.success(request, f"{user.username} is no longer a member. Their judgments are kept.")
        elif (role := request.POST.get("role", "")) in Role.values:
            members.set_role(project, user, role)
            messages.success(request, f"{user.username} is now an {role}.")
    except (Refusal, PermissionDenied) as refusal:
        messages.error(request, str(refusal))
        return redirect("team", project.slug)
    # Whoever changed their own place may no longer see this page.
    return redirect("home") if user == request.user else redirect("team", project.slug)


def _team_page(request: MemberRequest, project: Project, **context: Any) -> HttpResponse:
    page = Paginator(members.members_of(project), MEMBERS_A_PAGE).get_page(request.GET.get("page"))
    standing = {"page": page, "invitations": members.open_invitations(project), "roles": Role.choices}
    return render(request, "projects/team.html", {"form": InvitationForm(), **standing, **context})
