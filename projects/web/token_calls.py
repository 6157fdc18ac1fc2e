"""A call with a token has no cookies, forms or messages, so it skips the middleware that is for those."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponseBase
from django.template.response import SimpleTemplateResponse
from django.urls import Resolver404, resolve

# The rest of the API takes passwords too, and needs the middleware that limits guesses.
PROJECT_API = "/api/v1/projects/"


class TokenCallMiddleware:
    """What it skips would take about a sixth of the time of a judgment."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        has_token = request.META.get("HTTP_AUTHORIZATION", "").startswith("Token ")
        if not (has_token and request.path_info.startswith(PROJECT_API)):
            return self.get_response(request)
        try:
            route = request.resolver_match = resolve(request.path_info)
        except Resolver404:
            return self.get_response(request)
        response: HttpResponseBase = route.func(request, *route.args, **route.kwargs)
        return response.render() if isinstance(response, SimpleTemplateResponse) else response
