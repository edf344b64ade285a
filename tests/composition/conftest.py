import pytest

from tests.composition.scenes import KITCHEN, as_gqa, papers_integration, papers_skill, pictures, random_scene, save
from vlmbook import composition


@pytest.fixture(scope="session")
def graphs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scenes")
    scenes = {"kitchen": KITCHEN} | {f"scene{seed}": random_scene(seed) for seed in range(24)}
    pictures(folder / "images", scenes)
    return composition.read_scene_graphs(save(folder / "graphs.json", as_gqa(scenes)))


@pytest.fixture(scope="session")
def skill(graphs):
    return papers_skill(graphs)


@pytest.fixture(scope="session")
def integration(graphs):
    return papers_integration(graphs)


@pytest.fixture(scope="session")
def tri_he(mirror):
    return composition.scene_graphs("tri_he")


@pytest.fixture
def read(tmp_path):
    """The graph of one scene."""
    return lambda scene: composition.read_scene_graphs(save(tmp_path / "one.json", as_gqa({"one": scene})))


@pytest.fixture(scope="session")
def written(tri_he):
    return composition.write_trials(tri_he, skill_captions=2, ladders=0.7)


@pytest.fixture(scope="session")
def natural(written):
    return written.query("setting == 'skill'").drop(columns=["position", "ladder", "adds"])


@pytest.fixture(scope="session")
def ladders(written):
    ladders = written.query("setting == 'ladder'").reset_index(drop=True)
    ladders.attrs = {}  # pandas copies them into every group
    return ladders
