"""A header that could cost a row of data, and how a sheet with none may be laid out."""

from . import headers
from .mapping import NO_HEADER, ROLES, Mapping
from .problems import BadFile, Remedy, listed
from .top_rows import NUMBER, Rows, filled, number_columns

# How files with no header are commonly laid out. Of two documents, the better comes first.
_LAYOUTS = [
    *(("doc_id", "field"), ("query_id", "query"), ("query",)),
    *(("query", "left_text", "right_text"), ("query_id", "left", "right")),
    *(("query_id", "doc_id", "rank"), ("query_id", "doc_id", "grade"), ("query", "doc_id", "grade")),
    *(("query_id", "doc_id", "rank", "feature"), ("query_id", "doc_id", "query", "field")),
]


def doubt(rows: Rows, header_row: int, mapping: Mapping) -> BadFile | None:
    if header_row > len(rows):
        return BadFile(f"There is no row {header_row} to be the header.")
    if mapping.header_row is not None:
        return None
    header = rows[header_row - 1]
    this_one = Remedy(f"Row {header_row} is the header", {"header_row": header_row})
    for number, row in enumerate(rows[: header_row - 1], 1):
        if filled(row) >= max(filled(header), 2):
            cause = f"Row {header_row} looks like the header, but the rows above it look like data."
            other = Remedy(f"Row {number} is the header", {"header_row": number})
            return BadFile(cause, remedies=[this_one, other, *without_header(row)])
    if _looks_like_data(header, rows[header_row:]):
        cause = f"Row {header_row} may be data rather than a header: {listed(header, 4)}."
        return BadFile(cause, remedies=[*without_header(header), this_one])
    return None


def _looks_like_data(row: list[str], below: Rows) -> bool:
    known = headers.recognised(row, Mapping())
    if known < 2 and any(map(NUMBER.fullmatch, row)):
        return True
    recurs = any(cell and cell == other for rest in below for cell, other in zip(row, rest, strict=False))
    return not known and (recurs or 2 * sum(len(cell.split()) > 3 for cell in row) >= len(row))


def without_header(row: list[str]) -> list[Remedy]:
    remedies = []
    for layout in _LAYOUTS:
        if len(layout) == len(row) and all(map(_could_be, row, layout)):
            said = {"header_row": NO_HEADER, "columns": dict(zip(number_columns([row]), layout, strict=True))}
            label = "; ".join("text" if role == "field" else ROLES[role] for role in layout)
            if layout[-1].startswith("right"):
                said["winner"], label = "left", f"{label}. Left always wins"
            remedies.append(Remedy(f"There is no header, and the columns are: {label}", said))
    if len(row) == 4 and all(map(_could_be, row, ("query_id", "rank", "doc_id", "grade"))):
        remedies.append(
            Remedy("It is TREC qrels: query id; subtopic; document id; grade", {"format": "qrels"})
        )
    return [*remedies, Remedy("There is no header: number the columns", {"header_row": NO_HEADER})]


def _could_be(cell: str, role: str) -> bool:
    if role in ("query_id", "doc_id", "left", "right"):
        return len(cell.split()) == 1
    return bool(NUMBER.fullmatch(cell)) == (role in ("rank", "grade", "feature"))
