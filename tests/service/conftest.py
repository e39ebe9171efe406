import pytest


@pytest.fixture(scope="module")
def cafe():
    from tests.service.running import running

    with running() as clients:
        yield clients
