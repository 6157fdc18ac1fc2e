"""A real OpenSearch and a real Solr on loopback, for tests and benchmarks.

As a pytest plugin it starts each when a test first asks for it, and all processes of the run share it.
"""

import json
import os
import shutil
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import httpx
import psutil
import pytest
from filelock import FileLock

from tests.harness import IS_ROOT, MissingProgram, free_port, skip_if_missing, wait_for

PROGRAMS = Path(os.environ.get("TEST_PROGRAMS") or Path(__file__).parents[1] / ".programs")
INSTALL = ".ci/conda-install engines apache-solr=9.10.1 opensearch=3.5.0 openjdk=21"
# In so short a life, the optimising compiler costs more than it gives back.
SHORT_LIVED = "-XX:TieredStopAtLevel=1"
_JAVA = PROGRAMS / "engines/lib/jvm"
_LTR_CONFIG = """
  <queryParser name="ltr" class="org.apache.solr.ltr.search.LTRQParserPlugin"/>
</config>"""


def _home(name):
    home = PROGRAMS / "engines/libexec" / name
    if not home.exists():
        raise MissingProgram(f"{name} is not installed. Run: {INSTALL}")
    return home


def _launch(folder, command, ready_url, env, **options):
    with (folder / "log").open("wb") as log:
        process = subprocess.Popen(command, env=os.environ | env, stdout=log, stderr=log, **options)
    (folder / "pid").write_text(str(process.pid))

    def ready():
        assert process.poll() is None, (folder / "log").read_text()[-4000:]
        return httpx.get(ready_url, timeout=60, trust_env=False).is_success

    wait_for(ready, ready_url, seconds=300)


def start_opensearch(folder, java_options=SHORT_LIVED):
    """Gives its address. `stop(folder)` ends it."""
    installed, home, port = _home("opensearch"), folder / "home", free_port()
    # It writes under its home and refuses to run as root, so it gets a copy that another user can reach.
    copy = os.link if installed.stat().st_dev == folder.stat().st_dev else shutil.copy
    shutil.copytree(installed, home, copy_function=copy, ignore=shutil.ignore_patterns("config"))
    shutil.copytree(installed / "config", home / "config")
    shutil.copytree(_JAVA, folder / "java", copy_function=copy, symlinks=True, ignore=lambda *_: ["jmods"])
    for library in _JAVA.parent.glob("lib[zsg]*.so*"):
        shutil.copy(library, folder)
    for name in ("plugins", "data", "logs", "config", "extensions", "."):
        (home / name).mkdir(exist_ok=True)
        if IS_ROOT:
            shutil.chown(home / name, "nobody")
    settings = {
        "discovery.type": "single-node",
        "network.host": "127.0.0.1",
        "http.port": port,
        "transport.port": free_port(),
        "cluster.routing.allocation.disk.threshold_enabled": "false",
    }
    command = [home / "bin/opensearch", *(f"-E{name}={value}" for name, value in settings.items())]
    env = {
        "OPENSEARCH_JAVA_HOME": str(folder / "java"),
        "OPENSEARCH_JAVA_OPTS": f"-Xms384m -Xmx384m {java_options}",
    }
    address = f"http://127.0.0.1:{port}"
    user = "nobody" if IS_ROOT else None
    _launch(folder, command, f"{address}/_cluster/health?wait_for_status=yellow", env, user=user, cwd=home)
    return address


def start_solr(folder, java_options=SHORT_LIVED):
    """In cloud mode, where the model store has its limit. Its default configuration has the `ltr` parser."""
    installed, port = _home("apache-solr"), free_port()
    (home := folder / "home").mkdir()
    shutil.copytree(installed / "server/solr/configsets/_default/conf", folder / "conf")
    config = folder / "conf/solrconfig.xml"
    config.write_text(config.read_text().replace("</config>", _LTR_CONFIG))
    zookeeper = free_port()
    (home / "zoo.cfg").write_text(
        f"clientPort={zookeeper}\nclientPortAddress=127.0.0.1\nadmin.enableServer=false\n"
    )
    env = {
        "SOLR_JAVA_HOME": str(_JAVA),
        "SOLR_MODULES": "ltr",
        "SOLR_HEAP": "384m",
        "SOLR_HOST": "127.0.0.1",
        "SOLR_LOGS_DIR": str(folder),
        "SOLR_PID_DIR": str(folder),
        "SOLR_LOG_LEVEL": "WARN",
        "SOLR_REQUESTLOG_ENABLED": "false",
        "SOLR_SECURITY_MANAGER_ENABLED": "false",
        "STOP_PORT": str(free_port()),
        "SOLR_OPTS": f"{java_options} -Dsolr.default.confdir={folder / 'conf'}",
    }
    command = [
        installed / "bin/solr",
        "start",
        "-f",
        "--cloud",
        "--force",
        "-p",
        str(port),
        "--solr-home",
        home,
    ]
    address = f"http://127.0.0.1:{port}/solr"
    _launch(folder, command, f"{address}/admin/collections?action=LIST", env, cwd=folder)
    return address


STARTERS = {"opensearch": start_opensearch, "solr": start_solr}


def new_folder():
    folder = Path(tempfile.mkdtemp(prefix="tiebreak-engines-"))
    folder.chmod(0o755)
    return folder


def stop(folder):
    for pid_file in folder.rglob("pid"):
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(int(pid_file.read_text()))
            for one in [*process.children(recursive=True), process]:
                one.kill()
    shutil.rmtree(folder, ignore_errors=True)


_FOLDER = pytest.StashKey()


def pytest_configure(config):
    if hasattr(config, "workerinput"):
        config.stash[_FOLDER] = Path(config.workerinput["engines"])
    else:
        config.stash[_FOLDER] = folder = new_folder()
        config.add_cleanup(lambda: stop(folder))


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node):
    node.workerinput["engines"] = str(node.config.stash[_FOLDER])


@pytest.fixture(scope="session")
def engine_address(pytestconfig):
    """By kind. TEST_OPENSEARCH and TEST_SOLR name ones that are running already, and may be written to."""

    def address_of(kind):
        if running := os.environ.get(f"TEST_{kind.upper()}"):
            return running
        folder = pytestconfig.stash[_FOLDER] / kind
        with skip_if_missing(), FileLock(folder.with_suffix(".lock")):
            if not (folder / "address").exists():
                folder.mkdir(exist_ok=True)
                (folder / "address").write_text(STARTERS[kind](folder))
        return (folder / "address").read_text()

    return address_of


def make_index(kind, address, name, documents, shards=1):
    """Text goes in the engine's default text type, and a document's `id` is its key."""
    with httpx.Client(base_url=address, timeout=300, trust_env=False) as engine:
        (_solr_collection if kind == "solr" else _opensearch_index)(engine, name, documents, shards)


def _opensearch_index(engine, name, documents, shards):
    fractions = {"fractions": {"match_mapping_type": "long", "mapping": {"type": "double"}}}
    settings = {"number_of_shards": shards, "number_of_replicas": 0}
    engine.put(
        name, json={"settings": settings, "mappings": {"dynamic_templates": [fractions]}}
    ).raise_for_status()
    lines = [line for one in documents for line in ({"index": {"_id": one["id"]}}, one)]
    content = "".join(json.dumps(line) + "\n" for line in lines)
    reply = engine.post(
        f"{name}/_bulk?refresh=true", content=content, headers={"Content-Type": "application/x-ndjson"}
    )
    assert not reply.raise_for_status().json()["errors"]


def _solr_collection(engine, name, documents, shards):
    engine.get(
        "admin/collections", params={"action": "CREATE", "name": name, "numShards": shards}
    ).raise_for_status()
    examples = {field: value for one in documents for field, value in one.items() if field != "id"}
    fields = [
        {"name": field, "type": "text_general" if isinstance(value, str | list) else "pdouble"}
        for field, value in examples.items()
    ]
    engine.post(f"{name}/schema", json={"add-field": fields}).raise_for_status()

    def holds_them_all():
        # Just after a change of schema, a shard has been seen to end up without its documents.
        engine.post(f"{name}/update", json=documents)
        engine.post(f"{name}/update", json={"commit": {}})
        found = engine.get(f"{name}/select", params={"q": "*:*", "rows": 0}).raise_for_status().json()
        return found["response"]["numFound"] == len(documents)

    wait_for(holds_them_all, "Solr to index the documents")
