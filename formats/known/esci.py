"""The examples of Amazon's Shopping Queries data: Exact, Substitute, Complement or Irrelevant."""

from ..records import Table
from .signatures import by_header, has

_ROLES = {"escilabel": "grade", **dict.fromkeys(["exampleid", "smallversion", "largeversion"], "ignore")}
_GRADES = ["irrelevant", "complement", "substitute", "exact"]


def matches(table: Table, headers: list[str]) -> bool:
    return has(headers, "escilabel", "productid")


def apply(table: Table, headers: list[str]) -> None:
    table.roles = by_header(headers, _ROLES | {"productlocale": "ignore"})
    table.values = {word: str(grade) for grade, name in enumerate(_GRADES) for word in (name, name[0])}
