"""NDCG@10 of a model while it runs in a real engine, on a folder with Metarank's MSRD."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.engine_site import movies_in
from rankmath.intervals import mean_interval, paired_test


def measure(engine: Any, training_queries: int | None) -> None:
    # These need Django to be set up.
    from annotations.data.current_ranking import current_ranking
    from annotations.data.features import load_features
    from annotations.data.rankings import load_scores
    from connectors.engines.installing import install
    from connectors.engines.snapshots import start_snapshot
    from connectors.engines.targets import target_of
    from connectors.engines.verifying import served_results, verify
    from evaluation.held_out.scoring import load_held_out
    from projects.jobs.inline import running_jobs_here
    from training.runs.starting import start_run

    project = engine.project
    training = project.queries.filter(split="train").order_by("twin_key")
    if training_queries:
        training.exclude(pk__in=list(training.values_list("pk", flat=True)[:training_queries])).update(
            retired=True
        )
    with running_jobs_here():
        start_snapshot(engine)
    with running_jobs_here():
        start_run(project, {"for_export": True})
    target = target_of(project, None, f"{engine.index}-model")
    install(target)
    version = target.model.version
    print(f"{version.kind}, {len(engine.features)} features, {version.pair_set.summary['queries']} queries.")
    print(verify(target)["verdict"])

    held_out = load_held_out(project)
    index, texts = held_out.index, dict(project.queries.values_list("pk", "text"))
    row_of = {
        key: row
        for row, key in enumerate(zip(index.query_pks[index.query_of_row], index.doc_ids, strict=True))
    }
    served = np.full(len(index), np.nan)
    client = target.connection.searcher.client
    for query_pk, results in client.each(
        lambda pk: served_results(target, texts[pk]), index.query_pks.tolist()
    ):
        for place, found in enumerate(results):
            if (query_pk, found.doc_id) in row_of:
                served[row_of[query_pk, found.doc_id]] = -place

    first_stage = load_scores(current_ranking(project), index)
    title = load_features(index, [project.fields.get(name="bm25_title")])[:, 0].astype(float)
    scores = {
        "The model in the engine, reordering the top 50": served,
        "The proposed search alone": first_stage,
        "BM25 of the title, reordering the top 50": np.where(np.isnan(first_stage), np.nan, title),
        "The model here, on every judged film": load_scores(version.ranking, index),
        "BM25 of the title, on every judged film": title,
    }
    ndcg = {label: held_out.ndcg(values) for label, values in scores.items()}
    plain = ndcg["The proposed search alone"]
    print(f"\n{np.sum(~np.isnan(plain))} held-out queries.\n")
    print("| Ranking | NDCG@10 | 95% interval | Lead over the search (95% interval) |\n|---|--:|--:|--:|")
    for label, values in ndcg.items():
        mean, lead = mean_interval(values, (0, 1)), paired_test(values, plain)
        compared = f"{lead.difference:+.3f} ({lead.low:+.3f} to {lead.high:+.3f})"
        print(f"| {label} | {mean.mean:.4f} | {mean.low:.3f} to {mean.high:.3f} | {compared} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("kind", choices=["opensearch", "solr"])
    parser.add_argument(
        "--training-queries", type=int, help="use only this many; every held-out one is scored"
    )
    options = parser.parse_args()
    with movies_in(options.kind, options.folder) as engine:
        measure(engine, options.training_queries)


if __name__ == "__main__":
    main()
