import io
import json
import shutil
import tarfile

import pytest

from tests.robustness.conftest import Classifier
from vlmbook import InputError, Unreachable, data, robustness
from vlmbook.datasets import imagenet

pytestmark = pytest.mark.filterwarnings("ignore:.*flagged as partial")

TENCH, GOLDFISH, STINGRAY = "n01440764", "n01443537", "n01498041"  # indices 0, 1 and 6
V2 = "imagenetv2-matched-frequency-format-val"


def labels(dataset):
    return [dataset.classes[example.target].label for example in dataset.examples]


def test_class_lists_are_those_of_the_packages():
    from open_clip import IMAGENET_CLASSNAMES, OPENAI_IMAGENET_TEMPLATES
    from timm.data import ImageNetInfo

    assert imagenet.class_names() == IMAGENET_CLASSNAMES
    assert [t.format("cat") for t in imagenet.templates()] == [t("cat") for t in OPENAI_IMAGENET_TEMPLATES]
    assert list(imagenet.wnids()) == ImageNetInfo().label_names()
    assert (len(imagenet.templates()), len(set(imagenet.labels()))) == (80, 1000)


@pytest.mark.parametrize("read", [robustness.image_folder, lambda root: robustness.load_dataset("ImageNet-V2", root)])
def test_v2_folders_are_indices_even_when_some_are_absent(tree, oracle, read):
    dataset = read(tree({f"{V2}/{i}/a.jpeg": i for i in (2, 10, 100, 999)}))
    assert (dataset.name, len(dataset.classes)) == ("imagenet_v2", 1000)
    assert [example.target for example in dataset.examples] == [2, 10, 100, 999]
    assert robustness.zero_shot(oracle, dataset, "{}").correct.all()


def test_other_numbered_folders_are_read_as_indices_aloud_or_as_named(tree):
    root = tree({"10/a.png": 0, "002/a.png": 0}, "digits")
    with pytest.warns(UserWarning, match="read as ImageNet's indices"):
        assert [example.target for example in robustness.image_folder(root).examples] == [2, 10]
    named = robustness.image_folder(root, classes={"002": "two", "10": "ten"})
    assert [category.names for category in named.classes] == [("two",), ("ten",)]


@pytest.mark.parametrize(("name", "wnid", "index"), [("imagenet_r", GOLDFISH, 1), ("imagenet_a", STINGRAY, 6)])
def test_r_and_a_predict_among_their_200_classes(tree, name, wnid, index):
    root = tree({f"{wnid}/x.jpg": index}, name.replace("_", "-"))
    (root / "README.txt").write_text("about")
    dataset = robustness.image_folder(root)
    prefers_tench = Classifier({index: {0: 9, index: 1}})
    assert (dataset.name, len(dataset.classes)) == (name, 200)
    assert robustness.zero_shot(prefers_tench, dataset).correct.all()
    assert not robustness.zero_shot(prefers_tench, robustness.load_dataset("imagenet", root)).correct.any()


def test_a_class_outside_the_benchmark_is_named(tree):
    with pytest.raises(InputError, match=f"{TENCH}.* none of the 200 classes of ImageNet-R"):
        robustness.load_dataset("imagenet_r", tree({f"{TENCH}/x.jpg": 0}))


@pytest.mark.parametrize("form", ["zip", "tar", "gztar"])
def test_an_archive_reads_as_its_folder(tree, tmp_path, form):
    root = tree({f"sketch/{TENCH}/sketch_0.JPEG": 0, f"sketch/{GOLDFISH}/sketch_0.JPEG": 1})
    archive = shutil.make_archive(tmp_path / "ImageNet-Sketch", form, root)
    dataset = robustness.load_dataset(archive)
    assert (dataset.name, len(dataset.classes), labels(dataset)) == ("imagenet_sketch", 1000, ["tench", "goldfish"])


def test_a_folder_that_is_only_called_sketch_keeps_its_classes(tree):
    dataset = robustness.image_folder(tree({"dog/a.png": 0, "house/a.png": 0}, "sketch"))
    assert (dataset.name, labels(dataset)) == ("sketch", ["dog", "house"])
    assert robustness.image_folder(tree({"dog/a.png": 0, "cat/a.png": 0}, "imagenet")).name == "imagenet (own)"


def test_imagenet_is_read_from_val_and_not_train(tree):
    root = tree({f"val/{TENCH}/a.JPEG": 0, f"train/{GOLDFISH}/b.JPEG": 1}, "imagenet")
    assert labels(robustness.load_dataset("imagenet", root)) == ["tench"]
    assert labels(robustness.image_folder(root)) == ["tench"]


def test_flat_imagenet_takes_the_published_labels(tree, mirror):
    root = tree({"ILSVRC2012_val_00000001.JPEG": 0, "ILSVRC2012_val_00000293.JPEG": 0}, "ILSVRC2012_img_val")
    assert labels(robustness.load_dataset("imagenet", root)) == ["tench", "sea snake"]
    assert labels(robustness.image_folder(root)) == ["tench", "sea snake"]


def test_objectnet_protocols(tree, oracle):
    files = {"objectnet-1.0/images/alarm_clock/a.png": 530, "objectnet-1.0/images/squeegee/b.png": 0}
    root = tree(files, border=2)
    taori, benchmark = (robustness.load_dataset(name, root) for name in ("objectnet_taori", "objectnet"))
    assert len(taori) == len(benchmark) == 1

    assert robustness.zero_shot(oracle, taori, "{}").correct.all()  # cropped, and the folder's second class counts
    assert {"analog clock", "digital clock"} < set(oracle.texts)
    assert len(oracle.texts) == 125

    oracle.texts.clear()
    robustness.zero_shot(oracle, benchmark, "{}")
    assert (benchmark.border, len(oracle.texts), oracle.texts[0]) == (0, 113, "alarm clock")


def test_restated_class_maps_match_their_sources(mirror):
    folders = json.loads((mirror / "objectnet_mappings/folder_to_imagenet_indices.json").read_text())
    restated = {name: [entry["label"], *sorted(entry["imagenet_indices"])] for name, entry in folders.items()}
    assert data.manifest("objectnet").facts["classes"] == restated
    categories = json.loads((mirror / "geirhos/category_to_imagenet_indices.json").read_text())
    assert data.manifest("geirhos").facts["categories"] == categories


def test_names_that_repeat_stay_two_classes(tree, oracle):
    first, second = (i for i, name in enumerate(imagenet.class_names()) if name == "missile")
    dataset = robustness.load_dataset("imagenet_v2", tree({f"{i}/a.jpeg": i for i in (first, second)}))
    predictions = robustness.zero_shot(oracle, dataset, "{}")
    assert predictions.label.nunique() == 2
    assert (predictions.correct.tolist(), predictions["rank"].tolist()) == ([True, False], [1, 2])


def test_a_partial_benchmark_is_flagged(tree, oracle):
    with pytest.warns(UserWarning, match="1 of 30,000 images"):
        dataset = robustness.load_dataset("imagenet_r", tree({f"{GOLDFISH}/x.jpg": 1}))
    assert robustness.accuracy(robustness.zero_shot(oracle, dataset, "{}")).partial.all()


def test_a_sample_and_its_restriction_are_partial(tree):
    whole = robustness.image_folder(tree({f"{c}/{i}.png": 0 for c in "abc" for i in range(4)}))
    shift = robustness.image_folder(tree({"a/0.png": 0, "b/0.png": 0}, "shift"))
    assert not whole.partial
    assert not whole.on_classes_of(shift).partial
    assert whole.sample(11).partial
    assert whole.sample(11).on_classes_of(shift).partial
    assert whole.sample(5) == whole.sample(5) != whole.sample(5, seed=1)


def test_imagenet_on_a_shifts_classes(tree):
    reference = robustness.load_dataset("imagenet", tree({f"{TENCH}/a.JPEG": 0, f"{GOLDFISH}/b.JPEG": 1}))
    shift = robustness.load_dataset("imagenet_r", tree({f"{GOLDFISH}/x.jpg": 1}, "r"))
    narrowed = reference.on_classes_of(shift)
    assert reference.covers(shift)
    assert not shift.covers(reference)
    assert (narrowed.name, labels(narrowed), narrowed.expected) == ("imagenet_on_imagenet_r", ["goldfish"], 10_000)
    assert narrowed.classes == shift.classes


def test_class_folders_ignore_junk_and_keep_any_name(tree, oracle):
    names = ["NA/a.PNG", "ice_cream/deep/b.JPEG", "猫 {x}/é.webp", "NA/._a.PNG", ".ipynb_checkpoints/c.png"]
    dataset = robustness.image_folder(tree(dict.fromkeys(names, 0)))
    predictions = robustness.zero_shot(oracle, dataset, ["a {} {curly}"])
    assert predictions.image.tolist() == names[:3]
    assert predictions.label.tolist() == ["NA", "ice_cream", "猫 {x}"]
    assert oracle.texts == ["a NA {curly}", "a ice cream {curly}", "a 猫 {x} {curly}"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (["cat/a.png", "dog/a.png", "stray.png"], "stray.png is in no class folder"),
        (["a.png", "b.png"], "is in no class folder"),
        (["cat/a.png", "cat/b.png"], "at least two"),
        (["train/cat/a.png", "test/cat/a.png"], "holds the splits"),
        (["Train/cat/a.png", "Test/cat/a.png"], "holds the splits"),
        (["train/a.png", "test/a.png", "dev/a.png"], "holds the splits"),
        (["training_set/cat/a.png", "extra/cat/a.png"], "holds the splits"),
        ([f"{TENCH}/a.png", "cat/a.png"], "mixes ImageNet's wnids"),
        (["ice cream/a.png", "Ice_Cream/a.png"], "Spell one class one way"),
        ([], "no folder or archive"),
    ],
)
def test_a_folder_that_is_not_class_folders_is_refused(tree, files, message):
    with pytest.raises(InputError, match=message):
        robustness.image_folder(tree(dict.fromkeys(files, 0)))


def test_a_table_of_paths(tree):
    root = tree({"pics/a.png": 0, "pics/b.png": 0})
    table = root / "list.csv"
    table.write_text(f"File Name;Class\npics\\b.png;None\n{root / 'pics/a.png'};007\n", encoding="utf-8-sig")
    dataset = robustness.load_dataset(table)
    assert labels(dataset) == ["007", "None"]
    assert [example.path for example in dataset.examples] == [str(root / "pics/a.png"), str(root / "pics/b.png")]
    for rows, message in [
        ("pics/c.png,x", "row 2: there is no file"),
        ("pics/a.png,", "row 2: the label is empty"),
        ("pics/a.png,x\npics/a.png,y", "row 2: pics.a.png is listed more than once.* row 3"),
    ]:
        table.write_text(f"image,label\n{rows}\n")
        with pytest.raises(InputError, match=message):
            robustness.image_table(table)


def write_export(root, names, shards, image):
    (root / "test").mkdir(parents=True)
    (root / "classnames.txt").write_text("\n".join(names) + "\n")
    (root / "zeroshot_classification_templates.txt").write_text("{c}\n")
    (root / "test/nshards.txt").write_text(f"{len(shards)}\n")
    for number, target in enumerate(shards):
        with tarfile.open(root / f"test/{number}.tar", "w") as tar:
            for suffix, content in (("cls", str(target).encode()), ("webp", image.read_bytes())):
                member = tarfile.TarInfo(f"s{number:07d}.{suffix}")
                member.size = len(content)
                tar.addfile(member, io.BytesIO(content))
    return root


def test_a_webdataset_export(tree, tmp_path, oracle):
    image = tree({"a.png": 1}) / "a.png"
    own = write_export(tmp_path / "pets", ["cat", "goldfish", "cat"], [1, 2], image)
    predictions = robustness.zero_shot(oracle, robustness.load_dataset(own))
    assert predictions.label.tolist() == ["goldfish", "cat (2)"]
    assert predictions.correct.tolist() == [True, False]
    assert oracle.texts == ["cat", "goldfish"]

    names = [imagenet.class_names()[imagenet.index_of()[wnid]] for wnid in imagenet.wnids("imagenet_r")]
    known = robustness.load_dataset(write_export(tmp_path / "wds_imagenet-r", names, [0], image))
    assert (known.name, known.partial, known.classes[0].imagenet) == ("imagenet_r", True, (1,))

    (own / "test/1.tar").unlink()
    with pytest.raises(InputError, match=r"1\.tar"):
        robustness.load_dataset(own)


@pytest.mark.parametrize(
    ("name", "where"), [("imagenet", "image-net.org"), ("objectnet", "objectnet.dev"), ("imagenet_sketch", "google")]
)
def test_a_manual_download_says_where_to_get_it_and_put_it(name, where, monkeypatch):
    monkeypatch.delenv("VLMBOOK_MIRROR", raising=False)
    with pytest.raises(Unreachable, match=f"{where}.*datasets/{name}"):
        robustness.load_dataset(name)


def test_a_misspelt_name_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean 'geirhos_edges'"):
        robustness.load_dataset("geirhos_edge")


def test_a_train_can_be_a_class(tree):
    assert labels(robustness.image_folder(tree({"bus/a.png": 0, "train/a.png": 0}))) == ["bus", "train"]


def test_ones_own_v2_is_not_imagenets(tree, monkeypatch):
    root = tree({"0/a.png": 0, "500/a.png": 1}, "v2")
    monkeypatch.chdir(root.parent)
    for spec in (root, "v2"):
        with pytest.warns(UserWarning, match="classes of v2 are numbers"):
            assert robustness.load_dataset(spec).name == "v2"
