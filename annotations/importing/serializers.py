"""An import as the API takes and gives it."""

from typing import Any

import orjson
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.utils import html

from annotations.importing.summary import CHANGES
from annotations.models import Import
from formats import limits
from formats.mapping import LAST_HEADER_ROW, NO_HEADER, ROLES, WORDS, Mapping


def _one_of(choices: Any, help_text: str) -> serializers.RegexField:
    message = f"Use one of: {', '.join(choices)}."
    pattern = f"^({'|'.join(choices)})$"
    return serializers.RegexField(
        pattern, required=False, help_text=help_text, error_messages={"invalid": message}
    )


def _word(option: str, help_text: str) -> serializers.RegexField:
    return _one_of(WORDS[option][1], help_text)


class FileMappingSerializer(serializers.Serializer):
    columns = serializers.DictField(
        child=_one_of(ROLES, "A role."), required=False, help_text="Roles by header."
    )
    values = serializers.DictField(
        child=serializers.CharField(), required=False, help_text='Such as {"a": "left"}.'
    )
    format = _word("format", "Where the content does not tell it.")
    kind = _word("kind", "Where the columns do not tell it.")
    encoding = serializers.CharField(required=False, max_length=40)
    separator = _word("separator", "What parts the cells.")
    header_row = serializers.IntegerField(
        required=False, min_value=NO_HEADER, max_value=LAST_HEADER_ROW, help_text="From 1, or 0 for none."
    )
    decimal = _word("decimal", "The decimal mark.")
    dates = _word("dates", "For dates such as 01/02/2024.")
    keep = serializers.DictField(
        child=serializers.CharField(), required=False, help_text="Only rows with these values, by header."
    )
    unfold = serializers.ListField(
        child=serializers.CharField(),
        required=False,
        max_length=limits.NESTING,
        help_text="Columns of lists, whose every item becomes a row.",
    )
    winner = _word("winner", "The side that wins in every row.")
    query = serializers.CharField(required=False, help_text="For rows that name no query.")
    annotator = serializers.CharField(required=False, max_length=limits.NAME_CHARACTERS)
    annotator_kind = _word("annotator_kind", "For judgments that do not say.")
    query_prefix = serializers.CharField(required=False, max_length=limits.NAME_CHARACTERS)

    def get_value(self, dictionary: Any) -> Any:
        """In a form, the mapping is one field of JSON."""
        if html.is_html_input(dictionary):
            return dictionary.get(self.field_name, serializers.empty)
        return super().get_value(dictionary)

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, str):
            try:
                data = orjson.loads(data)
            except orjson.JSONDecodeError:
                raise serializers.ValidationError(
                    {"non_field_errors": ["This must be a JSON object."]}
                ) from None
        if isinstance(data, dict) and (unknown := sorted(data.keys() - self.fields.keys())):
            problem = f"“{unknown[0]}” is not part of a mapping. Use {', '.join(self.fields)}."
            raise serializers.ValidationError({"non_field_errors": [problem]})
        return super().to_internal_value(data)


class MappingSerializer(FileMappingSerializer):
    same_queries = serializers.BooleanField(required=False)
    files = serializers.DictField(
        child=FileMappingSerializer(), required=False, help_text="What holds for one file alone, by its name."
    )


class ImportOptionsSerializer(serializers.Serializer):
    split = _word("split", "For new queries whose rows do not say.")
    mapping = MappingSerializer(required=False)
    dry_run = serializers.BooleanField(
        default=False, help_text="Say what would be imported, and import nothing."
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        try:
            return {**attrs, "mapping": Mapping(**attrs.get("mapping", {}), split=attrs.get("split", ""))}
        except ValueError as error:
            raise serializers.ValidationError({"mapping": str(error)}) from None


class ImportRowsSerializer(ImportOptionsSerializer):
    rows = serializers.ListField(
        child=serializers.DictField(), allow_empty=False, help_text="The rows of one table."
    )
    key = serializers.UUIDField(
        required=False,
        help_text="Sent again, it gives the same import. Each vote that comes under a new key counts.",
    )


class ImportFilesSerializer(ImportOptionsSerializer):
    file = serializers.ListField(child=serializers.FileField(), allow_empty=False, max_length=limits.FILES)


ImportCountsSerializer: Any = type(
    "ImportCountsSerializer",
    (serializers.Serializer,),
    {name: serializers.IntegerField() for name in CHANGES},
)


class ImportColumnSerializer(serializers.Serializer):
    header = serializers.CharField()
    role = serializers.CharField()
    name = serializers.CharField(allow_blank=True, help_text="Of the field or feature that it became.")
    type = serializers.CharField(allow_blank=True)
    examples = serializers.ListField(child=serializers.CharField(allow_blank=True))


class ImportTableSerializer(serializers.Serializer):
    name = serializers.CharField()
    format = serializers.CharField(allow_blank=True)
    kind = serializers.CharField(allow_blank=True)
    rows = serializers.IntegerField()
    columns = ImportColumnSerializer(many=True)
    values = serializers.DictField(child=serializers.CharField(allow_null=True))
    notes = serializers.ListField(child=serializers.CharField())
    first_rows = serializers.ListField(
        child=serializers.ListField(child=serializers.CharField(allow_blank=True)), required=False
    )
    header_row = serializers.IntegerField(required=False, allow_null=True)


class RemedySerializer(serializers.Serializer):
    label = serializers.CharField()  # type: ignore[assignment]
    mapping = serializers.DictField(help_text="Merge it into the mapping, and send the files again.")
    template = serializers.BooleanField(help_text="Whether its words in capitals must be replaced first.")


class ImportSerializer(serializers.ModelSerializer):
    status = serializers.CharField(
        help_text="staging, then published, previewed or failed; later perhaps withdrawn."
    )
    counts = serializers.SerializerMethodField(help_text="What it added or changed, once it has ended well.")
    notes = serializers.SerializerMethodField()
    error = serializers.SerializerMethodField(help_text="The file, line, column and cause, if it failed.")
    remedies = serializers.SerializerMethodField(help_text="The ways to settle the error.")

    class Meta:
        model = Import
        fields = [
            "id",
            "name",
            "status",
            "dry_run",
            "job",
            "counts",
            "notes",
            "error",
            "remedies",
            "created_at",
            "published_at",
        ]

    @extend_schema_field(ImportCountsSerializer(allow_null=True))
    def get_counts(self, source: Import) -> dict[str, int] | None:
        return source.summary.get("counts")

    def get_notes(self, source: Import) -> list[str]:
        return source.summary.get("notes", [])

    def get_error(self, source: Import) -> str | None:
        return source.summary.get("error")

    @extend_schema_field(RemedySerializer(many=True))
    def get_remedies(self, source: Import) -> list[dict[str, Any]]:
        return source.summary.get("remedies", [])


class ImportDetailSerializer(ImportSerializer):
    tables = ImportTableSerializer(many=True)

    class Meta(ImportSerializer.Meta):
        fields = [*ImportSerializer.Meta.fields, "tables"]
