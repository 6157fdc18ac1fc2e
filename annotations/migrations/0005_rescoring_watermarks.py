"""How far scores had followed the candidates was kept in the results of `rescore` jobs."""

from typing import Any

import numpy as np
from django.db import migrations


def _lacks_scores(project: Any, candidates: Any) -> bool:
    hidden = project.imports.exclude(status="published")
    live = candidates.filter(query__project=project, retired=False, query__retired=False)
    live = live.exclude(source__in=hidden).exclude(query__source__in=hidden)
    pks = np.fromiter(live.values_list("pk", flat=True).iterator(), np.int64)
    for ranking in project.rankings.filter(kind="model", ready=True):
        scored = np.frombuffer(b"".join(ranking.blocks.values_list("candidate_ids", flat=True)), "<i8")
        if not np.isin(pks, scored).all():
            return True
    return False


def move_watermarks(apps: Any, schema_editor: Any) -> None:
    def rows(app: str, model: str) -> Any:
        return apps.get_model(app, model)._base_manager.using(schema_editor.connection.alias)

    for project in rows("projects", "Project"):
        if project.rankings.exclude(kind="imported").update(scored_revision=0):
            last = project.jobs.filter(kind__in=["rescore", "retire"]).last()
            # An archive has no jobs, so the scores themselves are checked too.
            if (last and last.status != "done") or _lacks_scores(project, rows("annotations", "Candidate")):
                project.candidate_changes.create(revision=project.revision)
    rows("projects", "Job").filter(kind="retire").delete()


class Migration(migrations.Migration):
    dependencies = [("annotations", "0004_candidate_changes")]

    operations = [migrations.RunPython(move_watermarks, migrations.RunPython.noop)]
