import pytest
from builder import Scenario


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
