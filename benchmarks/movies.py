"""Ranking from text alone, on a folder with corpus.jsonl.gz and judgments.tsv.gz (Metarank's MSRD)."""

import argparse
import os
import tempfile
import time
from pathlib import Path

import django
import numpy as np
from django.core.management import call_command

import rankmath
from rankmath.intervals import mean_interval, paired_test
from rankmath.metrics.fusion import best_features, reciprocal_rank_fusion

# The 8-bit form of the model, which is quicker on a CPU.
EMBEDDING_MODEL = "Xenova/all-MiniLM-L6-v2/onnx/model_quantized.onnx"


def measure(folder: Path, embedding_model: str, queries: int | None) -> None:
    # These need Django to be set up.
    from annotations.data.rankings import load_scores
    from annotations.importing.starting import import_files
    from annotations.index import load_index
    from evaluation.held_out.scoring import load_held_out
    from projects.jobs.inline import running_jobs_here
    from projects.models import Project
    from training.features import compute_features
    from training.runs.pair_sets import load_dataset
    from training.runs.starting import start_run
    from training.runs.versions import load_recipe, versions_of

    project = Project.objects.create(slug="movies", name="Movies")
    import_files(project, [folder / "corpus.jsonl.gz", folder / "judgments.tsv.gz"])
    if queries:
        project.queries.exclude(pk__in=load_index(project).query_pks[:queries].tolist()).update(retired=True)
    held_out = load_held_out(project)
    offsets, scores, seconds = held_out.index.offsets, {}, {}

    def train(label: str) -> None:
        started = time.perf_counter()
        with running_jobs_here():
            start_run(project, {"kind": "ranknet"})
        seconds[label] = time.perf_counter() - started
        scores[label] = load_scores(versions_of(project)[0].ranking, held_out.index)

    train("Linear RankNet, from the two files alone")
    if embedding_model:
        project.embedding_model = embedding_model
        project.save()
        train("Linear RankNet, all features with embeddings")

    version = versions_of(project)[0]
    recipe, data = load_recipe(version), load_dataset(version.pair_set)
    features = compute_features(held_out.index, recipe)
    columns = list(recipe.of_kind("bm25"))
    best = columns[best_features(data.features[:, columns], data.grades, data.offsets)[0].column]
    whole = recipe.column_of["bm25(all text)"]
    bm25 = f"`{recipe.names[best]}`, the best BM25 on training queries"
    scores[bm25] = features[:, best]
    legs = [best, *recipe.of_kind("dense", "maxsim")]
    for column in dict.fromkeys([whole, *legs]):
        if column != best:
            scores[f"`{recipe.names[column]}`"] = features[:, column]
    if embedding_model:
        scores["Reciprocal-rank fusion of the three legs"] = reciprocal_rank_fusion(
            features[:, legs], offsets
        )
        fit = rankmath.fit(
            data.features[:, legs],
            data.offsets,
            pairs=data.pairs,
            grades=data.grades,
            twins=data.twins,
            kind="ranknet",
        )
        scores["Linear RankNet on the three legs"] = fit.ranker.predict(features[:, legs], offsets)

    ndcg = {label: held_out.ndcg(values.astype(np.float64)) for label, values in scores.items()}
    print(f"{np.sum(~np.isnan(ndcg[bm25])):,} held-out queries, {data.query_count:,} in training.", end=" ")
    print(
        f"The legs are the best BM25, dense and MaxSim, by {embedding_model}.\n" if embedding_model else "\n"
    )
    print("| Ranking | NDCG@10 | 95% interval | Lead over BM25 (95% interval) | Features and training |")
    print("|---|--:|--:|--:|--:|")
    for label in sorted(ndcg, key=lambda label: -np.nanmean(ndcg[label])):
        mean, lead = mean_interval(ndcg[label], (0, 1)), paired_test(ndcg[label], ndcg[bm25])
        compared = "" if label == bm25 else f"{lead.difference:+.3f} ({lead.low:+.3f} to {lead.high:+.3f})"
        took = f"{seconds[label]:.0f} s" if label in seconds else ""
        print(f"| {label} | {mean.mean:.3f} | {mean.low:.3f} to {mean.high:.3f} | {compared} | {took} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--embedding-model", default=EMBEDDING_MODEL, help="a name or folder; '' for none")
    parser.add_argument("--cache", type=Path, help="a folder that keeps the embeddings for the next run")
    parser.add_argument("--queries", type=int, help="use only this many")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as data:
        if options.cache:
            options.cache.mkdir(parents=True, exist_ok=True)
            if any(options.cache.iterdir()):
                print("Embeddings that the cache holds are not computed again, nor timed.")
            Path(data, "embeddings").symlink_to(options.cache.resolve())
        os.environ.update(
            TIEBREAK_DATA_DIR=data, DATABASE_URL="", REDIS_URL="", DJANGO_SETTINGS_MODULE="rankproj.settings"
        )
        os.environ["TIEBREAK_EMBEDDING_MODELS"] = options.embedding_model
        django.setup()
        call_command("migrate", verbosity=0)
        measure(options.folder, options.embedding_model, options.queries)


if __name__ == "__main__":
    main()
