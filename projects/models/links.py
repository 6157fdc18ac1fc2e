"""Links that work once, for a server that sends no mail. Only a digest of each one's secret is stored."""

import secrets
from datetime import timedelta
from typing import Any, ClassVar, Self

from django.conf import settings
from django.contrib.auth.models import User
from django.db import models
from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone

from projects.errors import Refusal
from projects.models.people import Role, digest_of
from projects.models.project import Project


def dead_link() -> Refusal:
    message = "This link has expired, was withdrawn, or has been used. Ask your admin for a new one."
    return Refusal(message, code="dead_link", status=410)


class SecretLink(models.Model):
    page: ClassVar[str]

    digest = models.CharField(max_length=64, unique=True)
    # Null when a command made it.
    created_by = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    expires_at = models.DateTimeField()

    # Known only to the instance that `issue` returns.
    secret: str

    class Meta:
        abstract = True

    @classmethod
    def issue(cls, days: int, **fields: Any) -> Self:
        secret = secrets.token_hex(24)
        expires_at = timezone.now() + timedelta(days=days)
        link = cls._default_manager.create(digest=digest_of(secret), expires_at=expires_at, **fields)
        link.secret = secret
        return link

    @classmethod
    def live(cls) -> models.QuerySet[Self]:
        return cls._default_manager.filter(expires_at__gt=timezone.now())

    @classmethod
    def find(cls, secret: str) -> Self:
        if link := cls.live().filter(digest=digest_of(secret)).first():
            return link
        raise dead_link()

    def use_up(self) -> None:
        """Of two requests that hold the same link, only one gets past this."""
        if not self.live().filter(pk=self.pk).delete()[0]:
            raise dead_link()

    @property
    def path(self) -> str:
        return reverse(self.page, args=[self.secret])

    def url(self, request: HttpRequest) -> str:
        return request.build_absolute_uri(settings.PUBLIC_URL + self.path)


class Invitation(SecretLink):
    page = "invitation"

    project = models.ForeignKey(Project, models.CASCADE, related_name="invitations")
    role = models.CharField(max_length=12, choices=Role, default=Role.ANNOTATOR)
    note = models.CharField(max_length=120, blank=True, help_text="Whom it is for. Only admins see this.")


class PasswordLink(SecretLink):
    page = "set-password"

    user = models.OneToOneField(User, models.CASCADE, related_name="+")
