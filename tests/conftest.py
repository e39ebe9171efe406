from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """Return a function from a name such as ``formats/arpa`` to its path; it skips the test if that is absent."""

    def find(name):
        if not (SHARED / name).exists():
            pytest.skip(f"the public data {name} is not in a folder 'shared' beside the checkout")
        return SHARED / name

    return find


@pytest.fixture(params=["cpu", pytest.param("k2", marks=pytest.mark.k2)])
def engine(request):
    """The name of each search engine."""
    return request.param


def pytest_runtest_setup(item):
    if item.get_closest_marker("k2"):
        pytest.importorskip("k2", reason="needs k2")
