"""A form that cannot be acted on leads back to its page with the reason, and `forms.js` restores the edits.

A view only raises `Refusal`. An expired sign-in, an old CSRF token and a thing that is gone end alike.
"""

from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from django.contrib import messages
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.middleware.csrf import REASON_NO_CSRF_COOKIE
from django.shortcuts import render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme

from projects.errors import Refusal
from projects.web import error_pages

# In the address of the sign-in page, where it has interrupted a form.
UNSENT = "unsent"


def page_of_form(request: HttpRequest) -> str | None:
    """The address of the page that sent this form, if it is one of this site's."""
    page = request.headers.get("Referer", "")
    is_ours = request.method == "POST" and url_has_allowed_host_and_scheme(page, request.get_host())
    return page if is_ours else None


def _back_to(page: str, request: HttpRequest, reason: str) -> HttpResponseRedirect:
    messages.error(request, reason)
    return HttpResponseRedirect(page)


def _sign_in_first(request: HttpRequest) -> HttpResponseRedirect:
    """Signing in leads to the form's page. Its own address may take nothing but the form."""
    page = page_of_form(request) or reverse("home")
    return HttpResponseRedirect(reverse("sign-in", query={"next": page, UNSENT: 1}))


class RefusedFormMiddleware(LoginRequiredMiddleware):
    """Requires a sign-in, as its base does, and shows what the views of pages refuse."""

    def handle_no_permission(
        self, request: HttpRequest, view_func: Callable[..., Any]
    ) -> HttpResponseRedirect:
        if request.method == "POST":
            return _sign_in_first(request)
        return super().handle_no_permission(request, view_func)

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        page = page_of_form(request)
        if isinstance(error, Refusal):
            if page:
                return _back_to(page, request, str(error))
            context = {"title": "That cannot be done", "message": str(error)}
            return render(request, "projects/error.html", context, status=error.status)
        if isinstance(error, Http404) and page and urlsplit(page).path != request.path:
            return _back_to(page, request, "That is no longer there, so nothing was done.")
        return None

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        if response.status_code == 405 and not response.content:
            response.content = error_pages.wrong_method(request).content
        return response


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    """Each sign-in makes the tokens of all open pages useless."""
    page = page_of_form(request)
    if not page or reason.startswith(("Origin", "Referer")):
        return error_pages.foreign_form(request, reason)
    is_public = not getattr(request.resolver_match and request.resolver_match.func, "login_required", True)
    if not (is_public or request.user.is_authenticated):
        return _sign_in_first(request)
    if reason == REASON_NO_CSRF_COOKIE:
        return _back_to(page, request, "Nothing was done, because a cookie was missing. Try again.")
    return _back_to(page, request, "That page was from an earlier sign-in, so nothing was done. Try again.")
