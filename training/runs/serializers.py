from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from projects.models import Job
from training.models import ModelVersion, PairSet, Promotion, Run
from training.runs.options import RunOptionsSerializer


class RunSerializer(serializers.ModelSerializer):
    status = serializers.ChoiceField(Job.Status.choices, source="state.status")
    progress = serializers.FloatField(source="state.progress")
    message = serializers.CharField(source="state.message", allow_blank=True)
    error = serializers.CharField(source="state.error", allow_blank=True)
    options = RunOptionsSerializer()
    model = serializers.IntegerField(source="model.number", allow_null=True, help_text="Its model's number.")

    class Meta:
        model = Run
        fields = [
            *("id", "status", "progress", "message", "error", "model", "options"),
            *("pair_set", "job", "trigger", "created_at", "finished_at"),
        ]


class SourceSerializer(serializers.Serializer):
    name = serializers.CharField()
    kind = serializers.CharField()
    queries = serializers.IntegerField()
    pairs = serializers.IntegerField()


class PairSetSummarySerializer(serializers.Serializer):
    queries = serializers.IntegerField()
    candidates = serializers.IntegerField()
    answers = serializers.IntegerField(help_text="People's votes and grades, which `pairs` come from.")
    pairs = serializers.IntegerField()
    vote_pairs = serializers.IntegerField()
    grade_pairs = serializers.IntegerField()
    ties = serializers.IntegerField(help_text="Pairs whose target is ½.")
    soft = serializers.IntegerField(help_text="Other pairs whose target is neither 0 nor 1.")
    weight = serializers.FloatField()
    most_pairs_in_a_query = serializers.IntegerField()
    target_counts = serializers.ListField(
        child=serializers.IntegerField(),
        help_text="Pairs by the favourite's target, nearest to 0.5, 0.6 ... 1.",
    )
    current_ranking = serializers.CharField(allow_null=True, help_text="The ranking that it starts from.")
    sources = SourceSerializer(
        many=True, default=list, help_text="Pairs from clicks and model judges, not among `pairs`."
    )


class PairSetSerializer(serializers.ModelSerializer):
    summary = PairSetSummarySerializer()
    feature_names = serializers.ListField(child=serializers.CharField())

    class Meta:
        model = PairSet
        fields = ["id", "created_at", "options", "summary", "feature_names"]


class ModelSerializer(serializers.ModelSerializer):
    promoted = serializers.SerializerMethodField()
    options = RunOptionsSerializer(source="run.options")

    class Meta:
        model = ModelVersion
        fields = [
            *("number", "name", "kind", "promoted", "declined", "for_export", "within_query", "converged"),
            *("options", "run", "pair_set", "ranking", "code_version", "created_at"),
        ]

    @extend_schema_field(bool)
    def get_promoted(self, version: ModelVersion) -> bool:
        return bool(version == self.context["promoted"])


class TriedSerializer(serializers.Serializer):
    kinds = serializers.ListField(child=serializers.CharField(), help_text="Several for a blend.")
    within_query = serializers.BooleanField()
    ndcg = serializers.FloatField(allow_null=True, help_text="Cross-validated on training queries.")
    loss = serializers.FloatField(allow_null=True)
    chosen = serializers.BooleanField()


class FittedMemberSerializer(serializers.Serializer):
    kind = serializers.CharField()
    within_query = serializers.BooleanField()
    knob = serializers.CharField(help_text="What `setting` is: penalty, epochs or trees.")
    setting = serializers.FloatField()
    converged = serializers.BooleanField()
    training_curve = serializers.ListField(child=serializers.FloatField())
    validation_curve = serializers.ListField(
        child=serializers.ListField(child=serializers.FloatField()), help_text="Settings with their log loss."
    )


class ImportanceSerializer(serializers.Serializer):
    feature = serializers.CharField()
    share = serializers.FloatField(help_text="Its share of how scores vary within a query.")
    weight = serializers.FloatField(allow_null=True, help_text="In a linear model, for the scaled feature.")


class EvidenceSerializer(serializers.Serializer):
    name = serializers.CharField()
    kind = serializers.CharField(
        help_text="people, ranking, features, or another source's kind, such as judge."
    )
    share = serializers.FloatField(help_text="How much it counts. The shares add up to 1.")
    agreement = serializers.FloatField(
        allow_null=True, help_text="How often its model prefers what people did, on training queries."
    )
    feature = serializers.CharField(allow_null=True, help_text="The feature that holds a ranking's order.")


class ModelDetailSerializer(ModelSerializer):
    tried = TriedSerializer(many=True, source="details.tried")
    members = FittedMemberSerializer(many=True, source="details.members")
    importances = ImportanceSerializer(many=True, source="details.importances")
    evidence = EvidenceSerializer(many=True)
    promotion_verdict = serializers.CharField(
        source="challenge.verdict",
        allow_null=True,
        help_text="Why it was or was not promoted automatically.",
    )

    class Meta(ModelSerializer.Meta):
        fields = [
            *ModelSerializer.Meta.fields,
            "tried",
            "members",
            "importances",
            "evidence",
            "promotion_verdict",
        ]


class PromotionStateSerializer(serializers.Serializer):
    promoted = serializers.IntegerField(allow_null=True, help_text="The number of the model that serves.")
    previous = serializers.IntegerField(required=False, help_text="The one that a roll-back restores.")


class ReasonSerializer(serializers.Serializer):
    expected = PromotionStateSerializer(
        required=False, help_text="If things stand otherwise, the answer is 409."
    )
    reason = serializers.CharField(max_length=300, allow_blank=True, default="", help_text="For the log.")


class PromotionSerializer(serializers.ModelSerializer):
    model = serializers.IntegerField(source="model.number")
    user = serializers.CharField(source="user.username", allow_null=True)

    class Meta:
        model = Promotion
        fields = ["id", "model", "action", "user", "reason", "created_at"]
