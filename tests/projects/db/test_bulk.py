from datetime import UTC, datetime

import numpy as np
import polars as pl

from annotations.models import Judgment
from projects.db.bulk import among, insert_frame, read_numbers
from tests.building import add_judgment, add_query


def test_numbers_come_back_exactly_and_in_the_order_asked_for(project):
    a, b = add_query(project, "q", 2)
    values = [0, 0.25, 1, 1 / 3, 0.1 + 0.2, 1e-30, None, *np.random.default_rng(0).random(20).tolist()]
    for place, value in enumerate(values):
        kind = Judgment.Kind.CANNOT_JUDGE if value is None else Judgment.Kind.PREFERENCE
        add_judgment(project, a, b, value, kind=kind, neither=place == 1, active_ms=place or None)
    read = read_numbers(Judgment.objects.order_by("-pk"), "value", "neither", "active_ms")[:, ::-1]
    places = np.arange(len(values))
    np.testing.assert_array_equal(
        read, [np.array(values, float), places == 1, np.where(places, places, np.nan)]
    )


def test_no_rows_are_an_empty_array_for_each_field(project):
    for nothing in Judgment.objects.all(), Judgment.objects.none(), Judgment.objects.filter(pk__in=among([])):
        assert read_numbers(nothing, "pk", "value").shape == (2, 0)


def test_a_frame_is_stored_as_it_is_beside_what_its_rows_share(project):
    a, b = add_query(project, "q", 2)
    comments = ["", '"', 'a,"b"\r\n\\.\nc\\N\t', "\\.", "NULL", "Стол 🪑"]
    times = [datetime(2020 + n, 1, 2, 3, 4, 5, n, UTC) for n in range(6)]
    varying = {
        "value": [0, 1, 1 / 3, 1e-30, 0.1 + 0.2, 0.5],
        "active_ms": [None, *range(5)],
        "given_at": times,
    }
    same = {"project": project, "query": a.query, "left": a, "right": b, "kind": 1, "created_at": times[1]}
    frame = pl.DataFrame(varying, strict=False)
    insert_frame(Judgment, frame.with_columns(comment=pl.Series(comments)), **same)
    for comment in comments:
        insert_frame(Judgment, frame.head(1), comment=comment, **same)

    stored = Judgment.objects.filter(annotator=None, neither=False, **same).order_by("pk")
    assert list(stored.values_list("comment", flat=True)) == comments * 2
    assert list(stored.values_list(*varying)[:6]) == frame.rows()
    assert stored.filter(given_at=times[0]).count() == 7
