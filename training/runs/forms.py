from typing import Any

from django import forms

from training.runs.options import DEFAULT_OPTIONS, HELP, LABELS, WORDINGS


def _choice(name: str) -> forms.ChoiceField:
    return forms.ChoiceField(choices=list(WORDINGS[name].items()))


class RetrainForm(forms.Form):
    """Only gathers the options. `start_run` checks them."""

    kind = _choice("kind")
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

    def options(self) -> dict[str, Any]:
        return {name: value for name, value in self.cleaned_data.items() if value not in (None, "")}
