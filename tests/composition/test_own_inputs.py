"""Subsets, concatenations and hand-made tables, as users bring them."""

import json
from types import SimpleNamespace

import pandas as pd
import pytest

import vlmbook as vb
from tests.composition.scenes import save
from vlmbook import composition
from vlmbook.composition.load import regression_load


def graph(image, **more):
    return {"image_id": image, "objects": [{"object_id": 1, "names": ["dog"], **more}]}


def test_a_subset_beside_the_whole_attributes_file_stays_a_subset(tmp_path):
    save(
        tmp_path / "attributes.json",
        [{"image_id": i, "attributes": graph(i, attributes=["red"])["objects"]} for i in (1, 2)],
    )
    [only] = composition.read_scene_graphs(save(tmp_path / "scene_graphs.json", [graph(2)]))
    assert (only.image, only.objects[0].attributes) == ("2", ("red",))


def test_two_files_of_whole_graphs_are_not_merged(tmp_path):
    save(tmp_path / "train_sceneGraphs.json", [graph(1), graph(2)])
    save(tmp_path / "val_sceneGraphs.json", [graph(2), graph(3)])
    with pytest.warns(UserWarning, match="2 has two records"):
        assert [each.image for each in composition.read_scene_graphs(tmp_path)] == ["1", "3"]


def test_some_entries_of_tri_he_read_as_they_do_in_the_whole_file(mirror, tmp_path):
    whole = mirror / "tri_he" / "tri-he.json"
    entries = list(json.loads(whole.read_bytes()).items())
    some = composition.read_scene_graphs(save(tmp_path / "some.json", dict(entries[200:203] + entries[:2])))
    expected = {each.image: each.relations for each in composition.read_scene_graphs(whole)}
    assert len(some) == 5 and all(each.relations == expected[each.image] for each in some)


def test_rows_are_not_dropped_or_rescaled_in_silence():
    recorded = vb.recorded("composition_results")
    with pytest.raises(vb.InputError, match="has no 'dataset'"):
        regression_load(pd.concat([recorded, recorded.drop(columns="dataset").assign(model="mine")]))
    with pytest.raises(vb.InputError, match="outside 0 to 1"):
        regression_load(recorded.assign(correct=2 * recorded.correct - 1))


def test_hand_made_trials_a_bare_model_and_a_skipped_image(tiny_model, photos, tmp_path):
    (tmp_path / "bad.jpg").write_text("not a picture")
    trials = pd.DataFrame({"image": [*photos[:2], tmp_path / "bad.jpg"], "skill": "object", "caption": "a dog"})
    trials["negatives"] = [["a cat"]] * 3
    bare = SimpleNamespace(name="bare", embed_images=tiny_model.embed_images, embed_texts=tiny_model.embed_texts)
    with pytest.warns(UserWarning, match="bad.jpg"):
        results = composition.score(bare, trials, skip_unreadable=True)
    dog, cat = tiny_model.embed_texts(["a dog", "a cat"]) @ tiny_model.embed_images(photos[:2]).T
    assert results.margin.tolist() == pytest.approx(dog - cat, abs=1e-6)
    assert composition.recall(results).skipped.tolist() == [1]
