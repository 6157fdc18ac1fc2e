"""The judgments in a frame of cells."""

import polars as pl

from . import cells
from .answers import AnswerValues
from .choices import CANT_JUDGE, NEITHER, UNDO, VOTES
from .records import JUDGMENTS, conform

_VOTES = VOTES | {NEITHER: VOTES["tie"]}
_A_WEEK = 7 * 24 * 3600


def read(
    frame: pl.DataFrame,
    rows: pl.DataFrame,
    header: dict[str, str],
    answers: AnswerValues,
    numbers: cells.Numbers,
    default_choice: str | None,
) -> pl.DataFrame:
    """`rows` holds the frame's cells by role, and `header` each role's column."""
    is_pair = rows["right"].is_not_null()
    choice = pl.repeat(default_choice, len(rows), dtype=pl.String, eager=True)
    grade = pl.repeat(None, len(rows), dtype=pl.Float64, eager=True)
    if "choice" in header:
        choice = answers.choices(frame, header["choice"], rows["left"], rows["right"])
        cells.refuse(
            frame, header["choice"], ~is_pair & choice.is_in(list(_VOTES)), "{} needs two documents."
        )
    if "grade" in header:
        grade, instead = answers.grades(frame, header["grade"], numbers)
        choice = choice.fill_null(instead)
    probability, seconds = rows["probability"], rows["seconds"]
    cells.refuse(
        frame, header.get("probability"), ~probability.is_between(0, 1), "{} is not between 0 and 1."
    )
    cells.refuse(
        frame, header.get("seconds"), ~seconds.is_between(0, _A_WEEK), "{} is not a time in seconds."
    )
    cells.refuse(
        frame,
        header.get("steps"),
        ~rows["steps"].is_in([0.0, 3.0, 5.0]),
        "{} must be 3, 5, or 0 for any probability.",
    )
    vote = pl.col("choice").replace_strict(_VOTES, default=None, return_dtype=pl.Float64)
    is_plain = ~pl.col("choice").is_in([NEITHER, CANT_JUDGE, UNDO]).fill_null(False)
    judgments = rows.with_columns(choice=choice, grade=grade).with_columns(
        outcome=pl.when(is_plain).then(pl.lit("answer")).otherwise("choice"),
        value=pl.when(~is_plain)
        .then(vote)
        .when(is_pair)
        .then(pl.coalesce("probability", vote))
        .otherwise("grade"),
    )
    return conform(judgments.filter(pl.col("value").is_not_null() | ~is_plain), JUDGMENTS)
