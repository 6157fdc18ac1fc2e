"""The one error shape: {"error": {"code", "message", "fields"}}."""

import logging
from collections.abc import Iterator
from typing import Any

from django.core import exceptions as django_exceptions
from django.db import InterfaceError, OperationalError
from django.http import Http404
from rest_framework import exceptions, serializers
from rest_framework.response import Response

from projects.errors import DISK_FULL, Refusal, is_disk_full
from projects.models import Project


def error_body(code: str, message: str, fields: dict[str, list[str]] | None = None) -> dict[str, Any]:
    return {"error": {"code": code, "message": message, "fields": fields or {}}}


def _problems(detail: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[str, str]]:
    if isinstance(detail, dict):
        for name, inner in detail.items():
            yield from _problems(
                inner, path if name in ("non_field_errors", "__all__") else (*path, str(name))
            )
    elif isinstance(detail, list):
        for position, inner in enumerate(detail):
            yield from _problems(inner, path if isinstance(inner, str) else (*path, str(position)))
    else:
        yield ".".join(path), str(detail)


def _invalid(detail: Any) -> Response:
    problems = list(_problems(detail))
    fields: dict[str, list[str]] = {}
    for name, problem in problems:
        if name:
            fields.setdefault(name, []).append(problem)
    message = " ".join(f"{name}: {problem}" if name else problem for name, problem in problems[:3])
    return Response(error_body("invalid", message, fields), status=400)


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, Refusal):
        body = error_body(error.code, str(error))
        if error.remedies:
            body["error"]["remedies"] = error.remedies
        return Response(body, status=error.status)
    if isinstance(error, exceptions.ValidationError | django_exceptions.ValidationError):
        return _invalid(serializers.as_serializer_error(error))
    if is_disk_full(error):
        return Response(error_body("disk_full", DISK_FULL), status=507)
    if isinstance(error, OperationalError | InterfaceError):
        logging.getLogger(__name__).warning("The database failed: %s", error)
        return Response(error_body("unavailable", "The database does not answer. Try again."), status=503)
    if isinstance(error, Project.DoesNotExist):
        error = Http404("The project was deleted.")
    if isinstance(error, Http404):
        error = exceptions.NotFound(*error.args)
    if isinstance(error, django_exceptions.PermissionDenied):
        error = exceptions.PermissionDenied(*error.args)
    if not isinstance(error, exceptions.APIException):
        return None
    challenge = getattr(error, "auth_header", None)
    return Response(
        error_body(error.default_code, str(error.detail)),
        status=error.status_code,
        headers={"WWW-Authenticate": challenge} if challenge else None,
    )
