from xml.etree import ElementTree

import pytest

from projects.web.charts import MOST_POINTS, Chart, Series

MARKUP = "<script>$x$</script>"


@pytest.mark.parametrize("kind", ["line", "columns", "intervals"])
def test_users_text_stays_text_in_a_chart(kind, engineer, pages_as):
    series = Series("NDCG", [MARKUP, "b"], [0.5, float("nan")], [0.4, None], [0.6, None])
    image = pages_as(engineer).get(Chart(kind, "A chart", [series]).url + "&dark&narrow")
    assert MARKUP in ElementTree.fromstring(image.content).itertext()


def test_an_altered_chart_is_not_drawn(engineer, pages_as):
    url = Chart("line", "A chart", [Series("a", [1, 2], [3, 4])]).url
    assert pages_as(engineer).get(url + "x").status_code == 404


def test_a_long_series_is_thinned_and_keeps_its_ends():
    x = Chart("line", "A chart", [Series("a", range(5000), range(5000))]).figures["series"][0]["x"]
    assert (len(x), x[0], x[-1]) == (MOST_POINTS, 0, 4999)
