import os
from pathlib import Path

import pytest

os.environ["VLMBOOK_OFFLINE"] = "1"
os.environ["MPLBACKEND"] = "Agg"


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    """Tests neither read nor fill the user's cache."""
    os.environ["VLMBOOK_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty cache for one test."""
    monkeypatch.setenv("VLMBOOK_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def mirror():
    folder = os.environ.get("VLMBOOK_MIRROR")
    if not folder or not Path(folder).is_dir():
        pytest.skip("needs the public datasets: set VLMBOOK_MIRROR")
    return Path(folder)
