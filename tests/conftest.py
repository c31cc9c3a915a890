import gc
import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# Compiled kernels and solved games are shared by all tests, and kept out of the user's cache.
os.environ.setdefault("ROLLMILL_CACHE_DIR", str(Path(__file__).parents[1] / ".rollmill_cache"))

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_collection_finish():
    """The tests and libraries last for the whole session, so no collection need scan them."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty working directory."""
    monkeypatch.chdir(tmp_path)
    return tmp_path
