from importlib.util import find_spec

import pytest

collect_ignore_glob = [] if find_spec("wyoming") else ["test_*.py"]  # The environment with k2 lacks the extra.


@pytest.fixture(scope="module")
def cafe():
    from tests.service.running import running

    with running() as clients:
        yield clients
