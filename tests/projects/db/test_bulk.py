import numpy as np

from annotations.models import Judgment
from projects.db.bulk import among, read_numbers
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
