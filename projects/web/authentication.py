from django.contrib.auth.models import User
from rest_framework import authentication, exceptions

from projects.db.prepared import columns_of, instance_of, run
from projects.models.people import digest_of

_OWNER = f"""SELECT {columns_of(User)} FROM auth_user JOIN projects_apitoken t ON t.user_id = auth_user.id
    WHERE t.digest = %s AND auth_user.is_active"""


class TokenAuthentication(authentication.TokenAuthentication):
    def authenticate_credentials(self, key: str) -> tuple[User, None]:
        if not (rows := run(_OWNER, digest_of(key))):
            raise exceptions.AuthenticationFailed("This token is unknown, or has been revoked.")
        return instance_of(User, list(rows[0])), None
