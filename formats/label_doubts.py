"""A label that would be dropped or learned from, and a column that may only look like one."""

import re
from itertools import combinations

import numpy as np
import polars as pl

from . import cells
from .answers import fold, look_like_choices
from .columns import Columns, KnownFields
from .headers import ID, LABEL, NAMES, WEAK_NAMES, key
from .mapping import Mapping, plain
from .objects import FEATURES, FIELDS
from .problems import BadFile, Remedy, listed, quote
from .roles import Roles

_ABOUT_A_LABEL = re.compile(r"(edat|time|date|notes?|comments?|reason|explanation|name|email|country)$")
_LABEL_OF_A_SEARCH = re.compile("relevan|judge?ment|qrel")
_JUDGES = set(NAMES["annotator"]) - WEAK_NAMES
_VERDICT = r"(?i)relevant$|^(exact|perfect|partial|no) match$|^(exact|perfect|off.?topic)$"
_TOP_OF_A_SCALE = 5
_FEWEST_ROWS = 20
# Correlations with the grade that no honest feature reaches: one with a few values, and one with many.
_CLOSE_IN_STEPS, _CLOSE = 0.9, 0.99
_MOST_STEPS = 16


def check(roles: Roles, columns: Columns, mapping: Mapping, known: KnownFields) -> None:
    """A field that the project already has was asked about when it came."""
    sample = roles.survey.sample
    open_names = sorted(set(columns.all) - roles.said, key=key)
    open_names = [name for name in open_names if not (known.get(name) or name.startswith((FEATURES, FIELDS)))]
    _check_rating(roles)
    _check_answer_key(roles)
    unused = [name for name in open_names if _is_unused_label(roles, name, columns.all[name].role, mapping)]
    if unused:
        raise _second_labels(roles, unused, "a label, and would not be used as one")
    if roles.kind != "candidates":
        return
    features = {name: _numbers(sample[name]) for name in open_names if columns.all[name].role == "feature"}
    on_a_scale = {name: values for name, values in features.items() if _is_on_a_scale(values)}
    if grade := roles.having("grade"):
        meanings = {fold(value): meaning for value, meaning in mapping.values.items()}
        grades = _numbers(
            pl.Series([cell and meanings.get(fold(cell), cell) for cell in sample[grade[0]]], dtype=pl.String)
        )
        if close := [name for name, values in features.items() if _follows(values, grades)]:
            raise _second_labels(
                roles, close, f"a label: too close to {quote(grade[0])} for an honest feature"
            )
        suspects = [name for name in on_a_scale if key(name) == "rating"] + _agreeing(on_a_scale)
    else:
        scores = [name for name in on_a_scale if key(name) in ("score", "stars") and not roles.having("rank")]
        suspects = scores + _agreeing(on_a_scale)
        # Quepid spells its headers so, and follows them with a column for each judge.
        if roles.survey.headers[:2] == ["query", "docid"] and list(on_a_scale) == sorted(
            roles.free(), key=key
        ):
            suspects = list(on_a_scale)
    if suspects and not roles.having("annotator_answers"):
        raise _second_labels(
            roles, list(dict.fromkeys(suspects)), "grades, and would be learned from as features"
        )


def _check_answer_key(roles: Roles) -> None:
    """Beside two texts, `answer` may be the right answer to a question of multiple choice."""
    for name in roles.having("choice"):
        if plain(name) == "answer" and name not in roles.said and not roles.having("left", "annotator"):
            remedy = Remedy("It says which side is better", {"columns": {name: "choice"}})
            cause = "This could say which side is better, or be the answer to the query itself."
            raise BadFile(cause, column=name, remedies=[remedy, cells.ignoring(name)])


def _check_rating(roles: Roles) -> None:
    """Beside a product's other fields, `rating` may be its stars."""
    for name in roles.having("grade"):
        if key(name) != "rating" or name in roles.said or roles.table.kind or roles.having("annotator"):
            continue
        values = _numbers(roles.survey.sample[name])
        signs = [(values > 3).any(), (values % 1 > 0).any()]
        is_like_stars = any(signs) if roles.kind == "candidates" else all(signs)
        if is_like_stars and not (
            roles.having("doc_id") and roles.survey.varies(name, roles.having("doc_id"))
        ):
            remedies = [
                Remedy("It is the document's own rating: a feature", {"columns": {name: "feature"}}),
                Remedy("It is a person's grade for the query", {"columns": {name: "grade"}}),
            ]
            raise BadFile(
                "This could be a grade, or a rating of the document itself.", column=name, remedies=remedies
            )


def _is_unused_label(roles: Roles, name: str, role: str, mapping: Mapping) -> bool:
    values = roles.survey.sample[name]
    if role not in ("ignore", "feature", "field") or not roles.survey.is_filled(name):
        return False
    if ID.search(name) or _ABOUT_A_LABEL.search(key(name)):
        return False
    if roles.kind == "preferences":
        # What comes in pairs describes the sides, and winners beside `winner` say nothing new.
        if name in roles.of or (key(name) == "loser" and roles.having("choice")):
            return False
        if roles.winner and key(name) != "answer" and look_like_choices(values, mapping.values):
            return True
    if roles.kind in ("candidates", "grades") and role != "feature" and _holds_verdicts(values):
        return True
    # A document may have a grade or a label of its own, but nobody judges it without a query.
    is_judged = roles.kind != "documents" or any(key(other) in _JUDGES for other in roles.survey.headers)
    pattern = LABEL if is_judged else _LABEL_OF_A_SEARCH
    return bool(pattern.search(key(name))) and not (values.str.len_chars() > 100).any()


def _holds_verdicts(values: pl.Series) -> bool:
    words = values.drop_nulls().unique()
    if not 1 < len(words) <= _TOP_OF_A_SCALE + 1 or (words.str.len_chars() > 25).any():
        return False
    return bool(words.str.contains(_VERDICT).any())


def _second_labels(roles: Roles, names: list[str], what: str) -> BadFile:
    role = "choice" if roles.kind == "preferences" else "grade"
    current = dict.fromkeys(roles.having(role), "ignore")
    ignored = dict.fromkeys(names, "ignore")
    them = "it" if len(names) == 1 else "them"
    remedies = [Remedy(f"Ignore {them}", {"columns": ignored})]
    instead = f", and ignore {listed(list(current))}" if current else ""
    for name in names[:5]:
        label = f"Take {quote(name)} as the {'answer' if role == 'choice' else role}{instead}"
        remedies.append(Remedy(label, {"columns": ignored | current | {name: role}}))
    if len(names) > 1:
        columns = current | dict.fromkeys(names, "annotator_answers")
        remedies.append(Remedy(f"Each is one annotator's answers{instead}", {"columns": columns}))
    if roles.kind != "preferences":
        is_numeric = all(cells.is_numeric(roles.survey.sample[name]) for name in names)
        use, role = (f"learn from {them}", "feature") if is_numeric else (f"show {them}", "field")
        remedies.append(Remedy(f"No label: {use}", {"columns": dict.fromkeys(names, role)}))
    return BadFile(
        f"{listed(names)} {'looks' if len(names) == 1 else 'look'} like {what}.", remedies=remedies
    )


def _numbers(values: pl.Series) -> np.ndarray:
    """Near enough for statistics, under either decimal mark."""
    numbers = values.cast(pl.Float32, strict=False)
    if numbers.null_count() > values.null_count():
        numbers = values.str.replace(",", ".", literal=True).cast(pl.Float32, strict=False)
    return numbers.to_numpy().astype(float)


def _is_on_a_scale(values: np.ndarray) -> bool:
    given = values[~np.isnan(values)]
    return len(given) >= 3 and np.ptp(given) > 0 and bool(np.isin(given, range(_TOP_OF_A_SCALE + 1)).all())


def _agreeing(on_a_scale: dict[str, np.ndarray]) -> list[str]:
    """Columns that give the same steps to most rows, as annotators do. Two counts agree mostly on 0."""
    graded = [name for name, values in on_a_scale.items() if np.nanmax(values) > 1][:50]
    found: list[str] = []
    for pair in combinations(graded, 2):
        one, other = (on_a_scale[name] for name in pair)
        telling = one + other > 0
        if (
            telling.sum() >= 3
            and np.mean(one[telling] == other[telling]) >= 0.5
            and _correlation(one, other) > 0.6
        ):
            found += pair
    return found


def _follows(values: np.ndarray, grades: np.ndarray) -> bool:
    given = values[np.isfinite(values + grades)]
    if len(given) < _FEWEST_ROWS:
        return False
    is_in_steps = len(np.unique(given)) <= min(_MOST_STEPS, len(given) // 4)
    return abs(_correlation(values, grades)) >= (_CLOSE_IN_STEPS if is_in_steps else _CLOSE)


def _correlation(one: np.ndarray, other: np.ndarray) -> float:
    both = np.isfinite(one + other)
    one, other = one[both], other[both]
    return float(np.corrcoef(one, other)[0, 1]) if np.ptp(one) and np.ptp(other) else 0.0
