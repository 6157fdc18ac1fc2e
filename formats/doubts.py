"""What is unclear about a table's columns stops its import, with the remedies that would settle it."""

from collections.abc import Iterable, Sequence
from typing import Any

import polars as pl

from . import cells, clicks, header_doubts, headers, label_doubts, top_rows
from .answers import look_like_choices
from .columns import Columns, KnownFields
from .headers import ID, OF_JUDGING, OUTCOMES, POSITIONS, ROW_NUMBER, WEAK_NAMES, key
from .mapping import REPEATABLE_ROLES, ROLES, Mapping
from .objects import FIELDS
from .problems import BadFile, Remedy, listed, quote
from .roles import Roles
from .survey import GROUP

_QUERY = ("query_id", "query")
_NEEDS: dict[str, list[tuple[str, ...]]] = {
    "queries": [_QUERY],
    "documents": [("doc_id",)],
    "candidates": [_QUERY, ("doc_id", "field", "hidden", "feature", "rank", "grade")],
    "grades": [_QUERY, ("doc_id",), ("grade", "choice", "annotator_answers")],
    "preferences": [
        *(_QUERY, ("left", "left_text"), ("right", "right_text")),
        ("choice", "probability", "annotator_answers"),
    ],
}
_LABEL_ROLES = ("grade", "choice", "probability")
_ONE_VALUE_ROLES = (
    "query_id",
    "doc_id",
    "left",
    "right",
    "left_text",
    "right_text",
    "annotator",
    "grade",
    "choice",
)
_MOST_CATEGORIES = 30


def check(roles: Roles, columns: Columns, mapping: Mapping, known: KnownFields) -> None:
    _check_names(roles)
    clicks.check_no_grades(roles.of)
    if roles.kind == "clicks":
        clicks.check_columns(roles.table, roles.of, roles.free(), mapping)
        _check_rivals(roles)
        _check_row_id(roles)
        return
    _check_lists(roles, columns, mapping)
    _check_complete(roles, columns, mapping)
    _check_rivals(roles)
    _check_row_id(roles)
    if roles.kind == "preferences" or not roles.table.ignores_the_rest:
        label_doubts.check(roles, columns, mapping, known)
        _check_unused_texts(roles, mapping)
    _check_repeated_answers(roles, columns)


def _taking(name: str, role: str, ignored: Iterable[str] = ()) -> Remedy:
    others = {other: "ignore" for other in ignored if other != name}
    label = f"Take {quote(name)} as: {ROLES[role]}" + (
        f", and ignore {listed(list(others))}" if others else ""
    )
    return Remedy(label, {"columns": {name: role, **others}})


def _check_names(roles: Roles) -> None:
    for name in roles.survey.headers:
        if (repeated := top_rows.REPEATED.fullmatch(name)) and not {name, repeated[1]} & roles.said:
            remedy = Remedy("Ignore the second", {"columns": {name: "ignore"}})
            raise BadFile(f"Two columns are named {quote(repeated[1])}.", remedies=[remedy])
    for role in sorted(set(roles.of.values()) - REPEATABLE_ROLES):
        if len(names := roles.having(role)) > 1:
            remedies = [_taking(name, role, names) for name in names]
            raise BadFile(
                f"Only one column can be the {ROLES[role]}: {listed(names)} are.", remedies=remedies
            )


def _check_lists(roles: Roles, columns: Columns, mapping: Mapping) -> None:
    """Nested records would be dropped or shown as JSON, and a list of several values read as one."""
    survey = roles.survey
    is_whole = roles.table.ignores_the_rest or (roles.kind == "documents" and roles.having("doc_id"))
    for name in sorted(set(survey.headers) - roles.said):
        role, dtypes = columns.all[name].role, survey.dtypes[name]
        unfold = Remedy(f"Make a row of each item of {quote(name)}", {"unfold": [*mapping.unfold, name]})
        is_loose = not (is_whole or name.startswith(FIELDS) or role in ("query", "left_text", "right_text"))
        is_dropped = role == "ignore" and roles.kind == "queries" and not is_whole
        if pl.Binary in dtypes and is_loose:
            cause = "This column holds nested records, which would not be read."
            raise BadFile(cause, column=name, remedies=[unfold, cells.ignoring(name)])
        if pl.List(pl.String) in dtypes and (role in _ONE_VALUE_ROLES or is_dropped):
            lists = (part for part in survey.column(name) if part.dtype.is_nested())
            if any((part.list.len() > 1).any() for part in lists):
                remedies = [unfold, cells.ignoring(name) if is_dropped else _taking(name, role)]
                raise BadFile("This column holds lists of several values.", column=name, remedies=remedies)


def _check_complete(roles: Roles, columns: Columns, mapping: Mapping) -> None:
    given = {column.role for column in columns.all.values()}
    given |= {role for role, said in (("query", mapping.query), ("choice", roles.winner)) if said}
    missing = next((options for options in _NEEDS[roles.kind] if not given.intersection(options)), None)
    if roles.kind == "documents" and given.intersection([*_LABEL_ROLES, "annotator_answers", "rank"]):
        missing = _QUERY
    if missing is None:
        return
    if missing[0] == "left" and roles.table.hides_its_sides and (sides := roles.side_roles(POSITIONS)):
        raise BadFile("The export does not say which fields were on the left.", remedies=_either_way(sides))
    free, sample, remedies = sorted(roles.free()), roles.survey.sample, []
    if missing[0] == "choice":
        answered = [name for name in free if look_like_choices(sample[name], mapping.values)]
        remedies += [_taking(name, "choice", answered) for name in answered[:5]]
        if len(answered) > 1:
            each = {"columns": dict.fromkeys(answered, "annotator_answers")}
            remedies.append(Remedy(f"Each is one annotator's answers: {listed(answered)}", each))
        remedies += [
            Remedy(f"The {side} document always wins", {"winner": side}) for side in ("left", "right")
        ]
    elif missing[0] == "doc_id":
        remedies += [_taking(name, "doc_id") for name in free if ID.search(name)][:5]
    wanted = dict.fromkeys(["query" if missing == _QUERY else missing[0]], "HEADER")
    if roles.kind == "documents" and missing != _QUERY:
        wanted["query"] = "QUERY_HEADER"
    template = {"columns": {header: role for role, header in wanted.items()}}
    label = "Say which column it is" + (", and which is the query if there is one" if len(wanted) > 1 else "")
    remedies.append(Remedy(label, template, template=True))
    if roles.table.header_row and not headers.recognised(roles.survey.headers, Mapping()):
        remedies += header_doubts.without_header(roles.survey.headers)
    what = "query" if missing == _QUERY else ROLES[missing[0]]
    cause = f"No column is known to be the {what}. The columns are {listed(roles.survey.headers, 12)}."
    raise BadFile(cause, remedies=remedies)


def _either_way(sides: dict[str, str]) -> list[Remedy]:
    swapped = {
        name: role.replace("left", "<").replace("right", "left").replace("<", "right")
        for name, role in sides.items()
    }
    return [
        Remedy(
            f"On the left: {listed([name for name, role in way.items() if 'left' in role])}", {"columns": way}
        )
        for way in (sides, swapped)
    ]


def _check_rivals(roles: Roles) -> None:
    """Our own name for a role settles it, except for a label."""
    for name, role in sorted(roles.of.items()):
        if name in roles.said or role not in (*_QUERY, "doc_id", "rank", "annotator", *_LABEL_ROLES):
            continue
        rivals = [
            rival
            for rival in headers.claimants(roles.free(), role)
            if roles.survey.is_filled(rival)
            and rival not in roles.said
            and (key(rival) == key(name) or key(rival) not in WEAK_NAMES)
            and (key(rival) == key(name) or key(name) != key(role) or role in _LABEL_ROLES)
        ]
        if rivals:
            names = [name, *rivals]
            remedies = [_taking(each, role, names if role in _LABEL_ROLES else ()) for each in names]
            raise BadFile(f"{listed(names)} could each be the {ROLES[role]}.", remedies=remedies)


def _check_row_id(roles: Roles) -> None:
    """A plain `id` that never repeats may number the rows, while another column names the document."""
    name = next(
        (name for name in roles.having("doc_id") if key(name) == "id" and name not in roles.said), None
    )
    others = [other for other in sorted(roles.survey.headers) if ID.search(other) and other != name]
    others = [
        other for other in others if roles.of.get(other, "ignore") == "ignore" and other not in roles.said
    ]
    if name and others and roles.query and roles.survey.repeats([name]).is_empty():
        remedies = [*(_taking(other, "doc_id", [name]) for other in others[:5]), _taking(name, "doc_id")]
        raise BadFile(
            "This could be the id of the document, or only of the row.", column=name, remedies=remedies
        )


def _check_unused_texts(roles: Roles, mapping: Mapping) -> None:
    """A table of queries with two texts to each may be one of preferences, under names that we don't know."""
    if roles.kind != "queries" or mapping.kind:
        return
    texts = [name for name in sorted(roles.free()) if _is_text_of_its_row(roles.survey.sample[name])]
    if len(texts) < 2 and not any(key(name) in pair for name in texts for pair in OUTCOMES):
        return
    remedies = [Remedy("Import the queries alone", {"kind": "queries"})]
    for better, worse in (texts, texts[::-1]) if len(texts) == 2 else ():
        said: dict[str, Any] = {"columns": {better: "left_text", worse: "right_text"}, "winner": "left"}
        remedies.append(Remedy(f"{quote(better)} always beats {quote(worse)}", said))
    remedies.append(
        Remedy("Say what each of them is", {"columns": dict.fromkeys(texts[:5], "ROLE")}, template=True)
    )
    raise BadFile(f"Only the queries would be imported, and not {listed(texts)}.", remedies=remedies)


def _is_text_of_its_row(values: pl.Series) -> bool:
    filled = values.drop_nulls()
    is_varied = 2 * filled.n_unique() > len(values) > 1
    return is_varied and not (
        cells.is_numeric(filled) or ID.search(values.name) or ROW_NUMBER.match(key(values.name))
    )


def _check_repeated_answers(roles: Roles, columns: Columns) -> None:
    """Answers to several questions about one pair would be taken for one person changing their mind."""
    answers = roles.having(*_LABEL_ROLES, "annotator_answers")
    unused = [column.header for column in columns.having("ignore") if column.header not in roles.said]
    unused = [name for name in sorted(unused) if _is_a_category(roles.survey.sample[name])]
    documents = roles.having("doc_id", "left", "right") or roles.having("left_text", "right_text", "field")
    if not (unused and documents and (answers or roles.winner)):
        return
    rows = roles.survey.repeats([*roles.having(*_QUERY, "annotator"), *documents])
    groups = rows[GROUP].n_unique()
    if answers and _distinct(rows, answers) == groups:
        return
    for name in unused:
        if 2 * (_distinct(rows, [name]) - groups) > len(rows) - groups:
            values = roles.survey.sample[name].drop_nulls().unique().sort()
            remedies = [
                Remedy(f"Keep only {quote(value)}", {"keep": {name: value}}) for value in values.head(12)
            ]
            if not roles.having("annotator"):
                remedies.append(_taking(name, "annotator"))
            remedies.append(Remedy("They all answer the same question", {"columns": {name: "ignore"}}))
            cause = "Some answers are told apart only by this column, so they may answer different questions."
            raise BadFile(cause, column=name, remedies=remedies)


def _distinct(rows: pl.DataFrame, names: Sequence[str]) -> int:
    return rows.select(GROUP, *names).n_unique()


def _is_a_category(values: pl.Series) -> bool:
    filled = values.drop_nulls()
    if key(values.name) in OF_JUDGING or not 1 < filled.n_unique() <= _MOST_CATEGORIES:
        return False
    is_a_counter = ID.search(values.name) or filled.str.contains(r"^[\d-]").all()
    return 2 * filled.n_unique() <= len(filled) or not is_a_counter
