"""Signing in, and one's own password and API tokens."""

from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.views import LoginView
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from projects.access import MemberRequest
from projects.errors import Refusal
from projects.models import ApiToken
from projects.pages.forms import NewPasswordForm, errors_shown_on, password_field
from projects.passwords import change_password
from projects.web.refused_forms import UNSENT


class SignInForm(AuthenticationForm):
    error_messages = {
        **AuthenticationForm.error_messages,
        "invalid_login": "That username and password don't match. Capital letters count in both.",
    }


class SignIn(LoginView):
    template_name = "projects/sign_in.html"
    authentication_form = SignInForm

    def form_valid(self, form: AuthenticationForm) -> HttpResponse:
        if UNSENT in self.request.GET:
            messages.error(self.request, "You had been signed out, so nothing was done. Try again now.")
        return super().form_valid(form)


class OwnPasswordForm(NewPasswordForm):
    current_password = password_field("Current password", "current-password")
    field_order = ["current_password"]


class TokenForm(forms.ModelForm):
    class Meta:
        model = ApiToken
        fields = ["name"]
        labels = {"name": "Name of a new token"}
        widgets = {"name": forms.TextInput({"placeholder": "What will use it", "autocomplete": "off"})}


@never_cache
def account(request: MemberRequest) -> HttpResponse:
    password_form = OwnPasswordForm(request.POST if "current_password" in request.POST else None)
    if password_form.is_valid():
        given = password_form.cleaned_data
        try:
            with errors_shown_on(password_form):
                change_password(request, request.user, given["current_password"], given["new_password"])
                update_session_auth_hash(request, request.user)
                messages.success(request, "Your password is changed, and your other browsers are signed out.")
                return redirect("account")
        except Refusal as throttled:
            password_form.add_error("current_password", str(throttled))

    context: dict[str, Any] = {"password_form": password_form}
    token_form = TokenForm(request.POST if "name" in request.POST else None)
    if token_form.is_valid():
        # Shown in this response, since a redirect would have to store the secret somewhere.
        context["new_token"], context["secret"] = ApiToken.issue(
            request.user, token_form.cleaned_data["name"]
        )
        token_form = TokenForm()
    context |= {"token_form": token_form, "tokens": request.user.api_tokens.order_by("-pk")}
    return render(request, "projects/account.html", context)


@require_POST
def revoke_token(request: MemberRequest, pk: int) -> HttpResponse:
    token = get_object_or_404(request.user.api_tokens, pk=pk)
    token.delete()
    messages.success(request, f"The token “{token.name}” is revoked.")
    return redirect("account")
