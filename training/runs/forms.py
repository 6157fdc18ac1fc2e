from typing import Any

from django import forms
from django.forms.boundfield import BoundWidget

from training.runs.options import DEFAULT_OPTIONS, HELP, LABELS, USUAL_KINDS, WORDINGS


def _choice(name: str) -> forms.ChoiceField:
    return forms.ChoiceField(choices=list(WORDINGS[name].items()))


class RetrainForm(forms.Form):
    """Only gathers the options. `start_run` checks them."""

    kind = forms.ChoiceField(choices=list(WORDINGS["kind"].items()), widget=forms.RadioSelect)
    for_export = forms.BooleanField()
    scaling = _choice("scaling")
    selection = _choice("selection")
    pairs_per_query = forms.IntegerField()
    weighting = _choice("weighting")
    include_equal = forms.BooleanField()
    margin = forms.FloatField()
    seed = forms.IntegerField()

    def __init__(self, data: Any = None) -> None:
        super().__init__(data, initial=vars(DEFAULT_OPTIONS))
        for name, field in self.fields.items():
            field.required, field.label, field.help_text = False, LABELS[name], HELP.get(name, "")

    def usual_kinds(self) -> list[BoundWidget]:
        return self["kind"].subwidgets[: len(USUAL_KINDS)]

    def other_kinds(self) -> list[BoundWidget]:
        return self["kind"].subwidgets[len(USUAL_KINDS) :]

    def is_unusual(self) -> bool:
        """Whether something that is folded away has been chosen, or is wrong."""
        changed = (
            field.field.has_changed(getattr(DEFAULT_OPTIONS, field.name), field.value())
            for field in self
            if field.name != "kind"
        )
        return (
            bool(self.errors)
            or (self["kind"].value() or DEFAULT_OPTIONS.kind) not in USUAL_KINDS
            or any(changed)
        )

    def options(self) -> dict[str, Any]:
        return {name: value for name, value in self.cleaned_data.items() if value not in (None, "")}
