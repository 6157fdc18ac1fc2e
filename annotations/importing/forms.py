"""The upload form, and the form that corrects what a preview understood."""

from typing import Any

from django import forms

from annotations.importing import summary
from annotations.models import Import
from formats import limits
from formats.mapping import FORMATS, KINDS, ROLES, Mapping

_AUTOMATIC = ("", "Automatic")
# A wider table's other columns are mapped through the command or the API.
MAPPED_COLUMNS = 200


class SplitForm(forms.Form):
    split = forms.ChoiceField(
        label="New queries go to",
        choices=[
            ("", "Training, with a share held out"),
            ("train", "Training"),
            ("test", "The held-out set"),
        ],
        required=False,
        help_text="A split column in a file comes first. A query keeps its split for good.",
    )


class MappingForm(SplitForm):
    format = forms.ChoiceField(choices=[_AUTOMATIC, *FORMATS.items()], required=False)
    kind = forms.ChoiceField(
        label="Kind of table", choices=[_AUTOMATIC, *((k, k.title()) for k in KINDS)], required=False
    )
    decimal = forms.ChoiceField(
        label="Decimal mark",
        choices=[_AUTOMATIC, ("point", "Point: 1.5"), ("comma", "Comma: 1,5")],
        required=False,
    )
    encoding = forms.CharField(required=False, max_length=40, help_text="Such as cp1251 or shift_jis.")
    annotator = forms.CharField(
        required=False, max_length=limits.NAME_CHARACTERS, help_text="For judgments that name nobody."
    )
    annotator_kind = forms.ChoiceField(
        label="Judgments are by",
        choices=[("", "People, unless a column says otherwise"), ("model", "A model")],
        required=False,
    )
    query_prefix = forms.CharField(
        required=False,
        max_length=limits.NAME_CHARACTERS,
        help_text="Keeps apart files that each number their queries from 1.",
    )
    same_queries = forms.BooleanField(
        label="A LETOR query number means the project's query of that number", required=False
    )

    def __init__(self, source: Import, data: Any = None) -> None:
        super().__init__(data, initial=source.mapping)
        self._mapped = {name: dict(source.mapping.get(name, {})) for name in ("columns", "values")}
        self._option_names = list(self.fields)
        self._controls: dict[str, tuple[str, str]] = {}
        self.tables = [self._table(table) for table in source.tables]

    def options(self) -> list[forms.BoundField]:
        return [self[name] for name in self._option_names]

    def _table(self, table: dict[str, Any]) -> dict[str, Any]:
        listed = [column for column in table["columns"] if not column["header"].startswith("features.")]
        columns = []
        for column in listed[:MAPPED_COLUMNS]:
            taken = "Automatic" if column["header"] in self._mapped["columns"] else summary.meaning(column)
            choices = [
                ("", taken.capitalize()),
                ("Or take it as", [(r, w.capitalize()) for r, w in ROLES.items()]),
            ]
            field = forms.ChoiceField(choices=choices, required=False)
            columns.append(
                {
                    **column,
                    "meaning": summary.meaning(column),
                    "control": self._control("columns", column["header"], field),
                }
            )
        values = []
        for value, taken in table["values"].items():
            attributes = {"placeholder": taken or "Not understood", "list": "meanings", "size": 14}
            text = forms.CharField(required=False, max_length=40, widget=forms.TextInput(attributes))
            values.append(
                {"value": value, "known": bool(taken), "control": self._control("values", value, text)}
            )
        return {
            **table,
            "heading": summary.heading(table),
            "columns": columns,
            "more_columns": len(table["columns"]) - len(columns),
            "more_features": sum(c["role"] == "feature" for c in table["columns"])
            - sum(c["role"] == "feature" for c in columns),
            "values": values,
            "needs_values": not all(value["known"] for value in values),
        }

    def _control(self, part: str, key: str, field: forms.Field) -> forms.BoundField:
        name = f"map-{len(self._controls)}"
        field.initial = self._mapped[part].get(key)
        field.widget.attrs["aria-label"] = f"Take {key} as"
        self.fields[name], self._controls[name] = field, (part, key)
        return self[name]

    def clean(self) -> dict[str, Any]:
        for name in self.changed_data:
            if name in self._controls and name in self.cleaned_data:
                part, key = self._controls[name]
                self._mapped[part][key] = self.cleaned_data[name]
        mapped: dict[str, Any] = {
            part: {k: v for k, v in pairs.items() if v} for part, pairs in self._mapped.items()
        }
        options = {name: self.cleaned_data[name] for name in self._option_names if name in self.cleaned_data}
        try:
            return {"mapping": Mapping(**options, **mapped)}
        except ValueError as error:
            raise forms.ValidationError(str(error)) from None
