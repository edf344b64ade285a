"""All six of the paper's test sets as CLIP_benchmark's exports, from a server on this machine."""

import io
import os
import shutil
import tarfile

import pytest

from tests.models.hub_server import Hub
from tests.robustness.conftest import Classifier
from vlmbook import Unreachable, data, robustness
from vlmbook.datasets import imagenet

# CLIP_benchmark's name for each set, its number of classes, and which of ImageNet's its second class is.
SETS = {
    "imagenet": ("imagenet1k", 1000, "goldfish"),
    "imagenet_v2": ("imagenetv2", 1000, "goldfish"),
    "imagenet_sketch": ("imagenet_sketch", 1000, "goldfish"),
    "imagenet_r": ("imagenet-r", 200, "great white shark"),
    "imagenet_a": ("imagenet-a", 200, "goldfinch"),
    "objectnet": ("objectnet", 113, "backpack"),
}

pytestmark = pytest.mark.filterwarnings("ignore:.*flagged as partial")


@pytest.fixture
def hub(monkeypatch, cache):
    with Hub() as server:
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        monkeypatch.setenv("VLMBOOK_OFFLINE", "0")
        monkeypatch.delenv("VLMBOOK_MIRROR", raising=False)
        yield server


def export(folder, class_count, name, image, padding=0):
    """Two shards, each with one image of the second class, as CLIP_benchmark's webdataset_builder writes them."""
    (folder / "test").mkdir(parents=True)
    (folder / "test/nshards.txt").write_text("2\n")
    names = [name if index == 1 else f"class {index}" for index in range(class_count)]
    (folder / "classnames.txt").write_text("\n".join(names) + "\n")
    (folder / "zeroshot_classification_templates.txt").write_text("{c}\n")
    for shard in range(2):
        with tarfile.open(folder / f"test/{shard}.tar", "w") as tar:
            for suffix, content in (("cls", b"1"), ("png", image.read_bytes() + os.urandom(padding))):
                member = tarfile.TarInfo(f"s{shard:07d}.{suffix}")
                member.size = len(content)
                tar.addfile(member, io.BytesIO(content))
    return folder


@pytest.mark.parametrize("benchmark", SETS)
def test_each_set_is_downloaded_after_its_terms_and_scored_by_its_protocol(
    benchmark, hub, tree, tmp_path, oracle, monkeypatch
):
    theirs, class_count, second = SETS[benchmark]
    index = imagenet.class_names().index(second)
    folder = export(tmp_path / "export", class_count, second, tree({"a.png": index}) / "a.png")
    hub.push(f"datasets/clip-benchmark/wds_{theirs}", folder)
    monkeypatch.setattr("logging.Logger.warning", lambda _, message: hub.asked.append(message))

    dataset = robustness.load_dataset(f"wds/{theirs}")
    notice = next(i for i, line in enumerate(hub.asked) if data.manifest(benchmark).licence in line)
    assert [line.rpartition("/")[2] for line in hub.asked[:notice] if line.startswith("GET")] == ["nshards.txt"]
    assert (dataset.name, len(dataset.classes)) == (benchmark, class_count)
    for model in (oracle, Classifier({index: {index: 1}})):
        assert robustness.zero_shot(model, dataset).correct.tolist() == [True, True]


def test_the_size_of_a_renamed_export_is_that_of_its_files(hub, tree, tmp_path, caplog):
    folder = export(tmp_path / "export", 200, "goldfinch", tree({"a.png": 0}) / "a.png", padding=3_000_000)
    hub.push("datasets/elsewhere/imagenet-a", folder)
    hub.renamed["datasets/clip-benchmark/wds_imagenet-a"] = "datasets/elsewhere/imagenet-a"
    assert len(robustness.load_dataset("imagenet_a", from_hub=True)) == 2
    assert "0.01 GB" in caplog.text


def test_an_interrupted_download_goes_on_from_the_shard_that_it_lacks(hub, tree, tmp_path, cache, monkeypatch):
    folder = export(tmp_path / "export", 200, "goldfinch", tree({"a.png": 0}) / "a.png")
    hub.push("datasets/clip-benchmark/wds_imagenet-a", folder)
    robustness.load_dataset("wds/imagenet-a")
    (cache / "datasets/wds_imagenet-a/test/1.tar").unlink()
    hub.asked.clear()
    with monkeypatch.context() as offline, pytest.raises(Unreachable, match="VLMBOOK_OFFLINE forbids"):
        offline.setenv("VLMBOOK_OFFLINE", "1")
        robustness.load_dataset("wds/imagenet-a")
    assert len(robustness.load_dataset("wds/imagenet-a")) == 2
    assert [line.rpartition("/")[2] for line in hub.asked if line.startswith("GET")] == ["1.tar"]


def test_any_other_export_comes_with_its_own_names_templates_and_splits(hub, tree, tmp_path, oracle, monkeypatch):
    folder = export(tmp_path / "export", 7, "goldfish", tree({"a.png": 1}) / "a.png")
    shutil.copytree(folder / "test", folder / "train")
    hub.push("datasets/clip-benchmark/wds_vtab-pets", folder)
    pets = robustness.load_dataset("wds/vtab/pets")
    assert not [line for line in hub.asked if "/train/" in line]
    assert (repr(pets), pets.templates) == ("Oxford-IIIT Pet: 2 images, 7 classes", ("{}",))
    assert robustness.zero_shot(oracle, pets)["rank"].tolist() == [1, 1]
    assert pets.is_prompted_as_published() and not pets.is_prompted_as_published("a photo of a {}")
    train = robustness.load_dataset("wds/vtab/pets", split="train")
    assert (train.name, train.classes) == ("wds_vtab-pets_train", pets.classes)
    monkeypatch.setenv("VLMBOOK_OFFLINE", "1")
    assert robustness.load_dataset("wds/vtab/pets") == pets
