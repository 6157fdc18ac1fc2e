"""Accounts for the people whom an archive names."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import chain, count
from typing import Any

from django.contrib.auth.models import User

PERSON_FIELDS = ("id", "username", "first_name", "last_name", "email", "is_active", "date_joined")


@dataclass(frozen=True)
class Account:
    user: User
    archived_as: str
    is_new: bool


def account_for(person: dict[str, Any]) -> Account:
    """Their own account where this server has it, else a new one with no password.

    The same name is not enough: it may be someone else's, who must not be let into the project.
    """
    user = User(**{name: person[name] for name in PERSON_FIELDS if name != "id"})
    user.clean_fields(exclude=["password", "email"])
    name = user.username
    for user.username in chain([name], (f"{name[:140]}-{number}" for number in count(2))):
        holder = User.objects.filter(username__iexact=user.username).first()
        if holder is None:
            break
        if holder.date_joined == user.date_joined:
            return Account(holder, name, is_new=False)
    user.set_unusable_password()
    user.save()
    return Account(user, name, is_new=True)


def notes_on(accounts: Collection[Account]) -> list[str]:
    notes = [
        f"“{one.archived_as}” is another account on this server, so the archive's is “{one.user.username}”."
        for one in accounts
        if one.user.username != one.archived_as
    ]
    if new := [one.user.username for one in accounts if one.is_new]:
        notes.append(f"These new accounts need a password link from the Team page: {', '.join(new)}.")
    return notes
