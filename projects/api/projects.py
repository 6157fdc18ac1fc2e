"""Projects and their settings."""

from typing import Any, cast

from django.contrib.auth.models import User
from django.db.models import QuerySet
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import generics, mixins, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from projects.configuration import JUDGING_SETTINGS, SETTINGS, change_settings
from projects.creation import create_project, require_right_to_create
from projects.deletion import delete_project
from projects.members import projects_with_roles
from projects.models import EarlierInstructions, Project, Role
from projects.web.api_views import ProjectView, validated

FACTS = ["slug", "role", "simulated", "instructions_version", "created_at"]


class ProjectSerializer(serializers.ModelSerializer):
    """An annotator gets only the settings that judging needs."""

    role = serializers.ChoiceField(Role.choices, read_only=True, help_text="Your own.")

    class Meta:
        model = Project
        fields = [*FACTS, *SETTINGS]
        read_only_fields = FACTS

    def to_representation(self, project: Any) -> dict[str, Any]:
        everything = super().to_representation(project)
        if Role(project.role).includes(Role.ENGINEER):
            return everything
        return {name: everything[name] for name in (*FACTS, *JUDGING_SETTINGS)}

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        """A misspelt setting would otherwise seem to have been saved."""
        if unknown := sorted(self.initial_data.keys() - self.fields.keys()):
            raise serializers.ValidationError(dict.fromkeys(unknown, "There is no such setting."))
        return attrs


class NewProjectSerializer(ProjectSerializer):
    """A `slug` or a `name` is enough: each is made from the other."""

    slug = serializers.CharField(required=False, help_text=Project._meta.get_field("slug").help_text)

    class Meta(ProjectSerializer.Meta):
        extra_kwargs = {"name": {"required": False}}


class SettingsChangeSerializer(ProjectSerializer):
    expected = serializers.DictField(
        write_only=True,
        required=False,
        help_text="The settings as you read them. Those that you send unchanged are left as they now are, "
        "and changing one that someone else has changed is refused with 409.",
    )

    class Meta(ProjectSerializer.Meta):
        fields = [*ProjectSerializer.Meta.fields, "expected"]


class EarlierInstructionsSerializer(serializers.ModelSerializer):
    replaced_by = serializers.CharField(source="replaced_by.username", read_only=True, allow_null=True)

    class Meta:
        model = EarlierInstructions
        fields = ["version", "text", "replaced_by", "replaced_at"]


def _shown_to(user: User, project: Project, status: int = 200) -> Response:
    return Response(ProjectSerializer(projects_with_roles(user).get(pk=project.pk)).data, status=status)


class ProjectList(mixins.ListModelMixin, generics.GenericAPIView):
    serializer_class = ProjectSerializer
    queryset = Project.objects.none()

    def get_queryset(self) -> QuerySet[Project]:
        return projects_with_roles(cast(User, self.request.user))

    def get(self, request: Request) -> Response:
        """The projects that you are in."""
        return self.list(request)

    @extend_schema(request=NewProjectSerializer, responses={201: ProjectSerializer})
    def post(self, request: Request) -> Response:
        """Create a project, with you as its admin. For the server's admin, and admins of any project."""
        user = cast(User, request.user)
        require_right_to_create(user)
        return _shown_to(user, create_project(by=user, **validated(NewProjectSerializer, request.data)), 201)


class ProjectDetail(ProjectView):
    role = Role.ANNOTATOR
    write_role = Role.ADMIN
    serializer_class = ProjectSerializer

    def get(self, request: Request, **kwargs: Any) -> Response:
        """A project and its settings."""
        return _shown_to(self.user, self.project)

    @extend_schema(request=SettingsChangeSerializer)
    def patch(self, request: Request, **kwargs: Any) -> Response:
        """Change some settings. New instructions get the next version number."""
        changes = validated(SettingsChangeSerializer, request.data, partial=True)
        change_settings(self.project, changes, expected=changes.pop("expected", None), by=self.user)
        return _shown_to(self.user, self.project)

    @extend_schema(
        parameters=[OpenApiParameter("confirm", required=True, description="The project's `slug` again.")],
        responses={202: None},
    )
    def delete(self, request: Request, **kwargs: Any) -> Response:
        """Delete the project for good. It vanishes at once, and a worker removes what it held."""
        delete_project(self.project, request.query_params.get("confirm", ""))
        return Response(status=202)


class EarlierInstructionsList(mixins.ListModelMixin, ProjectView):
    role = Role.ENGINEER
    serializer_class = EarlierInstructionsSerializer
    queryset = EarlierInstructions.objects.none()

    def get_queryset(self) -> QuerySet[EarlierInstructions]:
        return self.project.earlier_instructions.select_related("replaced_by")

    def get(self, request: Request, **kwargs: Any) -> Response:
        """Instructions that have been replaced, newest first."""
        return self.list(request)
