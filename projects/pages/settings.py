import json
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.http import HttpResponse
from django.shortcuts import redirect, render

from projects.access import MemberRequest, project_page
from projects.configuration import SETTING_GROUPS, SETTINGS, change_settings, settings_of
from projects.edits import Outdated, expected_by_page
from projects.models import Project, Role
from projects.pages.forms import posted


class PercentField(forms.FloatField):
    """A share, typed as a percentage."""

    def prepare_value(self, value: Any) -> Any:
        return f"{value * 100:.12g}" if isinstance(value, float) else value

    def clean(self, value: Any) -> float:
        return round(super().clean(value) / 100, 14)


def _form_field(field: "models.Field[Any, Any]", **options: Any) -> forms.Field | None:
    if field.choices:
        return field.formfield(widget=forms.RadioSelect)
    limits = {type(check): getattr(check, "limit_value", 0) for check in field.validators}
    low, high = limits.get(MinValueValidator, 0), limits.get(MaxValueValidator, 0)
    if isinstance(field, models.FloatField):
        label = f"{str(field.verbose_name).capitalize()}, in percent"
        return PercentField(label=label, help_text=field.help_text, min_value=low * 100, max_value=high * 100)
    if isinstance(field, models.IntegerField):
        return field.formfield(min_value=low, max_value=high)
    return field.formfield(**options)


class SettingsForm(forms.ModelForm):
    class Meta:
        model = Project
        fields = SETTINGS
        formfield_callback = _form_field
        widgets = {
            "name": forms.TextInput({"dir": "auto"}),
            "instructions": forms.Textarea({"dir": "auto", "rows": 9}),
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._offer(
            "current_ranking", "The first that was imported", self.instance.ranking_names(), "withdrawn"
        )
        none = "None" if settings.EMBEDDING_MODELS else "None: the server's admin has allowed none yet"
        self._offer("embedding_model", none, settings.EMBEDDING_MODELS, "not allowed on this server")

    def _offer(self, setting: str, blank: str, names: list[str], gone: str) -> None:
        """The stored value stays on offer, so that other settings can be saved beside it."""
        choices, stored = {"": blank} | {name: name for name in names}, getattr(self.instance, setting)
        choices.setdefault(stored, f"{stored} ({gone})")
        help_text = self.fields[setting].help_text
        self.fields[setting] = forms.ChoiceField(
            choices=list(choices.items()), required=False, help_text=help_text
        )

    def groups(self) -> dict[str, list[forms.BoundField]]:
        return {title: [self[name] for name in names] for title, names in SETTING_GROUPS.items()}


@project_page(Role.ADMIN)
def project_settings(request: MemberRequest, project: Project) -> HttpResponse:
    # A copy, because a form writes even rejected input to its instance.
    form = SettingsForm(posted(request), instance=Project.objects.get(pk=project.pk))
    expected = settings_of(project) | expected_by_page(request)
    if form.is_valid():
        try:
            change_settings(project, form.cleaned_data, expected=expected, by=request.user)
        except Outdated as outdated:
            expected[outdated.name] = getattr(project, outdated.name)
            newer = form.fields[outdated.name].prepare_value(expected[outdated.name])
            form.add_error(
                outdated.name, f"Since you opened this page it became “{newer}”. Save again to replace that."
            )
        except ValidationError as error:
            form.add_error(None, error)
        else:
            messages.success(request, "The settings are saved.")
            return redirect("settings", project.slug)
    earlier = project.earlier_instructions.select_related("replaced_by")
    context = {"form": form, "expected": json.dumps(expected), "earlier": earlier}
    return render(request, "projects/settings.html", context)
