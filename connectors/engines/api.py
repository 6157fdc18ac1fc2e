from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from connectors.engines import setup
from connectors.engines.model_jobs import INSTALL, VERIFY, start_model_job
from connectors.engines.setup import MOST_TOP, EngineSerializer, find_engine
from connectors.engines.snapshots import start_snapshot
from connectors.engines.targets import TargetChoices, target_of
from connectors.servers import ENGINE_KINDS, allowed_servers
from evaluation.endpoints import shape
from formats import limits
from projects.jobs.api import JobSerializer
from projects.models import Role
from projects.web.api_views import ProjectView, validated
from training.features.snapshots import published_snapshots
from training.models import Snapshot


class AllowedServerSerializer(serializers.Serializer):
    name = serializers.CharField()
    kind = serializers.CharField()


class EnginesSerializer(serializers.Serializer):
    engines = EngineSerializer(many=True)
    servers = AllowedServerSerializer(many=True)


class TrialChoices(serializers.Serializer):
    query = serializers.CharField(max_length=limits.QUERY_CHARACTERS)


class SnapshotChoices(serializers.Serializer):
    top = serializers.IntegerField(required=False, min_value=1, max_value=MOST_TOP)


class FailedSearchSerializer(serializers.Serializer):
    query_id = serializers.CharField(source="query.query_id")
    reason = serializers.CharField()


class SnapshotSerializer(serializers.Serializer):
    ranking = serializers.CharField(source="ranking.name")
    import_id = serializers.IntegerField(source="source_id")
    taken_at = serializers.DateTimeField(source="source.published_at")
    top = serializers.IntegerField()
    features = serializers.DictField()
    failed = FailedSearchSerializer(many=True, source="ranking.failed_searches")


class EngineList(ProjectView):
    role = Role.ENGINEER

    @extend_schema(operation_id="engines_list", responses=EnginesSerializer)
    def get(self, request: Request, **kwargs: Any) -> Response:
        """The project's engines, and the servers that the admin allows it to search."""
        listed = {
            "engines": self.project.engines.order_by("name"),
            "servers": allowed_servers(self.project, ENGINE_KINDS),
        }
        return Response(EnginesSerializer(listed).data)

    @extend_schema(request=EngineSerializer, responses={201: EngineSerializer})
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Connect an engine. The search, fields and features that are left out are proposed."""
        engine = setup.add_engine(self.project, **validated(EngineSerializer, request.data))
        return Response(EngineSerializer(engine).data, status.HTTP_201_CREATED)


class EngineDetail(ProjectView):
    role = Role.ENGINEER

    @extend_schema(responses=EngineSerializer)
    def get(self, request: Request, engine: str, **kwargs: Any) -> Response:
        """How the engine is searched."""
        return Response(EngineSerializer(find_engine(self.project, engine)).data)

    @extend_schema(request=EngineSerializer, responses=EngineSerializer)
    def patch(self, request: Request, engine: str, **kwargs: Any) -> Response:
        """Change it for later snapshots. A search, fields or features set to null are proposed anew."""
        found = find_engine(self.project, engine)
        setup.change_engine(found, validated(EngineSerializer, request.data, partial=True))
        return Response(EngineSerializer(found).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, engine: str, **kwargs: Any) -> Response:
        """Forget the set-up. Its snapshots stay, and nothing in the engine changes."""
        find_engine(self.project, engine).delete()
        return Response(status=status.HTTP_204_NO_CONTENT)


class EngineTrial(ProjectView):
    role = Role.ENGINEER

    @extend_schema(request=TrialChoices, responses={200: shape(setup.Trial)})
    def post(self, request: Request, engine: str, **kwargs: Any) -> Response:
        """Search for one query, and see the first results with their fields and features."""
        found = find_engine(self.project, engine)
        return Response(setup.try_search(found, validated(TrialChoices, request.data)["query"]))


class SnapshotList(ProjectView):
    role = Role.ENGINEER
    queryset = Snapshot.objects.none()

    @extend_schema(responses=SnapshotSerializer(many=True))
    def get(self, request: Request, engine: str, **kwargs: Any) -> Response:
        """Newest first, each with the queries whose search failed."""
        snapshots = published_snapshots(self.project).filter(engine=find_engine(self.project, engine).name)
        page = self.paginate_queryset(
            snapshots.reverse().select_related("source").prefetch_related("ranking__failed_searches__query")
        )
        return self.get_paginated_response(SnapshotSerializer(page, many=True).data)

    @extend_schema(request=SnapshotChoices, responses={202: JobSerializer})
    def post(self, request: Request, engine: str, **kwargs: Any) -> Response:
        """Run every query. The job's `result` names the `ranking` and counts `failed_queries`."""
        found = find_engine(self.project, engine)
        job = start_snapshot(found, **validated(SnapshotChoices, request.data), user=self.user)
        return Response(JobSerializer(job).data, status.HTTP_202_ACCEPTED)


class ModelInstallation(ProjectView):
    kind = INSTALL

    @extend_schema(request=TargetChoices, responses={202: JobSerializer})
    def post(self, request: Request, number: int, **kwargs: Any) -> Response:
        """Add the model to its engine under a name that is new there, and verify it. It replaces nothing."""
        target = target_of(self.project, number, **validated(TargetChoices, request.data))
        return Response(
            JobSerializer(start_model_job(self.kind, target, self.user)).data, status.HTTP_202_ACCEPTED
        )


class ModelVerification(ModelInstallation):
    role = Role.ENGINEER
    kind = VERIFY

    @extend_schema(request=TargetChoices, responses={202: JobSerializer})
    def post(self, request: Request, number: int, **kwargs: Any) -> Response:
        """Run held-out queries through the engine. The job's `result` says if the model is `verified`."""
        return super().post(request, number, **kwargs)
