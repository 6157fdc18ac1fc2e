"""What Tiebreak stands on: SQLite, Redis over TLS, and other programs' variables."""

import sqlite3
import subprocess

import pytest
from django.core.management import CommandError, call_command
from django.db import connection

from tests.harness import find_program, free_port, is_listening, skip_if_missing, wait_for


def test_an_old_sqlite_stops_a_command_before_it_starts(open_database, migrated_database, monkeypatch):
    open_database(migrated_database("sqlite"))
    assert connection.cursor().execute("PRAGMA fullfsync").fetchone() == (1,)
    connection.close()
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(CommandError, match=r"needs SQLite 3\.35"):
        call_command("ping")


@pytest.fixture
def redis_over_tls(tmp_path):
    """Its port, and its own certificate, which is for 127.0.0.1."""
    with skip_if_missing():
        redis = find_program("redis-server", install="redis-server")
        openssl = find_program("openssl", install="openssl")
    port, key, certificate = free_port(), tmp_path / "key", tmp_path / "certificate"
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=redis -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([openssl, *request.split(), "-keyout", key, "-out", certificate], check=True)
    options = f"--bind 127.0.0.1 --port 0 --tls-port {port} --tls-auth-clients no"
    command = [redis, *options.split(), "--tls-cert-file", certificate, "--tls-key-file", key]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL) as process:
        try:
            wait_for(lambda: is_listening(port), "Redis", seconds=30)
            yield port, certificate
        finally:
            process.kill()


def test_the_certificate_of_redis_is_checked_and_a_stray_broker_is_ignored(site, redis_over_tls):
    port, certificate = redis_over_tls
    site.env["CELERY_BROKER_URL"] = "memory://"

    def ping(host, options=""):
        site.env["REDIS_URL"] = f"rediss://{host}:{port}/0{options}"
        result = site.run("ping", check=False)
        return result.stdout + result.stderr

    assert "certificate verify failed" in ping("127.0.0.1")
    assert "mismatch" in ping("localhost", f"?ssl_ca_certs={certificate}")
    assert ping("127.0.0.1", f"?ssl_ca_certs={certificate}&ssl_cert_reqs=CERT_REQUIRED") == "ok\n"
