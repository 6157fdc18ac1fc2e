"""A project's members and invitations."""

from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from projects import members
from projects.models import Invitation, Membership
from projects.passwords import issue_password_link
from projects.web.api_views import ProjectView, validated


class MemberSerializer(serializers.ModelSerializer):
    username = serializers.CharField(source="user.username", read_only=True)

    class Meta:
        model = Membership
        fields = ["id", "username", "role", "created_at"]


class InvitationSerializer(serializers.ModelSerializer):
    created_by = serializers.CharField(source="created_by.username", read_only=True, allow_null=True)

    class Meta:
        model = Invitation
        fields = ["id", "role", "note", "created_by", "created_at", "expires_at"]
        read_only_fields = ["expires_at"]


class NewInvitationSerializer(InvitationSerializer):
    days = serializers.IntegerField(
        write_only=True, min_value=1, max_value=members.MOST_INVITATION_DAYS, default=members.INVITATION_DAYS
    )
    url = serializers.CharField(read_only=True, help_text="Shown only now.")

    class Meta(InvitationSerializer.Meta):
        fields = [*InvitationSerializer.Meta.fields, "days", "url"]


class PasswordLinkSerializer(serializers.Serializer):
    url = serializers.CharField(help_text="Shown only now.")
    expires_at = serializers.DateTimeField()


class MemberView(ProjectView):
    serializer_class = MemberSerializer
    queryset = Membership.objects.none()

    def get_queryset(self) -> QuerySet[Membership]:
        return members.members_of(self.project)


class MemberList(mixins.ListModelMixin, MemberView):
    def get(self, request: Request, **kwargs: Any) -> Response:
        """The project's members. People join by invitation."""
        return self.list(request)


class MemberDetail(MemberView):
    def patch(self, request: Request, **kwargs: Any) -> Response:
        """Change a member's role. The last admin cannot step down."""
        member = self.get_object()
        role = validated(MemberSerializer, request.data, partial=True).get("role", member.role)
        return Response(MemberSerializer(members.set_role(self.project, member.user, role)).data)

    def delete(self, request: Request, **kwargs: Any) -> Response:
        """Remove a member. Their judgments are kept."""
        members.remove_member(self.project, self.get_object().user)
        return Response(status=204)


class MemberPasswordLink(MemberView):
    @extend_schema(request=None, responses={201: PasswordLinkSerializer})
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Make a link with which a member sets a new password. You must be an admin of all their projects."""
        link = issue_password_link(self.get_object().user, by=self.user)
        return Response({"url": link.url(request), "expires_at": link.expires_at}, status=201)


class InvitationView(ProjectView):
    serializer_class = InvitationSerializer
    queryset = Invitation.objects.none()

    def get_queryset(self) -> QuerySet[Invitation]:
        return members.open_invitations(self.project)


class InvitationList(mixins.ListModelMixin, InvitationView):
    def get(self, request: Request, **kwargs: Any) -> Response:
        """Invitations that are neither used nor expired."""
        return self.list(request)

    @extend_schema(request=NewInvitationSerializer, responses={201: NewInvitationSerializer})
    def post(self, request: Request, **kwargs: Any) -> Response:
        """Make a link that lets one person join, with a new account or with their own."""
        link = members.invite(self.project, by=self.user, **validated(NewInvitationSerializer, request.data))
        return Response({**InvitationSerializer(link).data, "url": link.url(request)}, status=201)


class InvitationDetail(mixins.DestroyModelMixin, InvitationView):
    def delete(self, request: Request, **kwargs: Any) -> Response:
        """Withdraw an invitation."""
        return self.destroy(request)
