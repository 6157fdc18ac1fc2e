import pytest


@pytest.fixture
def site(new_site):
    """A simulation needs no database."""
    return new_site
