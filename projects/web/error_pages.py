"""Errors that no view handled: a page for people, the usual error shape for API clients."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

from projects.web.api_errors import error_body


def _answer(request: HttpRequest, status: int, code: str, title: str, message: str) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse(error_body(code, message), status=status)
    # Rendered without the request: the database may be what failed.
    page = render_to_string("projects/error.html", {"title": title, "message": message})
    return HttpResponse(page, status=status)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    message = "The request is too large, malformed, or for a host name that this server does not answer to."
    return _answer(request, 400, "bad_request", "Bad request", message)


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _answer(request, 403, "permission_denied", "Not allowed", str(exception) or "You may not do this.")


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    message = "There is nothing at this address, or it belongs to a project that you are not in."
    return _answer(request, 404, "not_found", "Not found", message)


def wrong_method(request: HttpRequest) -> HttpResponse:
    message = (
        "This address is not meant to be used that way. Go to the page that you came from, and try there."
    )
    return _answer(request, 405, "method_not_allowed", "Nothing was done", message)


def foreign_form(request: HttpRequest, reason: str) -> HttpResponse:
    message = (
        "This form does not seem to come from this site. If the site is behind a proxy, its admin must set "
        f"TIEBREAK_PUBLIC_URL. {reason}"
    )
    return _answer(request, 403, "permission_denied", "Nothing was done", message)


def still_working(request: HttpRequest) -> HttpResponse:
    message = (
        "You have sent this form already, and the server has not finished with it. Reload in a moment, "
        "or look whether it took effect before you fill it in again."
    )
    return _answer(request, 409, "still_working", "Already sent", message)


def server_error(request: HttpRequest) -> HttpResponse:
    message = "The server could not finish this request. Its log says why."
    return _answer(request, 500, "server_error", "Something went wrong", message)
