"""What the forms of these pages share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.http import HttpRequest, QueryDict


def posted(request: HttpRequest) -> QueryDict | None:
    return request.POST if request.method == "POST" else None


@contextmanager
def errors_shown_on(form: forms.BaseForm) -> Iterator[None]:
    """The functions that pages share with the API name the fields that they object to."""
    try:
        yield
    except ValidationError as error:
        form.add_error(None, error)


def password_field(label: str, autocomplete: str, help_text: str = "") -> forms.CharField:
    widget = forms.PasswordInput({"autocomplete": autocomplete})
    return forms.CharField(label=label, strip=False, widget=widget, help_text=help_text)


def name_field(label: str) -> forms.CharField:
    """For typing the name of what will be lost, which the browser must not fill in."""
    attributes = {"autocomplete": "off", "autocapitalize": "none", "spellcheck": "false", "dir": "auto"}
    return forms.CharField(label=label, widget=forms.TextInput(attributes))


PASSWORD_RULES = "At least 8 characters, and not a common password, a number or your username."


class NewPasswordForm(forms.Form):
    new_password = password_field("New password", "new-password", PASSWORD_RULES)
    again = password_field("The same again", "new-password")

    def clean_again(self) -> Any:
        if self.cleaned_data["again"] != self.data.get("new_password"):
            raise ValidationError("The two passwords differ.")
        return self.cleaned_data["again"]
