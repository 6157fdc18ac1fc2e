"""Checking, changing and resetting passwords."""

from axes.utils import reset as forget_failures
from django.contrib.auth import authenticate
from django.contrib.auth.models import User
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.http import HttpRequest

from projects.errors import Refusal
from projects.models import Membership, PasswordLink, Role
from projects.models.links import dead_link

LINK_DAYS = 2


def user_with_password(request: HttpRequest, username: str, password: str) -> User | None:
    """Shares its count of failures with the sign-in page."""
    # Without the body, because the throttle stores a failed request's form, new passwords and all.
    attempt = HttpRequest()
    attempt.META = request.META
    user = authenticate(attempt, username=username, password=password)
    if getattr(attempt, "axes_locked_out", False):
        message = "Too many wrong passwords for this username. Wait a few minutes, then try again."
        raise Refusal(message, code="throttled", status=429)
    if user:
        forget_failures(ip=getattr(attempt, "axes_ip_address", None), username=username)
    return user


def change_password(request: HttpRequest, user: User, current_password: str, new_password: str) -> None:
    if not user_with_password(request, user.username, current_password):
        raise ValidationError({"current_password": "That is not your current password."})
    _take_password(user, new_password)
    user.save(update_fields=["password"])
    PasswordLink.objects.filter(user=user).delete()


def may_reset(admin: User, user: User) -> bool:
    """Whoever holds a link can take the account, so it must give them no right that they lack."""
    if admin == user or not admin.is_active:
        return False
    if admin.is_superuser:
        return True
    theirs = set(user.memberships.values_list("project", flat=True))
    administered = Membership.objects.filter(user=admin, role=Role.ADMIN).values_list("project", flat=True)
    return not user.is_superuser and bool(theirs) and theirs <= set(administered)


@transaction.atomic
def issue_password_link(user: User, *, by: User | None = None) -> PasswordLink:
    """Replaces any earlier link. The old password works until the link is used."""
    if by == user:
        raise PermissionDenied("Change your own password on your account page.")
    if by and not may_reset(by, user):
        raise PermissionDenied(
            f"{user.username} has rights outside the projects that you run. Ask the server's admin."
        )
    PasswordLink.objects.filter(user=user).delete()
    return PasswordLink.issue(LINK_DAYS, user=user, created_by=by)


def find_password_link(secret: str) -> PasswordLink:
    link = PasswordLink.find(secret)
    # Either person's rights may have changed since the link was made.
    if not link.user.is_active or (link.created_by and not may_reset(link.created_by, link.user)):
        raise dead_link()
    return link


def reset_password(link: PasswordLink, new_password: str) -> None:
    """Shuts out whoever held the account: the new password ends their sessions, and this their tokens."""
    user = link.user
    had_password = user.has_usable_password()
    _take_password(user, new_password)
    with transaction.atomic():
        link.use_up()
        user.save(update_fields=["password"])
        if had_password:
            user.api_tokens.all().delete()
    forget_failures(username=user.username)


def _take_password(user: User, new_password: str) -> None:
    """Hashing is slow, so this stays outside transactions."""
    try:
        validate_password(new_password, user)
    except ValidationError as error:
        raise ValidationError({"new_password": error.messages}) from None
    user.set_password(new_password)
