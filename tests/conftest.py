import os

import pytest

from tests.shared_data import DATA


def pytest_configure(config):
    config.addinivalue_line("markers", "shared_data: needs the public tables beside the repository")


def pytest_runtest_setup(item):
    if item.get_closest_marker("shared_data") and not DATA.is_dir():
        pytest.skip(f"the public tables are not at {DATA}; set GAINTREE_DATA")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """CI has every table and program, so there a skip is a failure."""
    report = yield
    if report.skipped and os.environ.get("CI") and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"CI allows no skip: {report.longrepr}"
    return report


@pytest.fixture
def compiled(monkeypatch):
    monkeypatch.setenv("GAINTREE_COMPILE", "always")


@pytest.fixture(params=["never", "always"], ids=["plain", "compiled"])
def either_mode(request, monkeypatch):
    monkeypatch.setenv("GAINTREE_COMPILE", request.param)
