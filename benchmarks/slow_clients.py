"""Judging's latency and the server's memory, beside stalled uploads and paused downloads."""

import argparse
import tempfile
import time
from contextlib import ExitStack

import psutil

from benchmarks.judging import SLUG, Annotator, inside, measure, new_site
from tests.slow_clients import paused_download, stalled_upload

DOCUMENT_BYTES = 5000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--uploads", type=int, default=200)
    parser.add_argument("--downloads", type=int, default=20)
    parser.add_argument("--export-mb", type=int, default=150)
    parser.add_argument("--pairs", type=int, default=20_000)
    parser.add_argument("--seconds", type=float, default=5)
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder, new_site(folder) as site, ExitStack() as clients:
        tokens = inside(site, f"build({options.pairs}, 4)")
        with (site.folder / "large.csv").open("w") as file:
            file.write("query_id,query,doc_id,text\n")
            for number in range(options.export_mb * 10**6 // DOCUMENT_BYTES):
                file.write(
                    f"{number // 30},desk {number // 30},d{number},{'desk ' * (DOCUMENT_BYTES // 5)}\n"
                )
        site.run("ingest", "large", "large.csv")
        engineer = site.token("engineer", "large", "engineer")
        server = psutil.Process(site.serve("--no-worker").pid)

        def memory_mb() -> float:
            return sum(process.memory_info().rss for process in server.children(recursive=True)) / 10**6

        def row(name: str) -> None:
            annotators = [Annotator(site, token) for token in tokens]
            steps = [lambda annotator=annotator: annotator.judge(1) for annotator in annotators]
            result = measure(steps, options.seconds, time.process_time)
            print(
                f"| {name} | {result.median_ms:.1f} | {result.slowest_ms:.1f} | {memory_mb():.0f} |",
                flush=True,
            )

        print(f"Four annotators judge “{SLUG}” without a pause. A round is two requests.\n")
        print("| Beside | Median ms a round | 95th percentile | Server's memory, MB |\n|---|--:|--:|--:|")
        row("Nothing")
        for _ in range(options.uploads):
            clients.enter_context(stalled_upload(site, "large", engineer))
        downloads = [
            clients.enter_context(paused_download(site, "large", engineer)) for _ in range(options.downloads)
        ]
        row(f"{options.uploads} stalled uploads, {options.downloads} exports being made")
        for download in downloads:
            download.recv(1)
        row("The same, once every export has begun")


if __name__ == "__main__":
    main()
