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
