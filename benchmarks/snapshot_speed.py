"""A snapshot beside a plain script that sends the same searches one at a time, on Metarank's MSRD.

The script asks for the same results, fields and features over one kept-alive connection, and only writes
the replies to a file. The snapshot also imports them. A delay in front of the engine stands for a network.
"""

import argparse
import asyncio
import multiprocessing
import socket
import tempfile
import time
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import httpx

from benchmarks.engine_site import movies_in


def relay(listener: socket.socket, port: int, delay: float) -> None:
    async def carry(reader: asyncio.StreamReader, writer: asyncio.StreamWriter, late: float) -> None:
        while piece := await reader.read(2**20):
            asyncio.get_running_loop().call_later(late, writer.write, piece)
        writer.close()

    async def join(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
        await asyncio.gather(carry(reader, far_writer, delay), carry(far_reader, writer, 0))

    async def serve() -> None:
        await (await asyncio.start_server(join, sock=listener)).serve_forever()

    asyncio.run(serve())


def plain_script(address: str, engine: Any, texts: list[str]) -> None:
    from connectors.engines.connection import read_setup, searcher_of
    from training.features.engine_search import SOLR, with_query

    setup = read_setup(searcher_of(engine))
    features = setup.feature_queries()
    if setup.kind == SOLR:
        listed = ["id", *engine.shown_fields, *(f"{name}:query(${name})" for name in features)]
        request = setup.search | features | {"rows": engine.top, "fl": ",".join(listed), "indent": "false"}
        path, sent_as = "select", "data"
    else:
        named = [{"bool": {"must": query, "_name": name}} for name, query in features.items()]
        request = setup.search | {"size": engine.top, "_source": engine.shown_fields}
        request["post_filter"] = {"bool": {"filter": {"match_all": {}}, "should": named}}
        path, sent_as = "_search?include_named_queries_score=true", "json"
    with httpx.Client(trust_env=False, timeout=60) as client, tempfile.TemporaryFile() as file:
        for text in texts:
            reply = client.post(f"{address}/{engine.index}/{path}", **{sent_as: with_query(request, text)})
            reply.raise_for_status().json()
            file.write(reply.content)


def compare(engine: Any, address: str, texts: list[str]) -> str:
    from django.conf import settings

    from annotations.importing.starting import import_files
    from connectors.engines.snapshots import start_snapshot
    from projects.jobs.inline import running_jobs_here
    from projects.models import Project

    kind = settings.SERVERS["live"].split()[0]
    settings.SERVERS["live"] = f"{kind} {address}"
    engine.pk, engine.project = (
        None,
        Project.objects.create(slug=f"speed-{Project.objects.count()}", name="Speed"),
    )
    engine.save()
    with tempfile.TemporaryDirectory() as folder:
        (queries := Path(folder, "queries.csv")).write_text(
            "query\n" + "".join(f'"{text}"\n' for text in texts)
        )
        import_files(engine.project, [queries])
    started = time.perf_counter()
    plain_script(address, engine, texts)
    between = time.perf_counter()
    with running_jobs_here():
        start_snapshot(engine)
    plain, ours = between - started, time.perf_counter() - between
    return f"{plain:.1f} s | {ours:.1f} s | {plain / ours:.1f}×"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("kind", choices=["opensearch", "solr"])
    parser.add_argument("--queries", type=int, default=400)
    parser.add_argument("--delays", type=float, nargs="+", default=[0, 10, 40], metavar="MS")
    options = parser.parse_args()
    with movies_in(options.kind, options.folder) as engine:
        from django.conf import settings

        direct = settings.SERVERS["live"].split()[1]
        texts = list(engine.project.queries.exclude(text__contains='"').values_list("text", flat=True))
        texts, others = texts[: options.queries], texts[-options.queries :]
        # Java is slow until it has compiled itself.
        plain_script(direct, engine, others)
        print("| Round trip added | Plain script | Snapshot | Times as fast |\n|--:|--:|--:|--:|")
        for delay in options.delays:
            listener, port = socket.create_server(("127.0.0.1", 0)), urlsplit(direct).port
            network = multiprocessing.Process(target=relay, args=(listener, port, delay / 1000), daemon=True)
            network.start()
            delayed = direct.replace(f":{port}", f":{listener.getsockname()[1]}")
            print(f"| {delay:g} ms | {compare(engine, delayed if delay else direct, texts)} |", flush=True)
            network.kill()


if __name__ == "__main__":
    main()
