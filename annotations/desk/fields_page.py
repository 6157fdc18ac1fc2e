from typing import Any

from django.contrib import messages
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render

from annotations.desk.fields import change_fields
from annotations.desk.fields_api import FieldSerializer
from annotations.desk.screens import shown_fields
from annotations.documents import current_documents
from annotations.markup import document_html
from annotations.models import Candidate, Field, Query
from projects.access import MemberRequest, project_page
from projects.configuration import change_settings
from projects.errors import Refusal
from projects.models import Project, Role


@project_page(Role.ADMIN)
def fields(request: MemberRequest, project: Project) -> HttpResponse:
    everything = list(Field.objects.visible(project))
    if request.method == "POST":
        # A field that an import has added since the form was drawn is left as it is.
        in_form = set(request.POST.get("listed", "").split())
        listed = [field for field in everything if str(field.pk) in in_form]
        change_fields(project, {field: _posted(request.POST, field) for field in listed})
        change_settings(project, {"highlight_terms": "highlight_terms" in request.POST}, by=request.user)
        messages.success(request, "The fields are saved.")
        return redirect("fields", project.slug)
    context = {
        "everything": everything,
        "document_fields": [field for field in everything if not field.packed],
        "features": [field for field in everything if field.packed],
        "types": Field.Type.choices,
        "preview": _preview(project),
    }
    return render(request, "annotations/fields.html", context)


def _posted(form: QueryDict, field: Field) -> dict[str, Any]:
    data: dict[str, Any] = {name: f"{name}-{field.pk}" in form for name in ("shown", "feature")}
    if field.packed:
        return data
    data |= {name: form.get(f"{name}-{field.pk}") for name in ("type", "position")}
    serializer = FieldSerializer(data=data)
    if not serializer.is_valid():
        raise Refusal(f"Give “{field.name}” one of the types, and a whole number for its order.")
    return serializer.validated_data


def _preview(project: Project) -> str:
    query = Query.objects.visible(project).order_by("query_id").first()
    candidates = Candidate.objects.published(project).filter(query=query).values_list("query", "doc_id")[:20]
    version = next(filter(None, current_documents(project, candidates if query else [])), None)
    return document_html(shown_fields(project), version.content) if version else ""
