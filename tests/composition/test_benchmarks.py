"""Each benchmark's files, laid out as its authors distribute them, with invented content."""

import io
import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import vlmbook as vb
from tests.composition.scenes import Scorer, pictures, save
from vlmbook import InputError, composition, data

COLOURS = ["red", "green", "blue"]


class Colours:
    """An image is its mean colour, and a text the first colour that it names."""

    name = "colours"

    def embed_images(self, paths):
        return [np.asarray(Image.open(path).convert("RGB")).mean(axis=(0, 1)) for path in paths]

    def embed_texts(self, texts):
        return np.eye(3)[[COLOURS.index(re.search("|".join(COLOURS), text)[0]) for text in texts]]


def paint(path, colour):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", (8, 8), colour).save(path, "PNG")


def measured(path, images=None):
    return composition.score(Colours(), composition.read_trials(path, images))


def means(scores, by):
    return vb.summarize(scores, by).set_index(by).estimate.to_dict()


def test_sugarcrepe_pp_needs_both_captions_to_win(tmp_path):
    paint(tmp_path / "val2017/000000000001.jpg", "red")
    texts = [("red", "red"), ("red", "blue"), ("blue", "red"), ("red", "green")]
    entries = [
        {"id": n, "filename": "000000000001.jpg", "caption": a, "caption2": f"a {b}", "negative_caption": "the green"}
        for n, (a, b) in enumerate(texts)
    ]
    save(tmp_path / "swap_att.json", entries)
    for read in (composition.read_trials, composition.read_sugarcrepe):
        [row] = composition.recall(composition.score(Colours(), read(tmp_path)), by="level").itertuples()
        assert (row.dataset, row.level, row.recall) == ("sugarcrepe_pp", "swap_att", 1 / 4)
        assert row.chance == pytest.approx(1 / 3)


@pytest.mark.parametrize("saved_as", ["json", "csv", "flat csv"])
def test_only_valses_validated_entries_count(tmp_path, saved_as):
    paint(tmp_path / "images/1.jpg", "red")
    entries = {
        f"existence_visual7w_{n}": {
            "dataset": "visual7w",
            "image_file": "1.jpg",
            "linguistic_phenomena": "existence",
            "caption": caption,
            "classes_foil": "no",
            "foil": "green",
            "mturk": {"foil": 3 - votes, "caption": votes, "other": 0},
        }
        for n, (caption, votes) in enumerate([("red", 3), ("blue", 2), ("red", 1), ("red", 0)])
    }
    file = save(tmp_path / "existence.json", entries)
    if saved_as != "json":
        flatten = pd.DataFrame if saved_as == "csv" else pd.json_normalize
        flatten(list(entries.values())).to_csv(file := file.with_suffix(".csv"), index=False)
    with pytest.warns(UserWarning, match="Left out 2 of the 4 entries"):
        trials = composition.read_trials(file)
    assert composition.discarded(trials)["count"].tolist() == [2]
    assert means(composition.score(Colours(), trials), ["dataset", "level"]) == {("valse", "existence"): 1 / 2}


# The colours of two images and of their captions: all right, text alone wrong, and all wrong.
GROUPS = [("red", "blue", "red", "blue"), ("red", (200, 0, 100), "red", "blue"), ("red", "blue", "blue", "red")]


@pytest.mark.parametrize("layout", ["winoground", "zipped", "parquet", "colorswap", "negative image"])
def test_groups_in_each_layout(tmp_path, layout, cache):
    rows = []
    for n, (*colours, first, second) in enumerate(GROUPS):
        names = [f"ex_{n}_img_{side}" for side in (0, 1)]
        for name, colour in zip(names, colours, strict=True):
            paint(tmp_path / f"images/{name}.png", colour)
        if layout == "colorswap":
            headers, more = "image_1 image_2 caption_1 caption_2", {"image_source": "a", "caption_source": "b"}
            names = [f"images/{name}.png" for name in names]
        elif layout == "negative image":
            headers, more = "image negative_image caption negative_caption", {}
        else:
            headers, more = "image_0 image_1 caption_0 caption_1", {"tag": "Noun", "collapsed_tag": "Object"}
        if layout == "parquet":
            names = [{"bytes": (tmp_path / f"images/{name}.png").read_bytes(), "path": None} for name in names]
        rows.append({"id": n, **dict(zip(headers.split(), [*names, first, second], strict=True)), **more})
    if layout == "parquet":
        pd.DataFrame(rows).to_parquet(tmp_path / "test-00000-of-00001.parquet")
    elif layout == "colorswap":
        save(tmp_path / "test.json", rows)
    else:
        (tmp_path / "examples.jsonl").write_text("\n".join(map(json.dumps, rows)))
    if layout == "zipped":
        shutil.make_archive(tmp_path / "images", "zip", tmp_path, "images")
    if layout in ("zipped", "parquet"):
        shutil.rmtree(tmp_path / "images")
    scores = measured(tmp_path)
    assert means(composition.group_scores(scores), "measure") == {"text": 1 / 3, "image": 2 / 3, "group": 1 / 3}
    assert set(scores.dataset) == {
        {"colorswap": "colorswap", "negative image": "examples.jsonl"}.get(layout, "winoground")
    }
    assert vb.summarize(scores).n.tolist() == [3]


def aro(tmp_path, name, cases):
    """Most of the photo is blue, and only the box is red."""
    photo = Image.new("RGB", (40, 20), "blue")
    photo.paste("red", (30, 5, 38, 15))
    (tmp_path / "images").mkdir(exist_ok=True)
    photo.save(tmp_path / "images/1.jpg", "PNG")
    box = {"image_path": "1.jpg", "image_id": "1", "bbox_x": 30, "bbox_y": 5, "bbox_w": 8, "bbox_h": 10}
    texts = {
        True: {"true_caption": "red", "false_caption": "blue"},
        False: {"true_caption": "blue", "false_caption": "red"},
    }
    return save(tmp_path / name, [box | texts[right] | kind for kind, right in cases])


@pytest.mark.filterwarnings("ignore:.*took the column")
def test_aro_is_cropped_and_averaged_over_relations_and_attribute_pairs(tmp_path):
    relations = [("on", True)] * 3 + [("under", False), ("near", True)]
    aro(tmp_path, "visual_genome_relation.json", [({"relation_name": name}, right) for name, right in relations])
    pairs = [("big small", True)] * 50 + [("old new", n < 5) for n in range(25)] + [("wet dry", False)] * 24
    aro(tmp_path, "visual_genome_attribution.json", [({"attributes": pair.split()}, right) for pair, right in pairs])
    with pytest.warns(UserWarning, match="Left out (1 of the 5|24 of the 99) entries"):
        scores = measured(tmp_path)
    assert means(scores, "level") == pytest.approx({"VG_Relation": (1 + 0) / 2, "VG_Attribute": (1 + 5 / 25) / 2})
    gaps = vb.compare(pd.concat([scores, scores.assign(model="wrong", score=0.0)]), "colours", "wrong", by="level")
    assert gaps.estimate.tolist() == pytest.approx([0.6, 0.5])

    few = aro(tmp_path, "few.json", [({"attributes": ["big", "small"]}, right) for right in (True, True, False)])
    with pytest.warns(UserWarning, match="every entry counts alike"):
        assert vb.summarize(measured(few)).estimate[0] == pytest.approx(2 / 3)


def test_whatsups_controlled_photos_get_pair_and_set_scores(tmp_path):
    entries = []
    for thing, wrong in {"mug": [], "wine-glass": ["on"], "book": ["left_of", "under"]}.items():
        for place in ("left_of", "right_of", "on", "under"):
            paint(tmp_path / (path := f"data/controlled_images/{thing}_{place}_table.jpeg"), "red")
            options = ["red", "green", "blue", "a blue"]
            entries.append({"image_path": path, "caption_options": options[::-1] if place in wrong else options})
    scores = measured(save(tmp_path / "data/controlled_images_dataset.json", entries))
    assert means(scores, ["dataset", "level"]) == {("whatsup", "WhatsUp_A"): 9 / 12} and set(scores.chance) == {1 / 4}
    assert means(composition.group_scores(scores), "measure") == pytest.approx({"pair": 3 / 6, "set": 1 / 3})


def test_whatsups_lists_name_photos_by_their_ids(tmp_path):
    paint(tmp_path / "val2017/000000000007.jpg", "red")
    paint(tmp_path / "vg_images/7.jpg", "blue")
    save(tmp_path / "coco_qa_one_obj.json", [[7, "red on the left", "blue on the right"]])
    save(tmp_path / "vg_qa_two_obj.json", [["7", "red above", "blue below"], [7, "blue above", "red below"]])
    assert means(measured(tmp_path), "level") == {"COCO_QA_ONE": 1, "VG_QA_TWO": 1 / 2}


def test_options_with_another_answer_than_the_first_are_refused():
    table = pd.read_json(io.StringIO('[{"image": "a.png", "caption_options": ["x", "y"], "label": 1}]'))
    with pytest.raises(vb.InputError, match="'label' may name the true option"):
        composition.read_trials(table)


def test_compass_release(tmp_path):
    parts = [{"There is a cup.": ["There is a jar."], "replaced": "object"}]
    parts += [{"replaced": "attribute", "There is a red cup.": ["There is a blue cup."]}]
    for image in ("1", "2"):
        save(tmp_path / "gt-caption/l2-OA" / f"{image}.json", {"2": "A red cup.", "3": "A big red cup."})
        save(
            tmp_path / "compositional-integration/l2-OA/composed" / f"{image}.json",
            {"2": ["A red jar.", "A blue cup."]},
        )
        save(tmp_path / "compositional-integration/l2-OA/decomposed" / f"{image}.json", {"2": parts})
    with pytest.warns(UserWarning, match="Skipped 3 trials"):
        trials = composition.read_compass(tmp_path, pictures(tmp_path / "photos", ["1"]))
    assert trials[["level", "setting", "skill", "objects", "attributes"]].to_numpy().tolist() == [
        ["OA", "composed", "all", 1, 1],
        ["OA", "decomposed", "object", 1, 1],
        ["OA", "decomposed", "attribute", 1, 1],
    ]
    assert composition.discarded(trials)["count"].tolist() == [2, 3]
    results = composition.score(Scorer(lambda text: "jar" not in text and "A blue" not in text), trials)
    assert composition.group_scores(results).score.tolist() == [1, 0]
    save(tmp_path / "gt-caption/l2-OA/1.json", ["A red cup."])
    with pytest.raises(InputError, match=r"1\.json.*not in COMPASS's layout"):
        composition.read_compass(tmp_path)


@pytest.mark.parametrize(("negatives", "parts"), [(2, 3), (5, 3), (3, 2)])
def test_a_compass_caption_keeps_its_own_chance_whatever_its_complexity(tmp_path, negatives, parts):
    alone = [{f"There is a cup {n}.": ["There is a jar."], "replaced": "object"} for n in range(parts)]
    save(tmp_path / "gt-caption/l3/1.json", {"3": "A big red cup."})
    save(tmp_path / "compositional-integration/l3/composed/1.json", {"3": [f"Jar {n}." for n in range(negatives)]})
    save(tmp_path / "compositional-integration/l3/decomposed/1.json", {"3": alone})
    with pytest.warns(UserWarning, match="1 of 1 captions have more or fewer"):
        trials = composition.read_compass(tmp_path, pictures(tmp_path / "photos", ["1"]))
    results = composition.score(Scorer(), trials)
    assert composition.group_scores(results).chance.tolist() == pytest.approx([1 / (negatives + 1), 0.5**parts])
    assert trials.objects.isna().all() == (parts != 3)
    assert composition.group_scores(results[:-1]).score.isna().tolist() == [False, True]


@pytest.mark.filterwarnings("ignore:.*a negative is the caption itself")
def test_sugarcrepe(mirror, tmp_path):
    files = data.fetch_all("sugarcrepe", "*.json")
    copies = [save(tmp_path / name, data.read_json(path)) for name, path in files.items()]
    assert len(composition.read_sugarcrepe(tmp_path)) == 7511
    entries = pd.DataFrame(data.read_json(copies[0]).values())
    exported = tmp_path / "exported" / copies[0].name
    exported.parent.mkdir()
    entries.to_json(exported, orient="records")
    entries.to_json(exported.with_suffix(".jsonl"), orient="records", lines=True)
    entries.to_parquet(exported.with_suffix(".parquet"))
    for file in exported.parent.iterdir():
        assert composition.read_sugarcrepe([file]).equals(composition.read_sugarcrepe(copies[0]))
    with pytest.warns(UserWarning, match="Skipped 7,158 trials"):
        trials = composition.read_sugarcrepe("sugarcrepe")
    recalls = composition.recall(composition.score(Scorer(), trials), by="level")
    assert (recalls.trials.sum(), set(recalls.chance), len(recalls)) == (353, {0.5}, 7)
    with pytest.raises(InputError, match=r"no column 'negative'\. Its columns are filename, caption"):
        composition.read_sugarcrepe(save(copies[0], {"0": {"filename": "a.jpg", "caption": "A cat."}}))
