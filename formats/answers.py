"""Answers, grades and splits as people write them, in our terms."""

import re
import unicodedata

import polars as pl

from . import cells, limits
from .mapping import plain
from .problems import BadFile, Remedy, quote

SKIP = "skip"
_SIDE = "{0} {1} {0}much {0}muchbetter {0}ismuchbetter {1}muchbetter {1}ismuchbetter doc{1} model{1}"
_SLIGHTLY = (
    "{0}slightly {0}slightlybetter {0}isslightlybetter {1}slightlybetter {1}isslightlybetter slightly{0}"
)
_CHOICES = {
    "left": _SIDE.format("left", "a"),
    "right": _SIDE.format("right", "b"),
    "left_slightly": _SLIGHTLY.format("left", "a"),
    "right_slightly": _SLIGHTLY.format("right", "b"),
    "tie": "tie tied same s equal equally both bothgood tieinconsistent draw nopreference aboutthesame",
    "neither": "neither neitherisrelevant neitherrelevant bothbad tiebothbad",
    "cant_judge": "cantjudge cannotjudge unrateable",
    "undo": "undo",
    SKIP: "skip skipped",
}
CHOICES = {spelling: choice for choice, spellings in _CHOICES.items() for spelling in spellings.split()}
_SPLITS = {"train": "train", "training": "train", "test": "test", "testing": "test", "heldout": "test"}
_ANNOTATOR_KINDS = {"person": "person", "human": "person", "model": "model", "llm": "model"}
_GAINS = [{0, 1, 10}, {0, 1, 3, 7}]
_MOST_REMEMBERED = 10_000
_MEANING = pl.Schema({"grade": pl.Float64, "word": pl.String})
_SIDES = "left, right, tie, neither, cant_judge or skip"
_MINUS_ONE = [
    Remedy("-1 means that nobody judged it", {"values": {"-1": SKIP}}),
    Remedy("-1 means not relevant", {"values": {"-1": "0"}}),
]


class AnswerValues:
    """Reads one table's answers through the user's mapping, and keeps what it took each value for."""

    def __init__(self, values: dict[str, str]) -> None:
        self._values = {fold(value): meaning for value, meaning in values.items()}
        self.taken: dict[str, str | None] = {}
        self.negative_grades = 0
        self._grades: set[float] = set()
        self._read: dict[str, tuple[float | None, str | None]] = {}

    def choices(self, frame: pl.DataFrame, column: str, left: pl.Series, right: pl.Series) -> pl.Series:
        """Null where there is no answer. An answer may also be the winner's id."""
        written = cells.text(frame[column])
        choices = self._look_up(written, CHOICES)
        winner = pl.select(
            pl.when(written == left).then(pl.lit("left")).when(written == right).then(pl.lit("right"))
        ).to_series()
        winner = winner.set(self._mapped(written).is_not_null(), None)
        doubtful = winner != choices
        self.taken |= dict.fromkeys(written.filter(doubtful).head(30))
        _refuse(frame, column, doubtful, "{} could name a side or a document.", "ANSWER", _SIDES)
        self._keep(written.filter(winner.is_null()), choices.filter(winner.is_null()))
        choices = choices.fill_null(winner)
        unknown = choices.is_null() & written.is_not_null()
        _refuse(frame, column, unknown, "{} is not an answer that is known.", "ANSWER", _SIDES)
        return choices.replace(SKIP, None)

    def grades(self, frame: pl.DataFrame, column: str, numbers: cells.Numbers) -> tuple[pl.Series, pl.Series]:
        """The grades, and `cant_judge` or `undo` where a cell says so instead."""
        written = cells.text(frame[column])
        if len(self._read) > _MOST_REMEMBERED:
            self._read.clear()
        distinct = written.drop_nulls().unique().to_list()
        if new := [value for value in distinct if value not in self._read]:
            self._read_grades(frame.filter(written.is_in(new) & written.is_first_distinct()), column, numbers)
        meanings = pl.DataFrame([self._read[value] for value in distinct], _MEANING, orient="row")
        places = written.replace_strict(distinct, range(len(distinct)), default=None, return_dtype=pl.UInt32)
        grades, words = (part.gather(places) for part in meanings)
        self.negative_grades += int((grades < 0).sum())
        return grades.clip(lower_bound=0), words

    def _read_grades(self, frame: pl.DataFrame, column: str, numbers: cells.Numbers) -> None:
        """A table has few distinct grades, so each is read once."""
        written = cells.text(frame[column])
        mapped = self._mapped(written)
        words = self._look_up(written, CHOICES)
        words = words.set(~words.is_in([SKIP, "cant_judge", "undo"]).fill_null(False), None)
        given = mapped.fill_null(written).set(words.is_not_null(), None)
        known = cells.are_numbers(given)
        self._keep(written, words.fill_null(given.set(~known, None)))
        _refuse(frame, column, ~known, "{} is not a grade.", "GRADE", "a grade from 0 up, or skip")
        grades = numbers.read(frame.with_columns(given.alias(column)), column)
        cause = f"{{}} is above the highest grade, {limits.GRADE}, and may be a gain."
        _refuse(frame, column, grades > limits.GRADE, cause, "GRADE", "a grade from 0 up")
        cause = "{} may mean not relevant, or not judged."
        cells.refuse(frame, column, (grades == -1) & mapped.is_null(), cause, _MINUS_ONE)
        if len(self._grades) < 10:
            self._grades.update(grades.filter(mapped.is_null()).drop_nulls().unique())
        self._read.update(zip(written, zip(grades, words.replace(SKIP, None), strict=True), strict=True))

    def check_grades(self, column: str) -> None:
        """Once all are read."""
        if self._grades in _GAINS:
            gains = [f"{grade:g}" for grade in sorted(self._grades)]
            steps = {gain: str(grade) for grade, gain in enumerate(gains)}
            remedies = [
                Remedy(f"They stand for the grades 0 to {len(gains) - 1}", {"values": steps}),
                Remedy("They are grades as they are", {"values": {gain: gain for gain in gains}}),
            ]
            cause = f"The values {', '.join(gains)} look like gains, not grades."
            raise BadFile(cause, column=column, remedies=remedies)

    def splits(self, frame: pl.DataFrame, column: str) -> pl.Series:
        return self._one_of(frame, column, _SPLITS, "split")

    def annotator_kinds(self, frame: pl.DataFrame, column: str) -> pl.Series:
        return self._one_of(frame, column, _ANNOTATOR_KINDS, "kind of annotator")

    def _one_of(self, frame: pl.DataFrame, column: str, known: dict[str, str], what: str) -> pl.Series:
        written = cells.text(frame[column])
        meanings = self._look_up(written, known)
        if (unknown := meanings.is_null() & written.is_not_null()).any():
            self._keep(written, meanings)
            value = written.filter(unknown)[0][:100]
            remedies = [
                Remedy(f"Take {quote(value)} for {meaning}", {"values": {value: meaning}})
                for meaning in dict.fromkeys(known.values())
            ]
            cells.refuse(
                frame, column, unknown, f"{{}} is not a {what}.", [*remedies, cells.ignoring(column)]
            )
        return meanings

    def _mapped(self, written: pl.Series) -> pl.Series:
        meanings = {value: self._values.get(fold(value)) for value in written.drop_nulls().unique()}
        return written.replace_strict(meanings, default=None, return_dtype=pl.String)

    def _look_up(self, written: pl.Series, known: dict[str, str]) -> pl.Series:
        values = written.drop_nulls().unique()
        meanings = {value: known.get(plain(self._values.get(fold(value), value))) for value in values}
        return written.replace_strict(meanings, default=None, return_dtype=pl.String)

    def _keep(self, written: pl.Series, meanings: pl.Series) -> None:
        pairs = pl.DataFrame({"written": written, "meaning": meanings}).drop_nulls("written")
        for value, meaning in pairs.unique(maintain_order=True).head(30).iter_rows():
            if len(self.taken) < 30:
                self.taken.setdefault(value[:100], meaning)


def _refuse(frame: pl.DataFrame, column: str, bad: pl.Series, cause: str, blank: str, allowed: str) -> None:
    """Refuses some values of a column of answers, and asks what each of them means."""
    if bad.any():
        values = cells.text(frame[column]).filter(bad).unique().sort().head(12).str.slice(0, 100)
        meanings = {"values": dict.fromkeys(values, blank)}
        remedy = Remedy(f"Say what each value means: {allowed}", meanings, template=True)
        cells.refuse(frame, column, bad, cause, [remedy])


def look_like_choices(written: pl.Series, values: dict[str, str]) -> bool:
    mapped, distinct = {fold(value) for value in values}, written.drop_nulls().unique()
    return 0 < len(distinct) < 30 and all(
        fold(value) in mapped or plain(value) in CHOICES for value in distinct
    )


def fold(value: str) -> str:
    """A cell without its case and spacing, and a whole number without its point."""
    return re.sub(r"^(-?\d+)\.0+$", r"\1", " ".join(unicodedata.normalize("NFC", value).casefold().split()))
