"""Clients that stop halfway through a request to a `Site`. Each gives its open socket."""

import socket

FORM = "multipart/form-data; boundary=part"


def _begin(site, request, token, headers="", body=b""):
    client = socket.socket()
    client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 65536)
    client.settimeout(120)
    client.connect(("127.0.0.1", site.port))
    head = f"{request} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Token {token}\r\n{headers}\r\n"
    client.sendall(head.encode() + body)
    return client


def stalled_upload(site, project, token, *, sent=100_000, declared=10_000_000):
    part = b'--part\r\nContent-Disposition: form-data; name="file"; filename="a.csv"\r\n\r\nquery_id,doc_id\n'
    headers = f"Content-Type: {FORM}\r\nContent-Length: {declared}\r\n"
    return _begin(
        site, f"POST /api/v1/projects/{project}/imports/", token, headers, part + b"q,d\n" * (sent // 4)
    )


def paused_download(site, project, token):
    return _begin(site, f"GET /api/v1/projects/{project}/exports/candidates/", token, "Connection: close\r\n")
