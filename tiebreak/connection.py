"""Requests to the API: its errors as exceptions, and another try where that can do no harm."""

import time
from typing import Any

import httpx

# Between tries: together, long enough for a server to restart.
PAUSES = (0.5, 1, 2, 4, 8, 16)
_PASSING = {429, 502, 503, 504}
_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout)


class TiebreakError(Exception):
    """The server's own message. `status` is the HTTP status, or None where no request was refused."""

    def __init__(
        self,
        message: str,
        code: str = "failed",
        status: int | None = None,
        fields: dict[str, list[str]] | None = None,
        remedies: list[dict[str, Any]] | None = None,
    ) -> None:
        super().__init__(message)
        self.code, self.status, self.fields, self.remedies = code, status, fields or {}, remedies or []


class Connection:
    def __init__(self, url: str, token: str) -> None:
        if not url.lower().startswith(("http://", "https://")):
            raise TiebreakError("Set TIEBREAK_URL to the server's address, such as http://127.0.0.1:8000.")
        if not (token and token.isascii() and token.isprintable()):
            raise TiebreakError("Set TIEBREAK_TOKEN to an API token. Your account page makes one.")
        try:
            self._http = httpx.Client(
                base_url=f"{url.rstrip('/').removesuffix('/api/v1')}/api/v1/",
                headers={"Authorization": f"Token {token}"},
                timeout=httpx.Timeout(300, connect=10),
            )
        except httpx.InvalidURL as error:
            raise TiebreakError(f"The server's address is not valid: {error}") from None

    def close(self) -> None:
        self._http.close()

    def send(
        self, method: str, path: str, *, repeatable: bool = False, stream: bool = False, **content: Any
    ) -> httpx.Response:
        """A request that may have arrived is sent again only if it reads, or is `repeatable`."""
        repeatable, pauses = repeatable or method == "GET", list(PAUSES)
        while True:
            try:
                response = self._http.send(self._http.build_request(method, path, **content), stream=stream)
                if response.is_success:
                    return response
                response.read()
                failure, may_repeat = _refusal(response), repeatable and response.status_code in _PASSING
            except httpx.TransportError as error:
                failure, may_repeat = self.lost(error), repeatable or isinstance(error, _NEVER_SENT)
            if not (may_repeat and pauses):
                raise failure
            time.sleep(pauses.pop(0))

    def lost(self, error: httpx.TransportError) -> TiebreakError:
        place = self._http.base_url.netloc.decode()
        return TiebreakError(f"No whole answer came from {place}: {str(error) or 'timed out'}", "unreachable")


def body_of(response: httpx.Response) -> Any:
    try:
        return response.json() if response.content else None
    except ValueError:
        raise _not_the_api(response) from None


def _refusal(response: httpx.Response) -> TiebreakError:
    try:
        error = response.json()["error"]
        details = error.get("fields"), error.get("remedies")
        return TiebreakError(error["message"], error["code"], response.status_code, *details)
    except (ValueError, LookupError, TypeError, AttributeError):
        return _not_the_api(response)


def _not_the_api(response: httpx.Response) -> TiebreakError:
    moved = f" It points to {response.headers['Location']}." if response.has_redirect_location else ""
    message = (
        f"{response.url.netloc.decode()} answered {response.status_code} {response.reason_phrase}, "
        f"and not as Tiebreak's API does.{moved} Check the server's address."
    )
    return TiebreakError(message, "not_the_api", response.status_code)
