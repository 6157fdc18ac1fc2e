"""What can be asked of a run. The Retrain form, the API and the command are all checked here."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from rest_framework import serializers

from projects.errors import Refusal
from rankmath.kinds import AUTO, KINDS, Settings
from rankmath.pairs import Weighting
from rankmath.soft_targets import Selection

KIND_SUMMARIES = {
    AUTO: "Cross-validate linear, neural and tree models, and take the best or a blend",
    **{name: kind.summary for name, kind in KINDS.items()},
}
SCALINGS = {"auto": "Whichever validates better", "fixed": "Fixed constants", "query": "Within each query"}
SELECTIONS = {
    "stratified": "A bounded sample, stratified by grade gap",
    "all": "All pairs",
    "hard": "Hard pairs under the promoted model",
}
WEIGHTINGS = {"answers": "By their answers", "equal": "Equally", "pairs": "By their pairs"}


@dataclass(frozen=True)
class RunOptions(Settings):
    """A model's settings, and those of its pair set."""

    selection: Selection = "stratified"
    pairs_per_query: int | None = None
    weighting: Weighting = "answers"
    include_equal: bool = False


_DEFAULTS = RunOptions()


class RunOptionsSerializer(serializers.Serializer):
    kind = serializers.ChoiceField(list(KIND_SUMMARIES.items()), default=_DEFAULTS.kind)
    for_export = serializers.BooleanField(
        default=False, help_text="Keep to what a search engine can run: imported features and fixed scaling."
    )
    scaling = serializers.ChoiceField(list(SCALINGS.items()), default=_DEFAULTS.scaling)
    selection = serializers.ChoiceField(
        list(SELECTIONS.items()),
        default=_DEFAULTS.selection,
        help_text="Which pairs of grades. Votes all train.",
    )
    pairs_per_query = serializers.IntegerField(
        min_value=1,
        max_value=1_000_000,
        allow_null=True,
        default=None,
        help_text="The most pairs of grades to take from one query. By default it follows the size of the data.",
    )
    weighting = serializers.ChoiceField(
        list(WEIGHTINGS.items()), default=_DEFAULTS.weighting, help_text="How queries share the weight."
    )
    include_equal = serializers.BooleanField(default=False, help_text="Train on equal grades too, as ties.")
    margin = serializers.FloatField(
        min_value=0.01, max_value=100, default=_DEFAULTS.margin, help_text="For the hinge loss."
    )
    seed = serializers.IntegerField(min_value=0, max_value=2**31 - 1, default=_DEFAULTS.seed)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if unknown := sorted(set(self.initial_data) - set(self.fields)):
            raise serializers.ValidationError(
                f"There is no option {unknown[0][:50]!r}. The options are {', '.join(self.fields)}."
            )
        try:
            RunOptions(**attrs)
        except ValueError as error:
            raise serializers.ValidationError(str(error)) from None
        return attrs


def checked_options(given: Mapping[str, Any]) -> dict[str, Any]:
    """Every option, as given or by default."""
    serializer = RunOptionsSerializer(data=given)
    if not serializer.is_valid():
        name, problems = next(iter(serializer.errors.items()))
        raise Refusal(f"{name}: {problems[0]}" if name in serializer.fields else problems[0], code="invalid")
    return dict(serializer.validated_data)


def pair_set_options(options: RunOptions) -> dict[str, Any]:
    """The options that shape a pair set."""
    own = {field.name for field in fields(RunOptions)} - {field.name for field in fields(Settings)}
    return {name: getattr(options, name) for name in sorted(own | {"for_export", "seed"})}
