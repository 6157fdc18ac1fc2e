from typing import Any, TypeVar, cast

from django.contrib.auth.models import User
from rest_framework import generics, permissions, serializers
from rest_framework.request import Request

from projects.access import Entry, enter_project
from projects.models import Project, Role

S = TypeVar("S", bound=serializers.BaseSerializer)


class ProjectView(generics.GenericAPIView):
    # The base of every endpoint under a project. One that names no role is for admins alone.
    role = Role.ADMIN
    write_role: Role | None = None

    project: Project
    member_role: Role

    @classmethod
    def role_for(cls, method: str | None) -> Role:
        return cls.role if method in permissions.SAFE_METHODS else cls.write_role or cls.role

    @property
    def user(self) -> User:
        return cast(User, self.request.user)

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        entry = cast(Entry | None, request.auth)
        self.project, self.member_role = enter_project(
            self.user, kwargs["slug"], self.role_for(request.method), entry
        )


def validated(serializer_class: type[S], data: Any, **options: Any) -> Any:
    serializer = serializer_class(data=data, **options)
    serializer.is_valid(raise_exception=True)
    return serializer.validated_data
