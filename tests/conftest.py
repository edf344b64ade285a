import os
from pathlib import Path

import matplotlib
import pytest

import vlmbook as vb
from tests import tiny

matplotlib.use("Agg")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A file's tests and a notebook's cells stay on one worker, and all the browser's tests share one browser."""
    for item in items:
        in_browser = item.path.parent.name == "browser_tests"
        if in_browser:
            item.add_marker(pytest.mark.slow)
        item.add_marker(
            pytest.mark.xdist_group("browser" if in_browser else f"{item.path.parent.name}.{item.path.stem}")
        )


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


@pytest.fixture(scope="session")
def tiny_spec(tmp_path_factory):
    return f"tiny=hf:{tiny.open_clip_folder(tmp_path_factory.mktemp('tiny'))}"


@pytest.fixture(scope="session")
def tiny_model(tiny_spec):
    return vb.load_model(tiny_spec, device="cpu", precision="float32")


@pytest.fixture(scope="session")
def photos(tmp_path_factory):
    return tiny.photos(tmp_path_factory.mktemp("photos"), 6)


@pytest.fixture(scope="session")
def generative_spec(tmp_path_factory):
    """SmolVLM's architecture, made small."""
    from tests.models import families, generators

    families.saved(generators.smolvlm, folder := tmp_path_factory.mktemp("writer"))
    return f"writer=hf:{folder}"
