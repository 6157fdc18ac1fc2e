"""A form that is sent again, by a double click or a reload, is not acted on again. It gets the first reply.

Views and templates do nothing for this. Django draws every page with a new CSRF token, and `forms.js` adds a
mark for each time that the page is shown. So two requests are equal only if one repeats the other.
"""

import json
import logging
import time
import zlib
from base64 import urlsafe_b64encode
from collections.abc import Callable, Mapping
from datetime import timedelta

from cryptography.fernet import Fernet
from django.conf import settings
from django.db import DatabaseError, transaction
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.middleware.csrf import CSRF_TOKEN_LENGTH
from django.utils import timezone
from django.utils.crypto import salted_hmac

from projects.models import FormReceipt
from projects.web.error_pages import still_working

LONGEST_WAIT = timedelta(seconds=30)
PAUSE_SECONDS = 0.05

logger = logging.getLogger(__name__)


class SentForm:
    """What one browser sent to one address. A reply may show a token or sign someone in, so it is stored
    encrypted, with a key that is made from the request and kept nowhere.
    """

    def __init__(self, request: HttpRequest, cookies: Mapping[str, str]) -> None:
        browser = [
            cookies.get(name, "") for name in (settings.CSRF_COOKIE_NAME, settings.SESSION_COOKIE_NAME)
        ]
        files = [(file.name, file.size) for name in request.FILES for file in request.FILES.getlist(name)]
        sent = json.dumps([browser, request.get_full_path(), list(request.POST.lists()), files])
        secret = salted_hmac(__name__, sent, algorithm="sha512").digest()
        self.digest, self._cipher = secret[:32].hex(), Fernet(urlsafe_b64encode(secret[32:]))

    def encrypt(self, response: HttpResponse) -> bytes:
        cookies = [cookie.OutputString() for cookie in response.cookies.values()]
        parts = [response.status_code, dict(response.headers), cookies, response.content.decode("latin-1")]
        return self._cipher.encrypt(zlib.compress(json.dumps(parts).encode()))

    def decrypt(self, reply: bytes | memoryview) -> HttpResponse:
        status, headers, cookies, content = json.loads(zlib.decompress(self._cipher.decrypt(bytes(reply))))
        if "Location" in headers:
            response: HttpResponse = HttpResponseRedirect(headers["Location"], status=status, headers=headers)
        else:
            response = HttpResponse(content.encode("latin-1"), status=status, headers=headers)
        for cookie in cookies:
            response.cookies.load(cookie)
        return response


class RepeatedFormMiddleware:
    """It stands outside the middleware that sets cookies, since a browser drops the first of two replies."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        if not _is_from_a_page(request):
            return self.get_response(request)
        form = SentForm(request, request.COOKIES)
        while True:
            receipt, is_first = FormReceipt.objects.get_or_create(digest=form.digest)
            if is_first:
                return self._act(request, receipt)
            if receipt.reply is not None:
                return form.decrypt(receipt.reply)
            if timezone.now() > receipt.created_at + LONGEST_WAIT:
                # Its process may have died before or after the work, so acting again is not safe.
                return still_working(request)
            time.sleep(PAUSE_SECONDS)

    def _act(self, request: HttpRequest, receipt: FormReceipt) -> HttpResponseBase:
        response = self.get_response(request)
        try:
            if isinstance(response, HttpResponse) and response.status_code < 400:
                _keep(request, response)
            else:
                # What failed may be tried again, and a download changes nothing.
                receipt.delete()
        except DatabaseError as error:
            logger.warning("The reply to a form was not kept: %s", error)
        return response


def _is_from_a_page(request: HttpRequest) -> bool:
    """The body is looked at last, so that neither the API nor a stranger's upload is read here."""
    return (
        request.method == "POST"
        and not request.path.startswith("/api/")
        and settings.CSRF_COOKIE_NAME in request.COOKIES
        and len(request.POST.get("csrfmiddlewaretoken", "")) == CSRF_TOKEN_LENGTH
    )


def _keep(request: HttpRequest, response: HttpResponse) -> None:
    # Signing in changes the cookies, and a second click may come before or after the browser takes them.
    changed = request.COOKIES | {name: cookie.value for name, cookie in response.cookies.items()}
    forms = [SentForm(request, cookies) for cookies in (request.COOKIES, changed)]
    replies = {form.digest: form.encrypt(response) for form in forms}
    # By then the sign-in that sent a form has expired, so the form cannot be acted on again.
    expired = timezone.now() - timedelta(seconds=settings.SESSION_COOKIE_AGE)
    with transaction.atomic():
        for digest, reply in replies.items():
            FormReceipt.objects.update_or_create(digest=digest, defaults={"reply": reply})
        FormReceipt.objects.filter(created_at__lt=expired).delete()
