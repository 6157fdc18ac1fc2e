from django.contrib.auth.models import User
from rest_framework import authentication, exceptions

from projects.models.people import digest_of
from projects.prepared import prepared_statements


class TokenAuthentication(authentication.TokenAuthentication):
    def authenticate_credentials(self, key: str) -> tuple[User, None]:
        # Plain SQL, for the reason given in `enter_project`.
        sql = """SELECT u.* FROM auth_user u JOIN projects_apitoken t ON t.user_id = u.id
            WHERE t.digest = %s AND u.is_active"""
        with prepared_statements():
            for user in User.objects.raw(sql, [digest_of(key)]):
                return user, None
        raise exceptions.AuthenticationFailed("This token is unknown, or has been revoked.")
