import os
import re

import pytest
from builder import Scenario


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    """CI installs every tool, so there a test that lacks one fails."""
    report = (yield).get_result()
    lacks_a_tool = report.skipped and re.search("not installed|not built|cannot link", str(report.longrepr))
    if lacks_a_tool and os.environ.get("SYMDOCTOR_REQUIRE_TOOLS"):
        report.outcome, report.longrepr = "failed", str(report.longrepr)


@pytest.fixture(scope="session")
def build_cache(tmp_path_factory):
    """Where identical requests to the compiler share one result."""
    return tmp_path_factory.mktemp("objects")


@pytest.fixture
def s(tmp_path, build_cache):
    """An empty scenario, in a folder with no symlink in its path and no neighbours."""
    directory = tmp_path.resolve() / "case"
    directory.mkdir()
    return Scenario(directory, build_cache)
