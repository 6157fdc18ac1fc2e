from typing import Any

from django.contrib import messages
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render
from rest_framework.exceptions import ValidationError

from annotations.data.fields import change_fields
from annotations.data.fields_api import FieldSerializer
from annotations.data.shown_content import current_contents, show
from annotations.models import Candidate, Field, Query
from projects.access import MemberRequest, project_page
from projects.configuration import change_settings
from projects.models import Project, Role
from projects.web.errors import Refusal

# More imported features than this are listed apart, with a tick box each.
MOST_FEATURES_IN_TABLE = 30
_FIELD = FieldSerializer()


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
    packed = [field for field in everything if field.packed]
    features = [field for field in packed if not field.shown] if len(packed) > MOST_FEATURES_IN_TABLE else []
    in_grid = {field.pk for field in features}
    context = {
        "everything": everything,
        "table": [field for field in everything if field.pk not in in_grid],
        "features": features,
        "types": Field.Type.choices,
        "preview": _preview(project),
    }
    return render(request, "annotations/fields.html", context)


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
