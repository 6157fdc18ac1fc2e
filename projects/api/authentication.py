from django.contrib.auth.models import User
from rest_framework import authentication, exceptions

from projects.models.people import digest_of


class TokenAuthentication(authentication.TokenAuthentication):
    def authenticate_credentials(self, key: str) -> tuple[User, None]:
        try:
            return User.objects.get(api_tokens__digest=digest_of(key), is_active=True), None
        except User.DoesNotExist:
            raise exceptions.AuthenticationFailed("This token is unknown, or has been revoked.") from None
