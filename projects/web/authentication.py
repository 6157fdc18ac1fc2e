from django.contrib.auth.models import User
from django.db import DEFAULT_DB_ALIAS
from rest_framework import authentication, exceptions
from rest_framework.request import Request

from projects.access import ENTRY_COLUMNS, ENTRY_JOINS, Entry
from projects.db.prepared import run
from projects.models.people import digest_of

# Django fetches any other field of the user when it is first used.
_USER_FIELDS = ("id", "is_superuser", "username", "is_active")
_OWNER = f"""SELECT {", ".join(f"u.{name}" for name in _USER_FIELDS)}, {ENTRY_COLUMNS}
    FROM projects_apitoken t JOIN auth_user u ON u.id = t.user_id {ENTRY_JOINS}
    WHERE t.digest = %s AND u.is_active"""


class TokenAuthentication(authentication.TokenAuthentication):
    """Looks up the project in the address too, in the same round trip, and leaves that in `request.auth`."""

    def authenticate(self, request: Request) -> tuple[User, Entry] | None:
        self.slug = request.parser_context.get("kwargs", {}).get("slug", "")
        return super().authenticate(request)

    def authenticate_credentials(self, key: str) -> tuple[User, Entry]:
        if not (rows := run(_OWNER, self.slug, digest_of(key))):
            raise exceptions.AuthenticationFailed("This token is unknown, or has been revoked.")
        user, entry = rows[0][: len(_USER_FIELDS)], rows[0][len(_USER_FIELDS) :]
        return User.from_db(DEFAULT_DB_ALIAS, _USER_FIELDS, user), entry
