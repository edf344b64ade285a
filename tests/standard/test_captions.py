import io
import json
import shutil
import tarfile
from pathlib import Path

import pandas as pd
import pytest

from vlmbook import InputError, Unreachable, standard

CAPTIONS = {"1.jpg": ["A dog, running.", 'A "wet" dog | in a park'], "2.jpg": ["NA", "Two cats"]}
ROWS = [(image, caption) for image, captions in CAPTIONS.items() for caption in captions]
LONG = pd.DataFrame(ROWS, columns=["image", "caption"])
COCO = {
    "images": [{"id": 7, "file_name": "1.jpg"}, {"id": 3, "file_name": "2.jpg"}],
    "annotations": [
        {"image_id": {"1.jpg": 7, "2.jpg": 3}[ROWS[i][0]], "caption": ROWS[i][1] + "\n"} for i in (2, 0, 3, 1)
    ],
}
KARPATHY = {
    "dataset": "coco",
    "images": [
        {"filename": name, "filepath": "val2014", "split": split, "sentences": [{"raw": text} for text in texts]}
        for name, texts, split in [("0.jpg", ["absent"], "restval"), *((n, t, "test") for n, t in CAPTIONS.items())]
    ],
}
LISTS = pd.DataFrame({"raw": map(json.dumps, CAPTIONS.values()), "split": "test", "filename": list(CAPTIONS)})
FILES = {
    "annotations/captions_val2014.json": json.dumps(COCO),
    "dataset_coco.json": json.dumps(KARPATHY),
    "results_20130124.token": "".join(f"{image}#{i % 2}\t{text}\n" for i, (image, text) in enumerate(ROWS)),
    "results.csv": "image_name| comment_number| comment\n" + "".join(f"{i}| 0| {text}\n" for i, text in ROWS),
    "unquoted.txt": "image,caption\r\n" + "".join(f"{image},{text}\r\n" for image, text in ROWS),
    "captions.txt": LONG.to_csv(index=False),
    "open_clip.tsv": LONG.set_axis(["filepath", "title"], axis=1).to_csv(index=False, sep="\t"),
    "lists.csv": LISTS.to_csv(index=False),
    "wide.csv": pd.DataFrame(CAPTIONS, ["Caption 1", "Caption 2"]).T.to_csv(index_label="File"),
    "blip.json": json.dumps([{"image": f"val2014/{image}", "caption": texts} for image, texts in CAPTIONS.items()]),
}


@pytest.fixture
def root(pictures):
    return pictures("val2014/1.jpg", "val2014/2.jpg")


def written(root, name, text):
    (root / name).parent.mkdir(exist_ok=True)
    (root / name).write_text(text, newline="")
    return root / name


def pairs(table):
    return [(Path(path).name, caption) for path, caption in zip(table.path, table.caption, strict=True)]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", FILES)
def test_every_form_gives_the_same_captions(root, name):
    file = written(root, name, FILES[name])
    for images in (None, root / "val2014", shutil.make_archive(root / "photos", "zip", root, "val2014")):
        assert pairs(standard.read_captions(file, images)) == ROWS


def test_an_export_and_the_hubs_parquet(root):
    (root / "wds_mine/test").mkdir(parents=True)
    (root / "wds_mine/test/nshards.txt").write_text("1\n")
    photos = [(root / "val2014" / image).read_bytes() for image in CAPTIONS]
    with tarfile.open(root / "wds_mine/test/0.tar", "w") as tar:
        for number, (photo, texts) in enumerate(zip(photos, CAPTIONS.values(), strict=True)):
            for suffix, content in (("jpg", photo), ("txt", "\n".join(texts).encode())):
                member = tarfile.TarInfo(f"s{number:07d}.{suffix}")
                member.size = len(content)
                tar.addfile(member, io.BytesIO(content))
    images = [{"bytes": photo, "path": None} for photo in photos]
    pd.DataFrame({"image": images, "caption": list(CAPTIONS.values())}).to_parquet(root / "test.parquet")
    for name in ("wds_mine", "test.parquet"):
        table = standard.read_captions(root / name)
        assert list(table.caption) == list(LONG.caption)
        assert [Path(path).read_bytes() for path in table.path[::2]] == photos


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("image,caption\n1.jpg,a\n2.jpg, ", "row 3: there is no caption for '2.jpg'"),
        ("image,caption\n1.jpg,a\n,b", "row 3: a caption has no image"),
        ("image,caption\n1.jpg,a\n9.jpg,b", "captions of '9.jpg', not found"),
        ("image,caption\n1.jpg,a\nother/2.jpg,b", "captions of 'other/2.jpg', not found"),
        ("image,caption,split\n1.jpg,a,train\n2.jpg,b,val", "has the splits 'train', 'val'"),
        ("image,words\n1.jpg,a", "no column 'caption'"),
        (json.dumps(COCO | {"images": COCO["images"][:1]}), "captions of the images '3'"),
        (json.dumps(COCO | {"annotations": COCO["annotations"][:1]}), "no caption for '1.jpg'"),
    ],
)
def test_what_lacks_its_other_half_is_named(root, text, message):
    with pytest.raises(InputError, match=message):
        standard.read_captions(written(root, "c.json" if text.startswith("{") else "c.csv", text))


def test_a_picture_that_is_not_listed_or_is_there_twice_is_named(root, pictures):
    file = written(root, "c.csv", LONG.to_csv(index=False))
    pictures("val2014/3.jpg")
    with pytest.warns(UserWarning, match=r"no caption for '3\.jpg'"):
        standard.read_captions(file)
    pictures("train2014/1.jpg")
    with pytest.raises(InputError, match=r"1\.jpg of .* could be"):
        standard.read_captions(file)


def test_benchmarks_by_name(root, cache, monkeypatch):
    monkeypatch.setenv("VLMBOOK_OFFLINE", "1")
    shutil.copytree(root / "val2014", cache / "datasets/coco/val2014")
    written(cache / "datasets", "coco/coco_test_karpathy.json", json.dumps(COCO))
    table = standard.read_captions("coco")
    assert (pairs(table), set(table.dataset)) == (ROWS, {"coco"})
    own = standard.read_captions(written(root, "coco.json", json.dumps(COCO)), root / "val2014")
    assert set(own.dataset) == {"coco (own)"}
    written(cache / "datasets", "flickr30k/flickr30k_test_karpathy.txt", FILES["unquoted.txt"])
    assert pairs(standard.read_captions("flickr30k", root / "val2014")) == ROWS
    with pytest.raises(Unreachable, match="Ask for the photos"):
        standard.read_captions("flickr30k")


def test_the_sample_of_coco(mirror):
    table = standard.read_captions("sugarcrepe")
    assert table.image.nunique() == 62 and not table.duplicated().any()
