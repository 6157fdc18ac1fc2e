import hashlib
import secrets

from django.contrib.auth.models import User
from django.db import models

from projects.models.project import Project


class Role(models.TextChoices):
    """In rising order: each role may do all that the earlier ones may."""

    ANNOTATOR = "annotator"
    ENGINEER = "engineer"
    ADMIN = "admin"

    def includes(self, other: "Role") -> bool:
        return Role.values.index(self) >= Role.values.index(other)


class Membership(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=12, choices=Role)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "project"], name="one_role_a_project")]


def digest_of(secret: str) -> str:
    """A fast hash is enough for secrets that are long and random."""
    return hashlib.sha256(secret.encode()).hexdigest()


class ApiToken(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="api_tokens")
    name = models.CharField(max_length=80)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)

    @classmethod
    def issue(cls, user: User, name: str) -> tuple["ApiToken", str]:
        """The token and its secret, which is not stored and so can be shown only now."""
        secret = f"tb_{secrets.token_hex(24)}"
        return cls.objects.create(user=user, name=name, digest=digest_of(secret)), secret
