"""Test sets in the forms in which they are distributed, and as a run splits them."""

import hashlib
import json
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy.io import savemat

import vlmbook as vb
from tests.robustness.conftest import Classifier
from vlmbook import InputError, Unreachable, data, robustness
from vlmbook.datasets import imagenet

from .test_layouts import GOLDFISH, STINGRAY, TENCH, labels, write_export

pytestmark = pytest.mark.filterwarnings("ignore:.*flagged as partial")

FIRST, SECOND = "ILSVRC2012_val_00000001", "ILSVRC2012_val_00000002"


@pytest.fixture(autouse=True)
def _no_mirror(monkeypatch):
    """Labels must come from what the download holds."""
    monkeypatch.delenv("VLMBOOK_MIRROR", raising=False)


def assert_imagenet(path):
    for dataset in (robustness.load_dataset("imagenet", path), robustness.load_dataset(path)):
        assert dataset.name == "imagenet"
        assert [example.image for example in dataset.examples] == [f"{TENCH}/{SECOND}.JPEG", f"{GOLDFISH}/{FIRST}.JPEG"]


def test_imagenets_tar_with_its_devkit(tree, tmp_path):
    downloads, devkit = tmp_path / "downloads", tmp_path / "kit/ILSVRC2012_devkit_t12/data"
    shutil.make_archive(downloads / "ILSVRC2012_img_val", "tar", tree({f"{FIRST}.JPEG": 1, f"{SECOND}.JPEG": 0}))
    devkit.mkdir(parents=True)
    synsets = np.array([(449, TENCH), (450, GOLDFISH)], [("ILSVRC2012_ID", object), ("WNID", object)])
    savemat(devkit / "meta.mat", {"synsets": synsets})
    (devkit / "ILSVRC2012_validation_ground_truth.txt").write_text("450\n449\n")
    shutil.make_archive(downloads / "ILSVRC2012_devkit_t12", "gztar", tmp_path / "kit")
    assert_imagenet(downloads)
    assert_imagenet(downloads / "ILSVRC2012_img_val.tar")


def test_kaggles_root(tree):
    images = {f"val/{FIRST}.JPEG": 1, f"val/{SECOND}.JPEG": 0, f"train/{STINGRAY}/a.JPEG": 6, "test/b.JPEG": 0}
    root = tree({f"ILSVRC/Data/CLS-LOC/{name}": index for name, index in images.items()}, "challenge")
    (root / "LOC_val_solution.csv").write_text(
        f"ImageId,PredictionString\n{SECOND},{TENCH} 1 2 3 4 {TENCH} 5 6 7 8 \n{FIRST},{GOLDFISH} 1 2 3 4 \n"
    )
    for folder in (root, root / "ILSVRC", root / "ILSVRC/Data/CLS-LOC/val"):
        assert_imagenet(folder)


def test_files_that_are_named_by_wnid(tree):
    assert_imagenet(tree({f"{FIRST}_{GOLDFISH}.JPEG": 1, f"{SECOND}_{TENCH}.JPEG": 0}, "val_images"))
    own = robustness.image_folder(tree({f"{GOLDFISH}_7.JPEG": 1, f"pond_{TENCH}.JPEG": 0}, "mine"))
    assert (own.name, labels(own)) == ("mine", ["tench", "goldfish"])


def write_shard(path, images, targets, names):
    rows = [{"bytes": image.read_bytes(), "path": image.name} for image in images]
    about = {"info": {"features": {"image": {"_type": "Image"}, "label": {"names": names, "_type": "ClassLabel"}}}}
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table({"image": rows, "label": targets}, metadata={"huggingface": json.dumps(about)}), path)
    return path


def test_the_hubs_parquet_shards(tree, tmp_path, oracle):
    images = sorted(tree({f"{FIRST}_{GOLDFISH}.JPEG": 1, f"{SECOND}_{TENCH}.JPEG": 0}).iterdir())
    names, folder = list(imagenet.labels()), tmp_path / "49e2ee/data"
    for number, target in enumerate([1, 0]):
        write_shard(folder / f"validation-0000{number}-of-00002.parquet", [images[number]], [target], names)
    unlabelled = write_shard(folder / "test-00000-of-00001.parquet", images, [-1, -1], names)
    for dataset in (robustness.load_dataset("imagenet", folder.parent), robustness.load_dataset(folder)):
        assert (dataset.name, labels(dataset)) == ("imagenet", ["tench", "goldfish"])
        assert robustness.zero_shot(oracle, dataset, "{}").correct.all()
    with pytest.raises(InputError, match="row 1 has no label"):
        robustness.load_dataset(unlabelled)

    own = write_shard(tmp_path / "pets.parquet", [images[0].rename(tmp_path / "a.png")], [1], ["cat", "sea_lion"])
    dataset = robustness.load_dataset(own)
    assert (dataset.name, dataset.classes[dataset.examples[0].target].names) == ("pets", ("sea lion",))


@pytest.mark.parametrize(
    ("folder", "name"),
    [
        ("imagenetv2-top-images-format-val", "imagenet_v2_top_images"),
        ("imagenetv2-threshold0.7-format-val", "imagenet_v2_threshold"),
    ],
)
def test_each_variant_of_v2_has_its_own_name(tree, folder, name):
    root = tree({f"{folder}/{i}/a.jpeg": i for i in (0, 1)}, "imagenetv2")
    assert robustness.image_folder(root).name == robustness.image_folder(root / folder).name == name
    with pytest.warns(UserWarning, match=f"measured as {name}"):
        assert robustness.load_dataset("imagenet_v2", root).name == name
    tree({"imagenetv2-matched-frequency-format-val/5/b.jpeg": 5}, "imagenetv2")
    assert len(robustness.load_dataset("imagenet_v2", root)) == 1
    assert len(robustness.load_dataset(name, root)) == 2


def test_classes_map_to_imagenets(tree):
    root = tree({"pet_fish/a.png": 1, "wild/a.png": 6})
    dataset = robustness.image_folder(root, classes={"pet_fish": GOLDFISH, "wild": [TENCH, STINGRAY, "wild fish"]})
    assert [(c.names, c.imagenet) for c in dataset.classes] == [(("pet fish",), (1,)), (("wild fish",), (0, 6))]
    assert robustness.zero_shot(Classifier({1: {1: 1}, 6: {6: 1}}), dataset).correct.all()
    for wild, message in [("n00000001", "no class of ImageNet"), (GOLDFISH, "maps both"), ([], "Give a name")]:
        with pytest.raises(InputError, match=message):
            robustness.image_folder(root, classes={"pet_fish": GOLDFISH, "wild": wild})


def test_folder_names_in_two_unicode_forms_are_one_class(tree):
    dataset = robustness.image_folder(tree({"caf\u00e9/a.png": 0, "cafe\u0301/b.png": 0, "tea\u00a0room/c.png": 0}))
    assert labels(dataset) == ["caf\u00e9", "caf\u00e9", "tea room"]


def test_a_folder_of_domains_is_not_taken_for_classes(tree):
    root = tree({f"{domain}/{label}/a.png": 0 for domain in ("photo", "sketch") for label in ("cat", "dog")})
    with pytest.raises(InputError, match="look like domains"):
        robustness.image_folder(root)


@pytest.fixture
def hub(tmp_path, tree, monkeypatch, cache):
    """A server that answers as the hub does, with an export of ImageNet-R. Yields its folder and the requests."""
    names = [imagenet.class_names()[imagenet.index_of()[wnid]] for wnid in imagenet.wnids("imagenet_r")]
    export = tmp_path / "hub/datasets/clip-benchmark/wds_imagenet-r/resolve/main"
    write_export(export, names, [0, 0], tree({"a.png": 1}) / "a.png")
    digests = {tar.name: hashlib.sha256(tar.read_bytes()).hexdigest() for tar in export.glob("test/*.tar")}
    asked = []

    class Handler(SimpleHTTPRequestHandler):
        def do_HEAD(self):
            self.send_response(302)
            self.send_header("Location", self.path)
            self.send_header("X-Linked-Size", "1500000000")
            self.send_header("X-Linked-Etag", f'"{digests[self.path.rpartition("/")[2]]}"')
            self.end_headers()

        def log_request(self, *_):
            asked.append(f"{self.command} {self.path.rpartition('/')[2]}")

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path / "hub")) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("VLMBOOK_OFFLINE", "0")
        yield export, asked
        server.shutdown()


def test_an_export_is_downloaded_once_after_its_terms_and_size(hub, oracle, monkeypatch):
    _, asked = hub
    monkeypatch.setattr("logging.Logger.warning", lambda _, message: asked.append(message))
    dataset = robustness.load_dataset("imagenet_r", from_hub=True)
    [notice] = [line for line in asked if "3.00 GB" in line and "the images keep their own licences" in line]
    assert asked.index(notice) < asked.index("GET 0.tar")
    assert (dataset.name, dataset.templates) == ("imagenet_r", ("{}",))
    assert robustness.zero_shot(oracle, dataset).correct.tolist() == [True, True]
    asked.clear()
    assert (robustness.load_dataset("wds/imagenet-r"), asked) == (dataset, [])


def test_a_damaged_or_absent_export_is_named(hub, monkeypatch):
    (hub[0] / "test/1.tar").write_bytes(b"cut")
    with pytest.raises(InputError, match=r"1\.tar gave a file with the wrong hash"):
        robustness.load_dataset("wds/imagenet-r")
    with pytest.raises(Unreachable, match="wds_objectnet"):
        robustness.load_dataset("objectnet", from_hub=True)
    monkeypatch.setenv("VLMBOOK_OFFLINE", "1")
    with pytest.raises(Unreachable, match="from_hub=True"):
        robustness.load_dataset("objectnet")


def domains(tree, names=("photos", "sketches"), per_class=6):
    return [tree({f"{label}/{i}.png": i for label in ("cat", "dog") for i in range(per_class)}, n) for n in names]


def test_an_experiment_tests_on_what_it_does_not_train_on(tree):
    experiment = robustness.load_experiment(domains(tree, ["a/test", "b/test"]), train_per_class=20)
    [train], (reference, shift) = experiment.train, experiment.tests
    assert (len(train), len(reference), len(shift)) == (6, 6, 12)
    assert set(train.paths).isdisjoint(reference.paths)
    assert (reference.name, shift.name, reference.partial) == ("a/test", "b/test", False)


def test_a_table_of_images_gives_a_test_set_for_each_domain(tree, tmp_path):
    files = [file.relative_to(tmp_path) for folder in domains(tree)[::-1] for file in sorted(folder.glob("*/*"))]
    lines = [f"{file},{file.parts[1]},{file.parts[0]}" for file in files]
    (tmp_path / "all.csv").write_text("\n".join(["Path,Class,Domain", *lines]))
    experiment = robustness.load_experiment(tmp_path / "all.csv", train_per_class=2, max_images=7)
    assert [(test.name, len(test), test.expected) for test in experiment.tests] == [
        ("sketches", 7, 8),
        ("photos", 7, 12),
    ]


def test_an_experiment_says_why_it_trains_no_probes(tree):
    photos, sketches = domains(tree)
    tree({"bird/0.png": 0}, "sketches")
    alone = robustness.load_experiment([photos], train_per_class=2)
    assert (alone.train, alone.notes, len(alone.tests[0])) == ([], [], 12)
    for datasets, why in [
        ([photos, sketches], "classes that photos lacks: 'bird'"),
        (["shapes_filled", "shapes_outline"], "too small to split"),
    ]:
        experiment = robustness.load_experiment(datasets, train_per_class=2)
        assert (experiment.train, len(experiment.tests[0])) == ([], len(experiment.wholes[0]))
        assert why in experiment.notes[0]


def test_drawn_shapes_stand_in_for_pacs(monkeypatch, cache):
    monkeypatch.setenv("VLMBOOK_OFFLINE", "1")
    monkeypatch.setattr("vlmbook.data.drawn.SIDE", 16)
    wanted = {"pacs_photo": 30, "pacs_sketch": 30}
    experiment = robustness.load_experiment(wanted, train_per_class=20, optional=vb.Workbook().optional)
    assert (experiment.tests[0].name, len(experiment.tests[0]), len(experiment.train[0])) == ("drawn_filled", 30, 110)
    assert "drawn shapes stand in" in experiment.notes[0]


def test_another_tools_predictions(tree, tmp_path, oracle):
    datasets = list(map(robustness.image_folder, domains(tree, per_class=1)))
    file = tmp_path / "theirs.csv"
    file.write_text(
        "File,Predicted\nC:\\data\\photos\\cat\\0.png,Cat\n/mnt/photos/dog/0.jpg,cat\nsketches/dog/0.png,dog\n"
    )
    theirs = robustness.read_predictions(file, datasets)
    assert theirs[["dataset", "label", "correct"]].to_numpy().tolist() == [
        ["photos", "cat", True],
        ["photos", "dog", False],
        ["sketches", "dog", True],
    ]
    accuracies = robustness.accuracy(theirs)
    assert (accuracies.partial.tolist(), data.origin(accuracies)) == ([False, True], "read from theirs.csv")
    assert theirs.path[~theirs.correct].tolist() == [datasets[0].paths[1]]

    file.write_text("image,prediction\ncat/0.png,1\ndog/0.png,1\n")
    with pytest.warns(UserWarning, match="0 being 'cat'"):
        assert robustness.read_predictions(file, datasets[0]).correct.tolist() == [False, True]
    for rows, message in [
        ("dog/0.png,dog", "row 2: 'dog/0.png' could be .* add a column `dataset`"),
        ("photos/dog/9.png,dog", "row 2: photos or sketches has no image"),
        ("photos/dog/0.png,dogs", "row 2: Unknown class 'dogs'. Did you mean 'dog'"),
        ("photos/dog/0.png,", "row 2: the prediction is empty"),
        ("photos/dog/0.png,dog\nphotos/dog/0.png,cat", "row 3: dog/0.png is there twice"),
    ]:
        file.write_text(f"image,prediction\n{rows}\n")
        with pytest.raises(InputError, match=message):
            robustness.read_predictions(file, datasets)


def test_predictions_as_imagenets_indices_on_a_shift_with_fewer_classes(tree, tmp_path):
    dataset = robustness.load_dataset("imagenet_r", tree({f"{GOLDFISH}/a.jpg": 1, f"{GOLDFISH}/b.jpg": 1}))
    (tmp_path / "p.csv").write_text("image,prediction\na.jpg,1\nb.jpg,999\n")
    with pytest.warns(UserWarning, match="read as ImageNet's indices"):
        assert robustness.read_predictions(tmp_path / "p.csv", dataset).correct.tolist() == [True, False]
