from pathlib import Path

import pytest

pytest_plugins = ["tests.engines"]

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """Return a function from a name such as ``formats/arpa`` to its path; it skips the test if that is absent."""

    def find(name):
        if not (SHARED / name).exists():
            pytest.skip(f"the public data {name} is not in a folder 'shared' beside the checkout")
        return SHARED / name

    return find


def pytest_runtest_setup(item):
    if item.get_closest_marker("k2"):
        pytest.importorskip("k2", reason="needs k2")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="a test that skips fails, unless there is no public data")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    lacks_public_data = "shared" in item.fixturenames and not SHARED.exists()
    if report.skipped and item.config.getoption("--no-skips") and not lacks_public_data:
        report.outcome = "failed"
    return report
