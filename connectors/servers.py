"""The servers that the admin allows, each by one environment variable:

    TIEBREAK_SERVER_SHOP="opensearch https://search.example.com:9200 key=SHOP_LOGIN auth=basic"

Projects store only the name, here `shop`. The kind is the admin's to give because it decides what
may be asked of the server: an engineer can search an engine, and cannot send it any request they like.
"""

import base64
import os
import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings

from projects.errors import Refusal
from projects.models import Project

ENGINE_KINDS = ("opensearch", "elasticsearch", "solr", "http")
MODEL_KIND = "chat"
KINDS = (*ENGINE_KINDS, MODEL_KIND)

# What each option looks like, and the same in words.
_OPTIONS = {
    "key": (r"[A-Z_][A-Z0-9_]*", "the name of the environment variable that holds the key"),
    "auth": (r"bearer|basic|apikey|header:[A-Za-z0-9-]+", "bearer, basic, apikey or header:NAME"),
    "concurrency": (r"[1-9][0-9]?", "a number of requests from 1 to 99"),
    "timeout": (r"[1-9][0-9]{0,3}|0\.[0-9]*[1-9]", "a number of seconds"),
    "projects": (r"[\w-]+(,[\w-]+)*", "project slugs with commas between them"),
}


@dataclass(frozen=True)
class Server:
    name: str
    kind: str
    address: str
    key_variable: str = ""
    auth: str = "bearer"
    concurrency: int = 8
    timeout: float = 60
    # Empty where every project may use it.
    projects: tuple[str, ...] = ()

    def credentials(self) -> dict[str, str]:
        """The header that carries the key, which is read from the environment each time."""
        if not self.key_variable:
            return {}
        key = self._key()
        if not key or not key.isprintable() or not (key.isascii() or self.auth == "basic"):
            raise _misconfigured(self.name, "The variable that its `key` names is not set, or holds no key.")
        if self.auth.startswith("header:"):
            return {self.auth.removeprefix("header:"): key}
        schemes = {"bearer": f"Bearer {key}", "apikey": f"ApiKey {key}", "basic": f"Basic {_base64(key)}"}
        return {"Authorization": schemes[self.auth]}

    def without_key(self, content: bytes, shortest: int = 1) -> bytes:
        """Some servers quote the key in what they send back."""
        key = self._key()
        if len(key) >= shortest:
            for secret in (key, _base64(key)):
                content = content.replace(secret.encode(), b"[key]")
        return content

    def _key(self) -> str:
        return os.environ.get(self.key_variable, "").strip() if self.key_variable else ""


def allowed_servers(project: Project, kinds: Collection[str]) -> list[Server]:
    servers = [_read(name, line) for name, line in sorted(settings.SERVERS.items())]
    return [
        server
        for server in servers
        if server.kind in kinds and (not server.projects or project.slug in server.projects)
    ]


def allowed_server(project: Project, name: str, kinds: Collection[str]) -> Server:
    servers = {server.name: server for server in allowed_servers(project, kinds)}
    if name.lower() in servers:
        return servers[name.lower()]
    known = f"It may use: {', '.join(servers)}. " if servers else ""
    raise Refusal(
        f"This project may not use a server named “{name}” for that. {known}The server's admin allows one "
        f'by setting TIEBREAK_SERVER_NAME="{"|".join(kinds)} ADDRESS" in the environment.',
        code="server_not_allowed",
    )


def _read(name: str, line: str) -> Server:
    """Its messages never quote the line, in which someone may have put the key itself."""
    kind, address, *words = [*line.split(), "", ""]
    if kind.lower() not in KINDS:
        raise _misconfigured(name, f"It must begin with one of {', '.join(KINDS)}, and then the address.")
    if not re.fullmatch(r"https?://[^\s/@?#]+(/[^\s?#]*)?", address) or not _has_host(address):
        raise _misconfigured(
            name, "Its address must be http(s)://HOST[:PORT][/PATH], with no password in it."
        )
    options: dict[str, Any] = {}
    for word in filter(None, words):
        option, _, value = word.partition("=")
        if option not in _OPTIONS:
            raise _misconfigured(name, f"Its options are {', '.join(_OPTIONS)}, each written NAME=VALUE.")
        pattern, meaning = _OPTIONS[option]
        if not re.fullmatch(pattern, value):
            raise _misconfigured(name, f"Its `{option}` must be {meaning}.")
        options[option] = value
    return Server(
        name=name,
        kind=kind.lower(),
        address=address.rstrip("/"),
        key_variable=options.get("key", ""),
        auth=options.get("auth", Server.auth),
        concurrency=int(options.get("concurrency", Server.concurrency)),
        timeout=float(options.get("timeout", Server.timeout)),
        projects=tuple(filter(None, options.get("projects", "").split(","))),
    )


def _has_host(address: str) -> bool:
    try:
        parts = urlsplit(address)
        return bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def _base64(text: str) -> str:
    return base64.b64encode(text.encode()).decode()


def _misconfigured(name: str, problem: str) -> Refusal:
    return Refusal(
        f"The server's admin must correct TIEBREAK_SERVER_{name.upper()}. {problem}",
        code="server_misconfigured",
        status=409,
    )
