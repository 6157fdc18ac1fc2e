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


def server_error(request: HttpRequest) -> HttpResponse:
    message = "The server could not finish this request. Its log says why."
    return _answer(request, 500, "server_error", "Something went wrong", message)
