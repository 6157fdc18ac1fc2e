import math

import pytest

from annotations.models import Judgment
from rankproj.exports.catalogue import open_export
from tests.building import add_judgment, add_query, annotator_named


@pytest.fixture
def export(project):
    def read(name, of=project, **options):
        return b"".join(open_export(of, name, options).chunks).decode("utf-8-sig")

    return read


@pytest.fixture
def judged(project):
    """Preferences for a training query and grades for a held-out one, with awkward ids and text."""
    titles = {"007": {"title": "Oak desk"}, "-b c#": {"title": 'A "pine",\ndesk'}, "=1+1": {"title": "Стол"}}
    features = [[0.1, 3], [math.nan, 2e8], [-1.5, 0]]
    a, b, c = add_query(
        project, "oak desk", titles, text="=cmd|oak, desk", features=features, tags=["x", "y"]
    )
    annotator_named(project, "llm", is_model=True)
    add_judgment(project, a, b, 0, by="annotator", reason=Judgment.Reason.PLANNED)
    add_judgment(project, b, a, 0, by="annotator", comment="@admin sorry,\nmy slip", active_ms=1234)
    add_judgment(project, a, b, 0.5, by="engineer", neither=True)
    add_judgment(project, b, c, 0.5, by="engineer")
    add_judgment(project, a, c, 0.75, by="llm", steps=5)
    add_judgment(project, a, c, None, by="engineer", kind=Judgment.Kind.CANNOT_JUDGE, steps=0)
    add_judgment(project, a, c, 0.9, steps=0)

    lamps = {"l1": {"title": "Floor lamp"}, "l2": {"title": "Rug"}, "l3": {"title": "Bulb"}}
    x, y, z = add_query(project, "q2", lamps, text="lamp", split="test", features=[[1, 1], [0, 2], [5, 5]])
    for candidate, grade, by in [(x, 3, "annotator"), (x, 2, "engineer"), (y, 0, "annotator"), (y, 3, "llm")]:
        add_judgment(project, candidate, None, grade, by=by)
    add_judgment(project, z, None, 1, by="annotator")
    add_judgment(project, z, None, None, by="annotator", kind=Judgment.Kind.UNDO)
    return a, b, c, x, y, z
