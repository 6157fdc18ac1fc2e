import re
from random import Random

import numpy as np
import pytest

from annotations.data.shown_content import current_contents, show
from annotations.importing.long_numbers import LongNumbers
from annotations.models import Candidate, Field
from rankproj.exports.contents import write_candidates
from tests.annotations.importing.samples import counts


@pytest.mark.parametrize("seed", range(20))
def test_a_number_is_kept_or_else_float32_gives_it_back(seed):
    random = Random(seed)
    shapes = [(random.randint(1, 15), random.randint(0, 8)) for _ in range(30)]
    cells = [
        [f"{random.randint(-(10**size), 10**size)}e-{point}" for size, point in shapes] for _ in range(50)
    ]
    features = np.array(cells, np.float64)
    features[0, 0] = np.nan
    kept = LongNumbers.of(features).matrix(features.shape)
    shown = np.where(np.isnan(kept), features.astype(np.float32).astype(str).astype(np.float64), kept)
    np.testing.assert_array_equal(shown, features)


def test_short_and_computed_numbers_take_no_room():
    features = np.array([[9.99, 2002, 1 / 3, np.nan], [0.5, 0, 2 / 3, np.nan]])
    assert not len(LongNumbers.of(features).values)


@pytest.mark.parametrize("kind", ["query,doc_id", "doc_id"], ids=["candidates", "documents"])
def test_numbers_are_shown_and_exported_as_written(ingest, project, kind):
    def table(barcode):
        rows = [f"b,{barcode},1234567.89,2002,0.00001", "a,17,9.99,1999,"]
        lead = "q," if "query" in kind else ""
        return "\n".join([f"{kind},EAN,price,year,mass", *(lead + row for row in rows)])

    def shown(**how):
        return show(project, current_contents(project, Candidate.objects.filter(doc_id="b")), **how)[0]

    ingest("query,doc_id\nq,a\nq,b\n", table(4006381333934))
    Field.objects.update(shown=True)
    assert repr(list(shown(html=False)["fields"].values())) == "[4006381333934, 1234567.89, 2002, 1e-05]"
    assert all(f">{text}<" in shown(html=True)["html"] for text in ("4006381333934", "2002", "0.00001"))
    exported = b"".join(write_candidates(project, None)).decode()
    assert {"4006381333934", "1234567.89", "9.99", "2002"} <= set(re.findall(r":([\d.]+)[,}]", exported))
    assert "2002.0" not in exported and counts(ingest(table(4006381333934))) == {}
    for barcode in 4006381333935, 5:
        ingest(table(barcode))
        assert shown(html=False)["fields"]["EAN"] == barcode
