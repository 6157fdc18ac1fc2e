"""One's own account: tokens and password."""

from collections.abc import Sequence
from typing import Any, cast

from django.contrib.auth.models import User
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import exceptions, generics, mixins, serializers
from rest_framework.permissions import AllowAny
from rest_framework.request import Request
from rest_framework.response import Response

from projects.models import ApiToken
from projects.passwords import change_password, user_with_password
from projects.web.api_views import validated


def password_field(**options: Any) -> serializers.CharField:
    return serializers.CharField(write_only=True, trim_whitespace=False, **options)


class TokenSerializer(serializers.ModelSerializer):
    class Meta:
        model = ApiToken
        fields = ["id", "name", "created_at"]


class NewTokenSerializer(TokenSerializer):
    name = serializers.CharField(max_length=80, default="API")
    username = serializers.CharField(write_only=True, required=False, max_length=150)
    password = password_field(required=False)
    token = serializers.CharField(read_only=True, help_text="Shown only now.")

    class Meta(TokenSerializer.Meta):
        fields = [*TokenSerializer.Meta.fields, "username", "password", "token"]


class PasswordChangeSerializer(serializers.Serializer):
    current_password = password_field()
    new_password = password_field()


class TokenView(generics.GenericAPIView):
    serializer_class = TokenSerializer
    queryset = ApiToken.objects.none()

    def get_queryset(self) -> QuerySet[ApiToken]:
        return cast(User, self.request.user).api_tokens.order_by("-pk")


class TokenList(mixins.ListModelMixin, TokenView):
    def get_permissions(self) -> Sequence[Any]:
        # A first token can be had only for a password, which `post` checks.
        return [AllowAny()] if self.request.method == "POST" else super().get_permissions()

    def get(self, request: Request) -> Response:
        """Your tokens, without their secrets."""
        return self.list(request)

    @extend_schema(request=NewTokenSerializer, responses={201: NewTokenSerializer})
    def post(self, request: Request) -> Response:
        """Make a token. Send your username and password, or a token that you already have.

        Wrong passwords count towards the same lock-out as on the sign-in page.
        """
        given = validated(NewTokenSerializer, request.data)
        if "username" in given and "password" in given:
            user = user_with_password(request, User.normalize_username(given["username"]), given["password"])
            if not user:
                raise exceptions.AuthenticationFailed("That username and password don't match.")
        elif request.user.is_authenticated and not given.keys() & {"username", "password"}:
            user = request.user
        else:
            raise exceptions.NotAuthenticated("Send a username and a password.")
        token, secret = ApiToken.issue(user, given["name"])
        return Response({**TokenSerializer(token).data, "token": secret}, status=201)


class TokenDetail(mixins.DestroyModelMixin, TokenView):
    def delete(self, request: Request, **kwargs: Any) -> Response:
        """Revoke one of your tokens."""
        return self.destroy(request)


class Password(generics.GenericAPIView):
    serializer_class = PasswordChangeSerializer

    @extend_schema(responses={204: None})
    def post(self, request: Request) -> Response:
        """Change your password. Your browsers are signed out, and your tokens go on working."""
        change_password(
            request, cast(User, request.user), **validated(PasswordChangeSerializer, request.data)
        )
        return Response(status=204)
