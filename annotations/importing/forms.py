"""The upload form, and the form that corrects what a preview understood."""

import hashlib
from dataclasses import asdict
from typing import Any

from django import forms

from annotations.importing import summary
from annotations.models import Import
from formats import limits
from formats.mapping import FORMATS, LAST_HEADER_ROW, NO_HEADER, ROLES, WORDS, Mapping, merged

# A wider table's other columns are mapped through the command or the API.
MAPPED_COLUMNS = 200
# When one of these changes, so do the columns' names.
_LAYOUT = {"format", "encoding", "separator", "header_row", "unfold"}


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


def _words(label: str, option: str, default: str = "Automatic", **labels: str) -> forms.ChoiceField:
    choices = [(word, labels.get(word) or word.replace("-", " ").capitalize()) for word in WORDS[option][1]]
    return forms.ChoiceField(label=label, choices=[("", default), *choices], required=False)


def _text(label: str, help_text: str, length: int = limits.NAME_CHARACTERS) -> forms.CharField:
    return forms.CharField(label=label, help_text=help_text, max_length=length, required=False)


def _reading_options(table: dict[str, Any], said: Mapping) -> dict[str, forms.Field]:
    headers = [column["header"] for column in table["columns"][:MAPPED_COLUMNS]]
    options: dict[str, forms.Field] = {
        "separator": _words("Separator", "separator"),
        "header_row": forms.IntegerField(
            label="Row of the header",
            help_text="0 if there is none.",
            min_value=NO_HEADER,
            max_value=LAST_HEADER_ROW,
            required=False,
        ),
        "encoding": _text("Encoding", "Such as cp1251 or shift_jis.", 40),
        "format": _words("Format", "format", **FORMATS),
        "keep": forms.ChoiceField(
            label="Keep only rows whose column",
            choices=[
                ("", "Keep all rows"),
                *((name, name) for name in dict.fromkeys([*said.keep, *headers])),
            ],
            required=False,
        ),
        "keep_value": _text("Has the value", "Case and spacing do not matter.", limits.QUERY_CHARACTERS),
        "kind": _words("Kind of table", "kind"),
        "unfold": _text(
            "Lists to unfold", "Columns whose every item becomes a row. Part them by commas.", 1000
        ),
        "winner": _words("Winner of every pair", "winner", "As the rows say"),
        "decimal": _words("Decimal mark", "decimal", point="Point: 1.5", comma="Comma: 1,5"),
        "dates": _words("Dates", "dates"),
        "query": _text("Query", "For rows that name none.", limits.QUERY_CHARACTERS),
        "annotator": _text("Annotator", "For judgments that name nobody."),
        "annotator_kind": _words(
            "Judgments are by", "annotator_kind", "People, unless a column says otherwise"
        ),
        "query_prefix": _text("Query prefix", "Keeps apart files that each number their queries from 1."),
    }
    is_sheet = table.get("header_row") is not None or not table["format"]
    of_no_use = set() if is_sheet else {"separator", "header_row"}
    if table["format"] == "xlsx":
        of_no_use = {"separator", "encoding", "format"}
    column, value = next(iter(said.keep.items()), ("", ""))
    now = asdict(said) | {"keep": column, "keep_value": value, "unfold": ", ".join(said.unfold)}
    for name, field in options.items():
        field.initial = now[name]
    return {name: field for name, field in options.items() if name not in of_no_use}


def _name_for(*parts: Any) -> str:
    """The same on every visit, so that a page that is out of date cannot set something else."""
    return "map-" + hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


class MappingForm(SplitForm):
    """Each table has its own controls. What is said of its columns holds for every table with the same."""

    same_queries = forms.BooleanField(
        label="A LETOR query number means the project's query of that number", required=False
    )

    def __init__(self, source: Import, data: Any = None) -> None:
        super().__init__(data, initial=source.mapping, label_suffix="")
        self._source, self._mapping = source, Mapping(**source.mapping)
        self.remedies = {_name_for(remedy): remedy for remedy in source.summary.get("remedies", [])}
        # By control: its table, the option that it sets, and the header or value if the option has several.
        self._controls: dict[str, tuple[str, str, str | None]] = {}
        self.tables = [self._table(table) for table in source.tables]

    def options(self) -> list[forms.BoundField]:
        has_letor = any(table["format"] == "letor" for table in self.tables)
        return [self["split"], *([self["same_queries"]] if has_letor else [])]

    def _table(self, table: dict[str, Any]) -> dict[str, Any]:
        name, said = table["name"], self._mapping.of(table["name"])
        options = [
            self._control(field, name, option) for option, field in _reading_options(table, said).items()
        ]
        listed = [column for column in table["columns"] if not column["header"].startswith("features.")]
        columns = [self._column(name, column, said) for column in listed[:MAPPED_COLUMNS]]
        values = [self._value(name, value, taken, said) for value, taken in table["values"].items()]
        features = [
            sum(column["role"] == "feature" for column in some) for some in (table["columns"], columns)
        ]
        return {
            **table,
            "heading": summary.heading(table),
            "header_place": 1 if table.get("header_row") is None else table["header_row"],
            "columns": columns,
            "more_columns": len(table["columns"]) - len(columns),
            "more_features": features[0] - features[1],
            "values": values,
            "needs_values": not all(table["values"].values()),
            "options": options,
            "needs_options": not table["columns"],
        }

    def _column(self, table: str, column: dict[str, Any], said: Mapping) -> dict[str, Any]:
        header, meaning = column["header"], summary.meaning(column)
        roles = [(role, words.capitalize()) for role, words in ROLES.items()]
        field = forms.ChoiceField(
            choices=[
                ("", "Automatic" if header in said.columns else meaning.capitalize()),
                ("Or take it as", roles),
            ],
            initial=said.columns.get(header),
            required=False,
        )
        return {**column, "meaning": meaning, "control": self._control(field, table, "columns", header)}

    def _value(self, table: str, value: str, taken: str | None, said: Mapping) -> dict[str, Any]:
        widget = forms.TextInput({"placeholder": taken or "Not understood", "list": "meanings", "size": 14})
        field = forms.CharField(required=False, max_length=40, widget=widget, initial=said.values.get(value))
        return {"value": value, "control": self._control(field, table, "values", value)}

    def _control(
        self, field: forms.Field, table: str, option: str, key: str | None = None
    ) -> forms.BoundField:
        if key is not None:
            field.widget.attrs["aria-label"] = f"Take {key} as"
        name = _name_for(table, option, key)
        self.fields[name], self._controls[name] = field, (table, option, key)
        return self[name]

    def clean(self) -> dict[str, Any]:
        said = asdict(self._mapping) | {
            name: self.cleaned_data.get(name) for name in ("split", "same_queries")
        }
        changes = self._changes()
        if remedy := self.remedies.get(self.data.get("remedy", "")):
            ((table, part),) = (
                remedy["mapping"].get("files", {self.tables[0]["name"]: remedy["mapping"]}).items()
            )
            changes = merged(changes, dict.fromkeys(self._alike(table), part))
        for table in self.tables:
            if _LAYOUT & changes.get(table["name"], {}).keys():
                said = merged(said, {"files": {table["name"]: {}}})
                said["files"][table["name"]] |= {"columns": {}, "keep": {}}
        try:
            return {"mapping": Mapping(**merged(said, {"files": changes}))}
        except ValueError as error:
            raise forms.ValidationError(str(error)) from None

    def _changes(self) -> dict[str, Any]:
        """What the user changed, as the `files` of a mapping."""
        changes: dict[str, Any] = {}
        for name in self.changed_data:
            if name not in self._controls or name not in self.cleaned_data or name not in self.data:
                continue
            (table, option, key), value = self._controls[name], self.cleaned_data[name]
            if key is not None:
                changes = merged(changes, {each: {option: {key: value}} for each in self._alike(table)})
            elif option in ("keep", "keep_value"):
                changes = merged(changes, {each: {"keep": self._kept(table)} for each in self._alike(table)})
            elif option == "unfold":
                lists = [part.strip() for part in value.split(",") if part.strip()]
                changes = merged(changes, {table: {option: lists}})
            else:
                changes = merged(changes, {table: {option: value}})
        return changes

    def _kept(self, table: str) -> dict[str, str]:
        column, value = (
            self.cleaned_data.get(_name_for(table, option, None)) for option in ("keep", "keep_value")
        )
        if column and not value:
            raise forms.ValidationError(f"Say which value of “{column}” to keep.")
        return dict.fromkeys(self._mapping.of(table).keep, "") | ({column: value or ""} if column else {})

    def _alike(self, name: str) -> list[str]:
        """The tables that have this one's headers. Numbered columns say nothing of what they hold."""
        headers = {
            table["name"]: [column["header"] for column in table["columns"]]
            for table in self._source.tables
            if table["columns"] and table.get("header_row") != NO_HEADER
        }
        return [other for other in headers if headers[other] == headers.get(name)] or [name]
