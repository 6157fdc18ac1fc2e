"""Records what existing models, and the baselines chosen with them, could have learned from."""

from typing import Any

import numpy as np
from django.db import migrations

from annotations.shaping import Fingerprints, fingerprints_of, fingerprints_of_keys


def record(apps: Any, schema_editor: Any) -> None:
    alias = schema_editor.connection.alias
    records = apps.get_model("annotations", "ShapingQueries").objects.using(alias)
    versions = apps.get_model("training", "ModelVersion").objects.using(alias)
    for version in versions.exclude(ranking=None).order_by("number"):
        rankings = [version.ranking]
        if version.baselines:
            rankings += version.project.rankings.filter(kind="baseline")
        packed = _fingerprints(version.pair_set).astype("<u8").tobytes()
        for ranking in rankings:
            records.update_or_create(ranking=ranking, defaults={"fingerprints": packed})


def _fingerprints(pair_set: Any) -> Fingerprints:
    """The pair set's file names its judged queries, even those that have changed sides since."""
    keys = set()
    if pair_set.arrays.storage.exists(pair_set.arrays.name):
        with np.load(pair_set.arrays.path) as arrays:
            keys = set(arrays["twin_keys"].tolist())
    queries = pair_set.project.queries
    there_then = queries.filter(split="train", source__published_at__lte=pair_set.created_at)
    found = [fingerprints_of_keys(keys), fingerprints_of(there_then)]
    later = queries.exclude(pk__in=there_then).values_list("pk", "twin_key")
    learned = [pk for pk, key in later if key in keys]
    for start in range(0, len(learned), 500):
        found.append(fingerprints_of(queries.filter(pk__in=learned[start : start + 500])))
    return np.unique(np.concatenate(found))


class Migration(migrations.Migration):
    dependencies = [("training", "0001_initial"), ("annotations", "0002_shaping_queries")]
    operations = [migrations.RunPython(record, migrations.RunPython.noop)]
