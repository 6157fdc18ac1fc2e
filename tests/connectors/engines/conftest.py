import uuid
from functools import cache

import pytest

from tests.connectors.engines.catalogue import PRODUCTS
from tests.real_engines import make_index


@pytest.fixture(scope="session")
def products_in(engine_address):
    """By kind: the engine's address, and an index of the products that is this process's own."""

    @cache
    def make(kind):
        address, index = engine_address(kind), f"products-{uuid.uuid4().hex[:8]}"
        make_index(kind, address, index, PRODUCTS, shards=2)
        return address, index

    return make
