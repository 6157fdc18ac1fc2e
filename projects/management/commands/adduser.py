from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction

from projects.commands import TiebreakCommand
from projects.creation import ensure_project
from projects.errors import Refusal
from projects.members import set_role
from projects.models import ApiToken, Role
from projects.passwords import LINK_DAYS, issue_password_link


class Command(TiebreakCommand):
    help = "Add a member to a project, or change their role. Makes the account and the project if need be."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", help="their username")
        parser.add_argument("--project", required=True, help="the project's short name")
        parser.add_argument("--role", required=True, choices=Role.values)
        parser.add_argument("--token", action="store_true", help="print a new API token, and nothing else")
        parser.add_argument(
            "--existing", action="store_true", help="confirms that you mean the person who has this name now"
        )

    def handle(self, *, name: str, project: str, role: str, token: bool, **options: Any) -> None:
        with transaction.atomic():
            user = _account(name)
            if not options["existing"]:
                _refuse_namesake(user)
            set_role(ensure_project(project), user, role)
        if token:
            self.stdout.write(ApiToken.issue(user, "tiebreak adduser")[1])
            return
        self.stdout.write(f"{user.username} is an {role} in {project}.")
        if user.has_usable_password():
            self.stdout.write("The account was there already, and keeps its password.")
            return
        link = issue_password_link(user)
        self.stdout.write(f"Send them this link to choose a password. It works once, for {LINK_DAYS} days.")
        self.stdout.write(f"  {settings.PUBLIC_URL or 'http://127.0.0.1:8000'}{link.path}")
        if not settings.PUBLIC_URL:
            self.stdout.write("If the server is at another address, put that in its place.")


def _refuse_namesake(user: User) -> None:
    """Invitees choose their own names, so whoever signs in under this one may be anyone."""
    if user.has_usable_password() and not user.is_superuser:
        projects = ", ".join(sorted(user.memberships.values_list("project__slug", flat=True)))
        raise Refusal(
            f"Someone already signs in as “{user.username}”: they joined on {user.date_joined:%Y-%m-%d}, "
            f"and are in {projects or 'no project'}. Add --existing if you mean them, or pick another name."
        )


def _account(name: str) -> User:
    user = User(username=User.normalize_username(name))
    user.set_unusable_password()
    user.clean_fields()
    if existing := User.objects.filter(username=user.username).first():
        return existing
    if similar := User.objects.filter(username__iexact=user.username).first():
        raise Refusal(
            f"There is already an account “{similar.username}”. Spell it that way, or pick another name."
        )
    user.save()
    return user
