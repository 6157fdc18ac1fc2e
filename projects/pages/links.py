"""Where an invitation or a password link leads. Holding the link is the permission."""

from collections.abc import Callable
from functools import wraps

from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import UserCreationForm
from django.contrib.auth.models import User
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from projects.errors import Refusal
from projects.members import accept, has_use_for
from projects.models import Invitation
from projects.pages.forms import PASSWORD_RULES, NewPasswordForm, errors_shown_on, password_field, posted
from projects.passwords import find_password_link, reset_password

LinkView = Callable[[HttpRequest, str], HttpResponse]


class NewAccountForm(UserCreationForm):
    password1 = password_field("Password", "new-password", PASSWORD_RULES)
    password2 = password_field("The same again", "new-password")

    class Meta(UserCreationForm.Meta):
        help_texts = {"username": "Your team sees it beside your answers. No spaces."}


def link_page(view: LinkView) -> LinkView:
    @login_not_required
    @never_cache
    @wraps(view)
    def opened(request: HttpRequest, secret: str) -> HttpResponse:
        try:
            return view(request, secret)
        except Refusal as refusal:
            context = {"title": "This link no longer works", "message": str(refusal)}
            return render(request, "projects/error.html", context, status=refusal.status)

    return opened


@link_page
def invitation(request: HttpRequest, secret: str) -> HttpResponse:
    link = Invitation.find(secret)
    if request.user.is_authenticated:
        if request.method == "POST":
            accept(link, request.user)
            return redirect("project", link.project.slug)
        context = {"invitation": link, "of_use": has_use_for(link, request.user)}
        return render(request, "projects/invitation.html", context)

    form = NewAccountForm(posted(request))
    if form.is_valid():
        # Hashing the password is slow, so it comes before the transaction.
        user = form.save(commit=False)
        with errors_shown_on(form):
            with transaction.atomic():
                user.validate_unique()
                user.save()
                accept(link, user)
            _sign_in(request, user)
            return redirect("project", link.project.slug)
    return render(request, "projects/invitation.html", {"invitation": link, "form": form})


@link_page
def set_password(request: HttpRequest, secret: str) -> HttpResponse:
    link = find_password_link(secret)
    form = NewPasswordForm(posted(request))
    if form.is_valid():
        with errors_shown_on(form):
            reset_password(link, form.cleaned_data["new_password"])
            _sign_in(request, link.user)
            messages.success(request, "Your password is set.")
            return redirect("home")
    return render(request, "projects/set_password.html", {"form": form, "account": link.user})


def _sign_in(request: HttpRequest, user: User) -> None:
    login(request, user, "django.contrib.auth.backends.ModelBackend")
