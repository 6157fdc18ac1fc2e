"""How much of its allowed concurrency a model judge keeps busy, against a stand-in that takes a second."""

import argparse
import tempfile
import time
from pathlib import Path

from tests.connectors.judges.chat_models import completion
from tests.connectors.stand_in import Request, stand_in
from tests.harness import Site


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--concurrency", type=int, nargs="+", default=[8, 64])
    parser.add_argument("--seconds", type=int, default=20, help="the least time that each run can take")
    options = parser.parse_args()
    spans: list[tuple[float, float]] = []

    def answer(request: Request) -> object:
        started = time.monotonic()
        time.sleep(1)
        spans.append((started, time.monotonic()))
        return completion(("It fits better.", "A"))

    with tempfile.TemporaryDirectory() as folder, Site(folder) as site, stand_in(answer) as model:
        rows = [f"q{q},query {q},d{d},{'some words ' * 30}{d}" for q in range(200) for d in range(10)]
        (file := Path(folder) / "candidates.csv").write_text("\n".join(["query_id,query,doc_id,text", *rows]))
        site.run("ingest", "shop", file)
        for allowed in options.concurrency:
            spans.clear()
            site.env["TIEBREAK_SERVER_LLM"] = f"chat {model.address} concurrency={allowed}"
            judge = (f"judge-{allowed}", "--server", "llm", "--model", "stand-in")
            site.run(
                "judge", "shop", *judge, "--run", "--count", allowed * options.seconds // 2, "--audit", 0
            )
            starts, ends = zip(*spans, strict=True)
            busy = (sum(ends) - sum(starts)) / (max(ends) - min(starts))
            print(f"{allowed} allowed: {busy:.1f} busy ({busy / allowed:.1%}), over {len(spans):,} requests")


if __name__ == "__main__":
    main()
