from typing import Any

from django.db.models import Q, QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.data.browsing import find_candidates, find_queries, set_retired, with_sizes
from annotations.data.candidates import describe
from annotations.data.current_ranking import current_ranking
from annotations.data.rankings import visible_rankings
from annotations.models import Candidate, Query, Ranking
from projects.models import Role
from projects.web.api_views import ProjectView, validated


class QueryFilterSerializer(serializers.Serializer):
    search = serializers.CharField(
        required=False, allow_blank=True, max_length=500, help_text="Part of a query's text or id."
    )
    query_id = serializers.CharField(required=False, max_length=500)
    split = serializers.ChoiceField(Query.Split.values, required=False)
    retired = serializers.BooleanField(required=False)


class RetiredSerializer(serializers.Serializer):
    retired = serializers.BooleanField(required=False)


class StoredQuerySerializer(serializers.ModelSerializer):
    query = serializers.CharField(source="text")
    split = serializers.CharField(help_text="train or test.")
    tags = serializers.ListField(child=serializers.CharField())
    candidates = serializers.IntegerField(source="candidate_count")
    judgments = serializers.IntegerField(source="judgment_count")

    class Meta:
        model = Query
        fields = ["id", "query_id", "query", "split", "context", "group", "tags", "retired"]
        fields += ["candidates", "judgments"]


class StoredCandidateSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    doc_id = serializers.CharField()
    system = serializers.CharField()
    retired = serializers.BooleanField()
    features = serializers.DictField(child=serializers.FloatField(), help_text="Those that were imported.")

    def get_fields(self) -> dict[str, serializers.Field]:
        return {**super().get_fields(), "fields": serializers.DictField()}


class StoredRankingSerializer(serializers.ModelSerializer):
    kind = serializers.CharField(help_text="imported, baseline or model.")
    current = serializers.BooleanField(help_text="Whether the project's users get it today.")

    class Meta:
        model = Ranking
        fields = ["id", "name", "description", "kind", "log_odds", "current", "created_at"]


class QueryView(ProjectView):
    role = Role.ENGINEER
    serializer_class = StoredQuerySerializer
    queryset = Query.objects.none()

    def get_queryset(self) -> QuerySet[Query]:
        return find_queries(self.project)


class QueryList(QueryView):
    @extend_schema(parameters=[QueryFilterSerializer], responses=StoredQuerySerializer(many=True))
    def get(self, request: Request, **kwargs: Any) -> Response:
        """Queries in the order of their `query_id`."""
        queries = find_queries(self.project, **validated(QueryFilterSerializer, request.query_params.dict()))
        page = with_sizes(self.project, list(self.paginate_queryset(queries) or []))
        return self.get_paginated_response(StoredQuerySerializer(page, many=True).data)


class QueryDetail(QueryView):
    def get(self, request: Request, **kwargs: Any) -> Response:
        """One query."""
        return Response(StoredQuerySerializer(with_sizes(self.project, [self.get_object()])[0]).data)

    @extend_schema(request=RetiredSerializer)
    def patch(self, request: Request, **kwargs: Any) -> Response:
        """Retire a query, or restore it. Its judgments are kept."""
        _change(self, self.get_object())
        return self.get(request)


class CandidateList(QueryView):
    @extend_schema(responses=StoredCandidateSerializer(many=True))
    def get(self, request: Request, **kwargs: Any) -> Response:
        """A query's candidates in the order of their `doc_id`, with their fields and features."""
        query = self.get_object()
        page = self.paginate_queryset(find_candidates(self.project).filter(query=query)) or []
        return self.get_paginated_response(describe(self.project, query, page))


class CandidateDetail(ProjectView):
    role = Role.ENGINEER
    serializer_class = StoredCandidateSerializer

    def get(self, request: Request, pk: int, **kwargs: Any) -> Response:
        """One candidate."""
        candidate = get_object_or_404(find_candidates(self.project), pk=pk)
        return Response(describe(self.project, candidate.query, [candidate])[0])

    @extend_schema(request=RetiredSerializer)
    def patch(self, request: Request, pk: int, **kwargs: Any) -> Response:
        """Retire a candidate, or restore it. Its judgments are kept."""
        _change(self, get_object_or_404(find_candidates(self.project), pk=pk))
        return self.get(request, pk)


class RankingList(mixins.ListModelMixin, ProjectView):
    role = Role.ENGINEER
    serializer_class = StoredRankingSerializer
    queryset = Ranking.objects.none()

    def get_queryset(self) -> QuerySet[Ranking]:
        current = current_ranking(self.project)
        return visible_rankings(self.project).annotate(current=Q(pk=current.pk if current else 0))

    def get(self, request: Request, **kwargs: Any) -> Response:
        """Imported rankings, baselines and models' rankings. `exports/run/` gives their scores."""
        return self.list(request)


def _change(view: ProjectView, row: Query | Candidate) -> None:
    asked = validated(RetiredSerializer, view.request.data)
    if "retired" in asked:
        set_retired(view.project, row, asked["retired"])
