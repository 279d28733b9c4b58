import pytest

from tests.support.frontier import Frontier
from tests.support.redis_server import RedisServer


@pytest.fixture
def server(tmp_path):
    with RedisServer(tmp_path) as made:
        yield made


@pytest.fixture
def frontier(server):
    return Frontier(server.url)
