import json
from functools import cache

import open_clip
import pytest
import torch
from huggingface_hub import constants

from tests import tiny
from tests.models.hub_server import Hub


@pytest.fixture(scope="session", autouse=True)
def _one_vocabulary():
    """Reading CLIP's vocabulary takes longer than all the rest of a small model's loading."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(open_clip.factory, "SimpleTokenizer", cache(open_clip.SimpleTokenizer))
        yield


@pytest.fixture
def no_grad():
    with torch.no_grad():
        yield


@pytest.fixture(scope="session")
def architectures(tmp_path_factory):
    """Makes small architectures known to open_clip by name."""
    folder, vision = tmp_path_factory.mktemp("configs"), tiny.CLIP_CONFIG["vision_cfg"]
    changed = {
        "Tiny": {},
        "Tiny-quickgelu": {"quick_gelu": True},
        "Tiny-48": {"vision_cfg": vision | {"image_size": 48}},
        "Tiny-heads": {"vision_cfg": vision | {"head_width": 8}},
    }
    for name, changes in changed.items():
        (folder / f"{name}.json").write_text(json.dumps(tiny.CLIP_CONFIG | changes))
    open_clip.add_model_config(folder)


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A hub on this machine, and an empty cache for it."""
    with Hub() as server:
        monkeypatch.setattr(constants, "ENDPOINT", server.url)
        monkeypatch.setattr(
            constants, "HUGGINGFACE_CO_URL_TEMPLATE", server.url + "/{repo_id}/resolve/{revision}/{filename}"
        )
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub cache"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        yield server
