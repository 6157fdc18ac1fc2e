"""`tiebreak ingest` and `tiebreak train` on MQ2008's five folds, by the clock, start-up included."""

import argparse
import json
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from tests.harness import Site


def timed(site: Site, *arguments: object) -> tuple[float, str]:
    start = time.perf_counter()
    output = site.run(*arguments).stdout
    return time.perf_counter() - start, output


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds mq2008")
    parser.add_argument("--folds", type=int, default=5, help="how many of the five folds to run")
    parser.add_argument("--kinds", nargs="+", default=["ranknet", "auto"])
    options = parser.parse_args()
    files = sorted((options.data.resolve() / "mq2008").glob("*.txt"))
    columns = "".join(f" `{kind}`, s | `{kind}`, NDCG@10 |" for kind in options.kinds)
    print(f"| Held out | Import, s |{columns}\n|---|" + "---:|" * (1 + 2 * len(options.kinds)))
    rows = []
    for held_out in files[: options.folds]:
        with TemporaryDirectory() as folder, Site(folder) as site:
            training = timed(site, "ingest", "mq", *(f for f in files if f != held_out), "--split", "train")
            row = [training[0] + timed(site, "ingest", "mq", held_out, "--split", "test")[0]]
            for kind in options.kinds:
                seconds, report = timed(site, "train", "mq", "--model", kind, "--json")
                row += [seconds, json.loads(report)["ndcg"]]
        rows.append(row)
        print(f"| {held_out.stem} | " + " | ".join(f"{value:.3f}" for value in row) + " |", flush=True)
    print("| Mean | " + " | ".join(f"{value:.3f}" for value in np.mean(rows, axis=0)) + " |")


if __name__ == "__main__":
    main()
