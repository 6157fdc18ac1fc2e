"""Sending forms as a browser does: with the CSRF token and the address of the page that showed them."""

import re
from copy import deepcopy

from django.test import Client

SITE = "http://testserver"


def browser_of(user=None):
    browser = Client(enforce_csrf_checks=True)
    if user:
        browser.force_login(user, "django.contrib.auth.backends.ModelBackend")
    return browser


def token_in(page):
    return re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', page.text)[1]


class OpenPage:
    def __init__(self, browser, path):
        self.browser, self.path, self.token = browser, path, token_in(browser.get(path))

    def send(self, fields=None, to=None, **options):
        sent = {"csrfmiddlewaretoken": self.token, **(fields or {})}
        return self.browser.post(to or self.path, sent, headers={"Referer": SITE + self.path}, **options)

    def double_click(self, fields=None, to=None, *, first_reply_arrives=False):
        """Gives the page that the browser ends on."""
        cookies = deepcopy(self.browser.cookies)
        self.send(fields, to)
        if not first_reply_arrives:
            self.browser.cookies = cookies
        return self.send(fields, to, follow=True)
