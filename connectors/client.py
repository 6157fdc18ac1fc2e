"""The one HTTP client. It stays under an allowed address, and bounds time, size and concurrency."""

import random
import re
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import cache
from typing import Any, TypeVar
from urllib.parse import unquote, urlsplit

import orjson
import urllib3
from urllib3.exceptions import HTTPError, NewConnectionError, SSLError
from urllib3.exceptions import TimeoutError as TimedOut

from connectors.servers import Server
from projects.errors import Refusal

ATTEMPTS = 4
FIRST_PAUSE_SECONDS = 0.5
LONGEST_PAUSE_SECONDS = 60
MAX_REPLY_BYTES = 64 * 1024 * 1024
_WORTH_REPEATING = {408, 429, 500, 502, 503, 504, 529}
_QUOTED_CHARACTERS = 400

Item = TypeVar("Item")
Result = TypeVar("Result")


class ServerFailure(Refusal):
    """A request that got no usable answer. `transient` says that the same request may yet work."""

    def __init__(
        self, message: str, *, reply_status: int = 0, transient: bool = False, retry_after: float = 0
    ) -> None:
        super().__init__(message, code="server_failed", status=424)
        self.reply_status = reply_status
        self.transient = transient
        self.retry_after = retry_after


class Client:
    """Safe to share between threads. Give a page's request `attempts=1` and a short `timeout`."""

    def __init__(self, server: Server, *, attempts: int = ATTEMPTS, timeout: float | None = None) -> None:
        self.server = server
        self._attempts = attempts
        self._timeout = min(server.timeout, timeout or server.timeout)
        self._headers = {"Accept": "application/json", "User-Agent": "Tiebreak", **server.credentials()}
        self._stopped = threading.Event()

    def request(
        self,
        method: str,
        path: str = "",
        body: Any = None,
        *,
        content_type: str = "application/json",
        read: Callable[[Any], Any] = lambda reply: reply,
    ) -> Any:
        """Sends `body` (bytes, or a value as JSON) to the address plus `path`, and gives `read(reply)`.

        `read` may raise a transient `ServerFailure` to have the request repeated.
        """
        target = self._target(path)
        content = body if body is None or isinstance(body, bytes) else orjson.dumps(body)
        headers = self._headers if content is None else {**self._headers, "Content-Type": content_type}
        attempt = 0
        while True:
            attempt += 1
            try:
                return read(self._send(method, target, content, headers))
            except ServerFailure as failure:
                if not failure.transient or attempt >= self._attempts:
                    raise
                # Random, so that requests which were refused together do not return together.
                pause = FIRST_PAUSE_SECONDS * 2 ** (attempt - 1) * random.uniform(1, 1.5)
                if self._stopped.wait(min(max(pause, failure.retry_after), LONGEST_PAUSE_SECONDS)):
                    raise

    def each(
        self,
        ask: Callable[[Item], Result],
        items: Iterable[Item],
        waiting: Callable[[], None] = lambda: None,
    ) -> Generator[tuple[Item, Result | ServerFailure], None, None]:
        """Runs `ask` on several items at once, and gives each with its result or failure, in their order.

        `ask` runs in other threads, so it must leave the database alone. `waiting` is called in this one
        while nothing arrives, which lets a job notice that it was cancelled. Leaving the loop drops the rest.
        """

        def outcome(item: Item) -> tuple[Item, Result | ServerFailure]:
            try:
                return item, ask(item)
            except ServerFailure as failure:
                return item, failure

        def oldest() -> tuple[Item, Result | ServerFailure]:
            while not wait([pending[0]], timeout=0.5).done:
                waiting()
            return pending.popleft().result()

        pending: deque[Future[tuple[Item, Result | ServerFailure]]] = deque()
        threads = ThreadPoolExecutor(self.server.concurrency)
        try:
            for item in items:
                pending.append(threads.submit(outcome, item))
                if len(pending) >= 8 * self.server.concurrency:
                    yield oldest()
            while pending:
                yield oldest()
        finally:
            if pending:
                self._stopped.set()
            threads.shutdown(wait=False, cancel_futures=True)

    def _target(self, path: str) -> str:
        folders = unquote(unquote(path.partition("?")[0]))
        if path[:1] not in ("", "/", "?") or re.search(r"(^|[/\\])\.\.([/\\;]|$)", folders):
            raise Refusal(f"A request must stay under the address of “{self.server.name}”.")
        target = urlsplit(self.server.address).path + path
        return "/" + target.lstrip("/")

    def _send(self, method: str, target: str, content: bytes | None, headers: dict[str, str]) -> Any:
        who = f"“{self.server.name}”"
        try:
            response = _connections(self.server).urlopen(
                method,
                target,
                content,
                headers,
                retries=False,
                redirect=False,
                assert_same_host=False,
                timeout=urllib3.Timeout(total=self._timeout),
                preload_content=False,
            )
            reply = self._whole_body(response)
        except NewConnectionError:
            raise ServerFailure(f"{who} cannot be reached. Is it running?", transient=True) from None
        except TimedOut:
            raise ServerFailure(f"{who} did not answer in {self._timeout:g} s.", transient=True) from None
        except SSLError as error:
            raise ServerFailure(f"There is no secure connection to {who}: {error}") from None
        except HTTPError:
            raise ServerFailure(f"The connection to {who} broke.", transient=True) from None
        if response.status >= 300:
            explanation = _explanation(response.status, self.server.without_key(reply))
            retry_after = response.headers.get("Retry-After", "")
            raise ServerFailure(
                f"{who} answered {response.status}. {explanation}".strip(),
                reply_status=response.status,
                transient=response.status in _WORTH_REPEATING,
                retry_after=float(retry_after) if retry_after.isdecimal() else 0,
            )
        try:
            # Local servers take any word for a key, and such a word may well occur in a document.
            return orjson.loads(self.server.without_key(reply, shortest=8))
        except orjson.JSONDecodeError:
            raise ServerFailure(f"{who} answered with something other than JSON.") from None

    def _whole_body(self, response: urllib3.BaseHTTPResponse) -> bytes:
        """A socket's time-out starts again with every byte, so a reply that trickles needs a deadline."""
        deadline, body = time.monotonic() + self._timeout, bytearray()
        try:
            while piece := response.read1(256 * 1024, decode_content=True):
                body += piece
                if len(body) > MAX_REPLY_BYTES:
                    limit = f"{MAX_REPLY_BYTES / 2**20:g} MB"
                    raise ServerFailure(f"“{self.server.name}” sent more than {limit}. Ask for less.")
                if time.monotonic() > deadline:
                    raise TimedOut
        except BaseException:
            response.close()
            raise
        finally:
            response.release_conn()
        return bytes(body)


@cache
def _connections(server: Server) -> urllib3.HTTPConnectionPool:
    """Tied to one host, and shared, so that two jobs in a process together keep to the concurrency."""
    return urllib3.connection_from_url(server.address, maxsize=server.concurrency, block=True)


def _explanation(status: int, reply: bytes) -> str:
    if status < 400:
        return "It redirects, and redirects are not followed: the admin must allow the final address."
    if status == 401:
        # Such replies tend to quote a part of the key.
        return "It wants a key, or refuses the one that the server's admin gave."
    try:
        return error_text(orjson.loads(reply))
    except orjson.JSONDecodeError:
        return error_text(re.sub(r"<[^>]{0,200}>", " ", reply[:4000].decode(errors="replace")))


def error_text(error: Any) -> str:
    """The sentence inside an error, wherever Lucene's engines and OpenAI's API keep it."""
    if isinstance(error, list) and error:
        return error_text(error[0])
    if isinstance(error, dict):
        for key in ("error", "root_cause", "reason", "msg", "message", "detail"):
            if error.get(key):
                return error_text(error[key])
    return " ".join(str(error).replace("\0", " ").split())[:_QUOTED_CHARACTERS]
