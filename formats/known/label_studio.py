"""Label Studio's JSON export: a row for each annotation, with its task's data."""

from collections.abc import Iterable, Iterator
from typing import Any

from .. import objects
from ..json_rows import Row, items
from ..problems import BadFile
from ..records import Table
from .signatures import TextFile

_ROLES = {"completed_by": "annotator", "annotated_at": "given_at", "lead_time": "seconds"}


def matches(file: TextFile) -> bool:
    return {"*.data.", "*.annotations.*"} <= file.paths or {"data.", "annotations.*"} <= file.paths


def is_task(row: Any) -> bool:
    return isinstance(row, dict) and isinstance(row.get("data"), dict) and "annotations" in row


def read(file: TextFile) -> list[Table]:
    table = of_tasks(file.name, items(file.text, "*" if "*" in file.paths else ""))
    table.fraction_read = file.text.fraction_read
    return [table]


def of_tasks(name: str, tasks: Iterable[Row]) -> Table:
    table = Table(name, "label-studio", objects.frames(_rows(tasks)), unit="task", roles=_ROLES)
    table.answer_columns, table.hides_its_sides = ["choice"], True
    return table


def _rows(tasks: Iterable[Row]) -> Iterator[Row]:
    for number, size, task in tasks:
        if not isinstance(task, dict) or not isinstance(task.get("data"), dict):
            raise BadFile('Each task must be an object with a "data" object.', line=number)
        for annotation in objects.members(task, "annotations", number) or [{}]:
            annotator = annotation.get("completed_by")
            if isinstance(annotator, dict):
                annotator = annotator.get("email") or annotator.get("id")
            answer = {
                **_answer(annotation, number),
                "completed_by": annotator,
                "annotated_at": annotation.get("updated_at") or annotation.get("created_at"),
                "lead_time": annotation.get("lead_time"),
            }
            yield number, size, {**task["data"], **answer}


def _answer(annotation: dict[str, Any], number: int) -> dict[str, Any]:
    """A skipped task is "can't judge", and an empty result is no answer."""
    if annotation.get("was_cancelled"):
        return {"choice": "cant_judge"}
    values = [result.get("value") for result in objects.members(annotation, "result", number)]
    answers = [
        value[key]
        for value in values
        for key in ("selected", "choices", "rating")
        if isinstance(value, dict) and key in value
    ]
    if len(answers) > 1:
        raise BadFile("The annotation holds more than one answer, and only one can be read.", line=number)
    answer = answers[0] if answers else None
    return {"choice": ", ".join(map(str, answer)) if isinstance(answer, list) else answer}
