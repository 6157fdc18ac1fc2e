"""What can be asked of a run. The Retrain form, the API and the command are all checked here."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from rest_framework import serializers

from projects.errors import Refusal
from rankmath.fitting.kinds import AUTO, KINDS, Settings
from rankmath.fitting.soft_targets import Selection
from rankmath.pairs import Weighting

LABELS = {
    "kind": "Model",
    "for_export": "For export",
    "scaling": "Feature scaling",
    "selection": "Pairs of grades",
    "pairs_per_query": "Most pairs from one query",
    "weighting": "Weigh queries",
    "include_equal": "Equal grades train as ties",
    "margin": "Hinge margin",
    "seed": "Seed",
}
HELP = {
    "for_export": "Keep to what a search engine can run: its own or imported features, with fixed scaling.",
    "selection": "Which graded candidates are compared. Every pair that people compared is always used.",
    "pairs_per_query": "For pairs of grades. By default it follows the size of the data.",
}
USUAL_KINDS = {
    AUTO: "auto: tries several kinds, and keeps the best or a blend",
    "ranknet": "Linear (ranknet): the quickest, and easy to read",
    "lambdamart": "Trees (lambdamart): for many judgments and features",
}
WORDINGS = {
    "kind": {
        **USUAL_KINDS,
        **{name: f"{name}: {kind.summary}" for name, kind in KINDS.items() if name not in USUAL_KINDS},
    },
    "scaling": {
        "auto": "Whichever validates better",
        "fixed": "Fixed constants",
        "query": "Within each query",
    },
    "selection": {
        "stratified": "A sample of small and large gaps",
        "all": "All pairs",
        "hard": "Those the promoted model gets most wrong",
    },
    "weighting": {"answers": "By their answers", "equal": "Equally", "pairs": "By their pairs"},
}


@dataclass(frozen=True)
class RunOptions(Settings):
    """A model's settings, and those of its pair set."""

    selection: Selection = "stratified"
    pairs_per_query: int | None = None
    weighting: Weighting = "answers"
    include_equal: bool = False


DEFAULT_OPTIONS = RunOptions()


def _described(name: str) -> dict[str, Any]:
    choices = {"choices": list(WORDINGS[name].items())} if name in WORDINGS else {}
    return {"default": getattr(DEFAULT_OPTIONS, name), "help_text": HELP.get(name, LABELS[name]), **choices}


class RunOptionsSerializer(serializers.Serializer):
    kind = serializers.ChoiceField(**_described("kind"))
    for_export = serializers.BooleanField(**_described("for_export"))
    scaling = serializers.ChoiceField(**_described("scaling"))
    selection = serializers.ChoiceField(**_described("selection"))
    pairs_per_query = serializers.IntegerField(
        min_value=1, max_value=1_000_000, allow_null=True, **_described("pairs_per_query")
    )
    weighting = serializers.ChoiceField(**_described("weighting"))
    include_equal = serializers.BooleanField(**_described("include_equal"))
    margin = serializers.FloatField(min_value=0.01, max_value=100, **_described("margin"))
    seed = serializers.IntegerField(min_value=0, max_value=2**31 - 1, **_described("seed"))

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
        raise Refusal(f"{LABELS[name]}: {problems[0]}" if name in LABELS else problems[0], code="invalid")
    return dict(serializer.validated_data)


def pair_set_options(options: RunOptions) -> dict[str, Any]:
    """The options that shape a pair set."""
    own = {field.name for field in fields(RunOptions)} - {field.name for field in fields(Settings)}
    return {name: getattr(options, name) for name in sorted(own | {"for_export", "seed"})}


def describe_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Each option that has an effect, in words, by its label."""
    shown = [name for name in LABELS if name in options and (name != "margin" or options["kind"] == "hinge")]
    return {LABELS[name]: _in_words(name, options[name]) for name in shown}


def _in_words(name: str, value: Any) -> Any:
    if isinstance(value, bool):
        return "Yes" if value else "No"
    return "Automatic" if value is None else WORDINGS.get(name, {}).get(value, value)
