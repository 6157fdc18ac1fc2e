"""Taking a name out of what imports and jobs have recorded."""

import re
from collections.abc import Callable
from typing import Any

import orjson

from annotations.models import Import
from projects.models import Project

Rewrite = Callable[[str], str]


def replace_mentions(project: Project, names: set[str], replacement: str) -> None:
    # Letters and digits only, so that a name is found in `ana_votes.csv` too.
    choices = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    pattern = re.compile(rf"(?<![^\W_])(?:{choices})(?![^\W_])", re.IGNORECASE)

    def rewrite(text: str) -> str:
        return pattern.sub(replacement, text)

    for source in project.imports.all():
        _rewrite_import(source, rewrite)
    for job in project.jobs.exclude(error="", result__notes__isnull=True).only("error", "result"):
        job.error = rewrite(job.error)
        if "notes" in job.result:
            job.result["notes"] = list(map(rewrite, job.result["notes"]))
        job.save(update_fields=["error", "result"])


def _rewrite_import(source: Import, rewrite: Rewrite) -> None:
    source.name = rewrite(source.name)[:300]
    for table in source.tables:
        # Samples of a file may hold anyone's name or comment.
        table.update(name=rewrite(table["name"]), notes=list(map(rewrite, table["notes"])), first_rows=[])
        for column in table["columns"]:
            column.update(header=rewrite(column["header"]), name=rewrite(column["name"]), examples=[])
    source.summary.pop("remedies", None)
    if "notes" in source.summary:
        source.summary["notes"] = list(map(rewrite, source.summary["notes"]))
    if "error" in source.summary:
        source.summary["error"] = rewrite(source.summary["error"])
    if "read" in source.ledger:
        source.ledger["read"] = {rewrite(name): digest for name, digest in source.ledger["read"].items()}
    source.mapping = {option: said for option, said in source.mapping.items() if not _mentions(said, rewrite)}
    source.save(update_fields=["name", "tables", "summary", "ledger", "mapping"])


def _mentions(value: Any, rewrite: Rewrite) -> bool:
    text = orjson.dumps(value).decode()
    return rewrite(text) != text
