"""A server on loopback that answers as a test tells it to."""

import json
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Request:
    method: str
    path: str
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


@dataclass
class Reply:
    """`body` is a value to send as JSON, bytes, or an iterator of bytes to send piece by piece."""

    body: object = None
    status: int = 200
    headers: dict = field(default_factory=dict)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def respond(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, self.path, dict(self.headers), body)
        self.server.requests.append(request)
        reply = self.server.answer(request)
        reply = reply if isinstance(reply, Reply) else Reply(reply)
        if hasattr(reply.body, "__next__"):
            pieces, headers = reply.body, {"Connection": "close"}
        else:
            pieces = [reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()]
            headers = {"Content-Length": len(pieces[0])}
        with suppress(ConnectionError):
            self.send_response(reply.status)
            for name, value in (headers | reply.headers).items():
                self.send_header(name, str(value))
            self.end_headers()
            for piece in pieces:
                self.wfile.write(piece)

    do_GET = do_POST = do_PUT = do_DELETE = respond

    def log_message(self, *arguments):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


@contextmanager
def stand_in(answer):
    """`answer(request)` gives a `Reply` or a JSON value. The server has `address` and `requests`."""
    server = _Server(("127.0.0.1", 0), _Handler)
    server.answer, server.requests = answer, []
    server.address = f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield server
    finally:
        server.shutdown()
        server.server_close()
