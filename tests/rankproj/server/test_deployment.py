"""The commands of docker-compose.yml as plain processes, and the settings for an HTTPS proxy."""

import json
import subprocess
from pathlib import Path

import httpx
import yaml

from tests.building import write_letor
from tests.harness import is_listening, wait_for

SERVICES = yaml.safe_load((Path(__file__).parents[3] / "docker-compose.yml").read_text())["services"]
OURS = {name: service for name, service in SERVICES.items() if "build" in service}


def test_every_service_is_checked_and_none_has_a_default_secret():
    assert all("healthcheck" in service for service in SERVICES.values())
    assert SERVICES["postgres"]["environment"]["POSTGRES_PASSWORD"].startswith("${POSTGRES_PASSWORD:?")
    assert [port[:10] for service in SERVICES.values() for port in service.get("ports", [])] == ["127.0.0.1:"]


def test_settings_in_the_env_file_reach_every_service_and_postgresql_has_shared_memory():
    assert all(".env" in [file["path"] for file in service["env_file"]] for service in OURS.values())
    assert SERVICES["postgres"]["shm_size"] == "1gb"


def test_two_workers_share_one_run(site, postgres, redis):
    site.env.update(DATABASE_URL=postgres.new_database(), REDIS_URL=redis.url)

    def here(words):
        return [word.replace("8000", str(site.port)).replace("0.0.0.0", "127.0.0.1") for word in words]

    for name, service in OURS.items():
        for _ in range(service.get("deploy", {}).get("replicas", 1)):
            site.start(*here(service["command"])[1:])
        if name == "web":
            wait_for(lambda: is_listening(site.port), "the web server")
    for check in {tuple(here(service["healthcheck"]["test"][1:])) for service in OURS.values()}:
        program = site.program if check[0] == "tiebreak" else check[0]
        subprocess.run([program, *check[1:]], env=site.env, check=True, capture_output=True)

    with site.api("shop", site.token("engineer", "shop", "engineer")) as api:
        rows = write_letor(site.folder / "shop.txt", queries=300).read_bytes()
        url = f"imports/{api.post('imports/', files={'file': ('shop.txt', rows)}).json()['id']}/"
        wait_for(lambda: api.get(url).json()["status"] == "published", "the import")
        url = f"runs/{api.post('runs/', json={'kind': 'auto'}).json()['id']}/"
        wait_for(lambda: api.get(url).json()["status"] not in ("queued", "running"), "the run", seconds=300)
        assert api.get(url).json()["status"] == "done"
        report = api.get("evaluation/").json()
        assert report["ndcg"] > report["chance"] + 0.1
        assert len(api.post("rank/", json={"query_id": "1"}).json()["results"]) == 8

    processes = site.python(
        "import json; from projects.models import Job\n"
        "print(json.dumps([job.process for job in Job.objects.filter(kind='trial')]))"
    )
    assert len(set(json.loads(processes))) == 2


def test_behind_an_https_proxy(site):
    site.env["TIEBREAK_PUBLIC_URL"] = "https://tiebreak.example"
    site.run("check", "--deploy", "--fail-level", "WARNING")
    site.serve("--no-worker")
    with httpx.Client(base_url=site.url, headers={"Host": "tiebreak.example"}, trust_env=False) as proxy:
        assert proxy.get("/sign-in/").headers["Location"] == "https://tiebreak.example/sign-in/"
        proxy.headers["X-Forwarded-Proto"] = "https"
        form = proxy.get("/sign-in/")
        assert "Strict-Transport-Security" in form.headers
        token = form.cookies["csrftoken"]
        signed_in = proxy.post(
            "/sign-in/",
            data={"username": "admin", "password": site.admin_password(), "csrfmiddlewaretoken": token},
            headers={"Origin": "https://tiebreak.example", "Cookie": f"csrftoken={token}"},
        )
        cookies = signed_in.headers.get_list("Set-Cookie")
        assert any(cookie.startswith("sessionid=") and "Secure" in cookie for cookie in cookies)
        assert proxy.get("/sign-in/", headers={"Host": "other.example"}).status_code == 400
