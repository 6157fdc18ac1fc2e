import numpy as np
import pytest

from annotations.index import Positions, load_index
from projects.models import Project
from tests.building import add_query


@pytest.mark.parametrize("ids", [[], [0], [7, 5, 8], [7, 5, 2**40], [-2, 1, -1]])
def test_ids_are_found_whether_they_lie_close_together_or_not(ids):
    wanted = [*range(-4, 12), 2**40, 2**62]
    places = [ids.index(one) if one in ids else -1 for one in wanted]
    positions = Positions(np.array(ids, np.int64))
    assert positions(wanted).tolist() == positions(np.array(wanted, float)).tolist() == places
    assert positions([[7], [5]]).shape == (2, 1) and (-1 in ids or positions([np.nan]) == [-1])


def test_another_projects_query_cannot_be_asked_for(project):
    other = Project.objects.create(slug="other", name="Other")
    own, foreign = (add_query(one, "q", 2)[0].query_id for one in (project, other))
    assert load_index(project, query_pks=[own, foreign]).query_pks.tolist() == [own]
