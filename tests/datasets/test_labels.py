"""A label means the same class in every form that a dataset comes in."""

import shutil

import pandas as pd
import pytest

from vlmbook import InputError, robustness
from vlmbook.datasets import imagenet

from .test_distributions import write_shard
from .test_layouts import GOLDFISH, TENCH, labels, write_export

pytestmark = [
    pytest.mark.filterwarnings("ignore:.*flagged as partial"),
    pytest.mark.filterwarnings("ignore:.*read as ImageNet's indices"),
]
FORMS = ["folder", "archive", "table", "list", "parquet", "parquet of text", "export"]
SPELLINGS = {
    "number": [str(index) for index in range(1000)],
    "wnid": imagenet.wnids(),
    "name": imagenet.class_names(),
    "lemma": imagenet.lemmas(),
}


@pytest.fixture
def written(tree, tmp_path):
    """One image of each label in `shown`. Where a form numbers its classes, it does so in the order of their text."""

    def write(form, shown, names):
        root = tree({f"{label}/a.png": 0 for label in shown}, "mine")
        names, images = sorted(names), [root / label / "a.png" for label in shown]
        numbers = [names.index(label) for label in shown]
        if form == "archive":
            return shutil.make_archive(tmp_path / "mine", "zip", root)
        if form == "table":
            (root / "t.tsv").write_text("image\tlabel\n" + "".join(f"{label}/a.png\t{label}\n" for label in shown))
            return root / "t.tsv"
        if form == "list":
            (root / "l.txt").write_text("".join(f"{label}/a.png {names.index(label)}\n" for label in shown))
            return root / "l.txt"
        if form == "parquet":
            return write_shard(tmp_path / "mine.parquet", images, numbers, names)
        if form == "parquet of text":
            return write_shard(tmp_path / "mine.parquet", images, shown, [])
        if form == "export":
            folder = write_export(tmp_path / "export", names, numbers, images[0])
            (folder / "zeroshot_classification_templates.txt").unlink()
            return folder
        return root

    return write


def indices(dataset):
    return sorted(dataset.classes[example.target].imagenet[0] for example in dataset.examples)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_benchmarks_classes_in_any_form_and_spelling(written, form, spelling):
    names = SPELLINGS[spelling]
    dataset = robustness.load_dataset("imagenet_v2", written(form, [names[i] for i in (2, 10, 999)], names))
    assert (dataset.name, len(dataset.classes), dataset.targets.tolist()) == ("imagenet_v2", 1000, [2, 10, 999])
    if spelling != "lemma":
        assert [dataset.classes[i].names for i in (2, 10)] == [("great white shark",), ("brambling",)]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("shown", [["2", "10", "999"], [imagenet.wnids()[i] for i in (2, 10, 999)]], ids=["n", "wnid"])
def test_wnids_and_numbers_are_never_prompts(written, form, shown):
    dataset = robustness.load_dataset(written(form, shown, shown))
    assert indices(dataset) == [2, 10, 999]
    assert {dataset.classes[target].names[0] for target in dataset.targets} == {
        "great white shark",
        "brambling",
        "toilet paper",
    }


@pytest.mark.parametrize("form", FORMS)
def test_a_datasets_own_numbers_need_names(written, form):
    numbers = [str(number) for number in range(11)]
    path = written(form, numbers, numbers)
    with pytest.raises(InputError, match="only numbered, 0 to 10"):
        robustness.load_dataset(path)
    dataset = robustness.load_dataset(path, classes={number: f"class {number}" for number in numbers})
    assert dataset.targets.tolist() == list(range(11))
    if form == "parquet":  # The rows are in the order of the names, and "10" has the number 2.
        assert [int(example.image.split("/")[1][:7]) for example in dataset.examples] == list(range(11))


def test_both_missiles_are_kept_apart_or_refused(written):
    names = imagenet.class_names()
    shard = written("parquet", ["missile", "tench"], names)
    assert robustness.load_dataset("imagenet", shard).targets.tolist() == [0, 657]
    with pytest.raises(InputError, match="'missile' is none of"):
        robustness.load_dataset("imagenet", written("table", ["missile", "tench"], names))


def test_unknown_names_are_taken_in_order_only_if_the_known_ones_agree(tree, tmp_path):
    image, names = tree({"a.png": 0}) / "a.png", ["Schleie", *imagenet.class_names()[1:]]
    assert robustness.load_dataset("imagenet", write_shard(tmp_path / "a.parquet", [image], [0], names)).targets == [0]
    with pytest.raises(InputError, match="'Schleie' is none of"):
        robustness.load_dataset("imagenet", write_shard(tmp_path / "b.parquet", [image], [999], names[::-1]))


def test_imagenet_r_numbered_by_its_own_classes_or_by_imagenets(tree, tmp_path):
    images = [tree({"a.png": 0}) / "a.png"] * 2
    for numbers in ([0, 199], [1, 988]):
        shard = write_shard(tmp_path / f"{numbers[0]}.parquet", images, numbers, [])
        assert indices(robustness.load_dataset("imagenet_r", shard)) == [1, 988]


def test_a_wnid_before_a_name_is_imagenets_class(tree):
    dataset = robustness.image_folder(tree({f"{TENCH}-tench/a.png": 0, f"{GOLDFISH}_Goldfish/a.png": 1}))
    assert labels(dataset) == ["tench", "goldfish"]


def test_an_exports_digits_are_prompts(tree, tmp_path):
    export = write_export(tmp_path / "wds_mnist", list("0123456789"), [7], tree({"a.png": 0}) / "a.png")
    assert [category.names[0] for category in robustness.load_dataset(export).classes] == list("0123456789")


@pytest.mark.parametrize("layout", ["plain_text/{}-00000-of-00001", "default/{}/0000", "{}-00000-of-00001", "data/{}"])
def test_the_hubs_layouts(tree, tmp_path, layout):
    image = tree({"a.png": 0}) / "a.png"
    for split, targets in (("train", [0, 0, 1]), ("test", [1])):
        write_shard(tmp_path / f"pets/{layout.format(split)}.parquet", [image] * len(targets), targets, ["dog", "cat"])
    assert labels(robustness.load_dataset(tmp_path / "pets")) == ["cat"]
    assert labels(robustness.load_dataset(tmp_path / "pets", split="train")) == ["dog", "dog", "cat"]
    write_shard(tmp_path / "pets/other/test-00000-of-00001.parquet", [image], [0], ["dog", "cat"])
    with pytest.raises(InputError, match=r"'other'.*Give the folder of one"):
        robustness.load_dataset(tmp_path / "pets")


@pytest.mark.parametrize("prefix", ["", "/data/office-home/images/", "../data/"])
@pytest.mark.parametrize("place", ["Art.txt", "lists/Art.txt"])
def test_an_image_list_is_named_by_its_folders(tree, prefix, place):
    files = ["Real World/Red_Cup/1.jpg", "Real World/Blue_Door/1.jpg", "Real World/Blue_Door/2.jpg"]
    listing = tree(dict.fromkeys(files, 0)) / place
    listing.parent.mkdir(exist_ok=True)
    listing.write_text("".join(f"{prefix}{file} {i}\r\n" for file, i in zip(files, (2, 10, 10), strict=True)))
    dataset = robustness.image_table(listing)
    assert [category.names for category in dataset.classes] == [("Red Cup",), ("Blue Door",)]
    assert [(e.image, e.target) for e in dataset.examples] == list(zip(files, (0, 1, 1), strict=True))
    assert robustness.image_table(listing, classes={2: "cup", 10: "door"}).classes[1].names == ("door",)
    listing.write_text(f"{files[0]} 0\n\n{files[1]}\n")
    with pytest.raises(InputError, match="row 3 is not"):
        robustness.image_table(listing)


def test_classes_name_a_tables_labels_before_its_folders(tree):
    table = tree({"0/a.png": 0, "1/b.png": 0}) / "t.csv"
    table.write_text("image,label\n0/a.png,1\n1/b.png,0\n")
    dataset = robustness.image_table(table, classes={"0": "cat", "1": "dog"})
    assert [example.image for example in dataset.examples] == ["1/b.png", "0/a.png"]


@pytest.mark.parametrize("form", ["table", "parquet"])
def test_a_column_of_splits_keeps_training_images_out_of_the_test_set(tree, tmp_path, form, caplog):
    root = tree({f"{number}.png": number for number in range(5)})
    rows = pd.DataFrame({"image": [f"{number}.png" for number in range(5)], "label": ["cat", "dog"] * 2 + ["cat"]})

    def load(splits, **options):
        table = rows.assign(split=splits)
        if form == "table":
            table.to_csv(path := root / "pets.csv", index=False)
        else:
            pictures = [{"bytes": (root / name).read_bytes(), "path": name} for name in rows.image]
            table.assign(image=pictures).to_parquet(path := tmp_path / "pets.parquet")
        dataset = robustness.load_dataset(path, **options)
        return dataset.name, sorted(int(example.image[-5]) for example in dataset.examples)

    splits = ["train", "train", "Test.", "test", "val"]
    assert load(splits) == ("pets", [2, 3]) and "'test' is read" in caplog.text
    assert load(splits, split="train") == ("pets_train", [0, 1])
    assert load("train") == ("pets", [0, 1, 2, 3, 4])
    assert load([0, 0, 2, 2, 1], split="2") == ("pets", [2, 3])
    with pytest.raises(InputError, match="has the splits '0', '1', '2'"):
        load([0, 0, 2, 2, 1])
    with pytest.raises(InputError, match="has no splits"):
        load("", split="train")


def test_each_domain_keeps_its_own_held_out_split(tree):
    root = tree({f"{number}.png": 0 for number in range(6)})
    lines = ["cat,photo,train", "dog,photo,train", "cat,photo,val", "dog,photo,val", "cat,art,test", "dog,art,test"]
    (root / "t.csv").write_text("\n".join(["image,label,domain,split", *(f"{i}.png,{x}" for i, x in enumerate(lines))]))
    tests = robustness.load_experiment(root / "t.csv", train_per_class=0).tests
    assert [[example.image for example in test.examples] for test in tests] == [["2.png", "3.png"], ["4.png", "5.png"]]
