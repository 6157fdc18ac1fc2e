import orjson
import pytest

from projects.errors import Refusal
from tests.training.shop import import_rows


def test_what_is_stored_about_an_import_does_not_grow_with_those_before_it(project, withdraw):
    log, sources, stored = [], [], []
    for number in range(8):
        log.append({"query": f"oak {number}", "doc_id": "desk", "grade": 1, "annotator": "ana"})
        before = sum(len(orjson.dumps(job)) for job in project.jobs.values_list("params", "result"))
        sources.append(import_rows(project, log))
        after = sum(len(orjson.dumps(job)) for job in project.jobs.values_list("params", "result"))
        stored.append(after - before + len(orjson.dumps(sources[-1].ledger)))
    assert stored[-1] < stored[1] + 20
    for source in sources[:-1]:
        with pytest.raises(Refusal, match="build on this one"):
            withdraw(source)
