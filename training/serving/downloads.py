"""A model's downloads, for its page and the API."""

from typing import Any

from django.http import HttpResponse
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_safe

from projects.access import MemberRequest, project_page
from projects.models import Project, Role
from training.models import ModelVersion
from training.runs.versions import find_model
from training.serving.exports import FORMATS, export_model, formats_for, obstacle
from training.serving.served import load_model


def offers(version: ModelVersion) -> list[dict[str, Any]]:
    """Its formats, with the reason where this model cannot take it."""
    model = load_model(version)
    return [
        {"format": name, **FORMATS[name]._asdict(), "obstacle": obstacle(model, name)}
        for name in formats_for(model)
    ]


def download_response(project: Project, number: int, format: str) -> HttpResponse:
    download = export_model(find_model(project, number), format)
    disposition = content_disposition_header(True, download.filename) or ""
    return HttpResponse(download.content, download.content_type, headers={"Content-Disposition": disposition})


@project_page(Role.ENGINEER)
@require_safe
def download_page(request: MemberRequest, project: Project, number: int, format_name: str) -> HttpResponse:
    return download_response(project, number, format_name)
