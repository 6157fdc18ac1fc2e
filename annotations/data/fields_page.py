import json
from typing import Any

from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render
from rest_framework.exceptions import ValidationError

from annotations.data.fields import CHANGEABLE, NEVER_FEATURES, change_fields
from annotations.data.fields_api import FieldSerializer
from annotations.data.shown_content import current_contents, show
from annotations.models import Candidate, Field, Query
from projects.access import MemberRequest, project_page
from projects.configuration import change_settings
from projects.edits import expected_by_page, intended_changes
from projects.errors import Refusal
from projects.models import Project, Role

# More imported features than this are listed apart, with a tick box each.
MOST_FEATURES_IN_TABLE = 30
_FIELD = FieldSerializer()


@project_page(Role.ADMIN)
def fields(request: MemberRequest, project: Project) -> HttpResponse:
    everything = list(Field.objects.visible(project))
    if request.method == "POST":
        were_features = [field for field in everything if field.feature]
        _save(request, everything)
        messages.success(request, "The fields are saved.")
        for field in were_features:
            if field.type in NEVER_FEATURES:
                messages.info(
                    request, f"“{field.name}” is no longer a feature: only text and numbers can be."
                )
        return redirect("fields", project.slug)
    packed = [field for field in everything if field.packed]
    features = [field for field in packed if not field.shown] if len(packed) > MOST_FEATURES_IN_TABLE else []
    in_grid = {field.pk for field in features}
    context = {
        "everything": everything,
        "expected": json.dumps(_values(project, everything)),
        "table": [field for field in everything if field.pk not in in_grid],
        "features": features,
        "types": Field.Type.choices,
        "preview": _preview(project),
    }
    return render(request, "annotations/fields.html", context)


@transaction.atomic
def _save(request: MemberRequest, everything: list[Field]) -> None:
    project, form, expected = request.project, request.POST, expected_by_page(request)
    # A field that an import has added since the form was drawn is left as it is.
    listed = {_label(field): field for field in everything if _label(field) in expected}
    wanted = {label: _posted(form, field) for label, field in listed.items()}
    current = _values(project, everything)
    changes = {
        listed[label]: {name: value for name, value in values.items() if value != current[label][name]}
        for label, values in intended_changes(wanted, expected, current).items()
    }
    change_fields(project, changes)
    highlighting = {"highlight_terms": "highlight_terms" in form}
    change_settings(project, highlighting, expected=expected, by=request.user)


def _label(field: Field) -> str:
    return f"Field {field.name}"


def _values(project: Project, fields: list[Field]) -> dict[str, Any]:
    values = {_label(field): {name: getattr(field, name) for name in CHANGEABLE} for field in fields}
    return {**values, "highlight_terms": project.highlight_terms}


def _posted(form: QueryDict, field: Field) -> dict[str, Any]:
    data: dict[str, Any] = {name: f"{name}-{field.pk}" in form for name in ("shown", "feature")}
    data |= {name: form.get(f"{name}-{field.pk}", getattr(field, name)) for name in ("type", "position")}
    try:
        return _FIELD.run_validation(data)
    except ValidationError:
        raise Refusal(f"Give “{field.name}” one of the types, and a whole number for its order.") from None


def _preview(project: Project) -> str:
    query = Query.objects.visible(project).order_by("query_id").first()
    candidates = list(Candidate.objects.published(project).filter(query=query)[:20]) if query else []
    shown = show(project, current_contents(project, candidates), html=True)
    return max((one["html"] for one in shown), key=len, default="")
