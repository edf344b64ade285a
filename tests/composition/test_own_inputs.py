"""Subsets, concatenations and hand-made tables, as users bring them."""

import json
from types import SimpleNamespace

import pandas as pd
import pytest

import vlmbook as vb
from tests.composition.scenes import Scorer, save
from vlmbook import InputError, composition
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
    with pytest.raises(InputError, match="has no 'dataset'"):
        regression_load(pd.concat([recorded, recorded.drop(columns="dataset").assign(model="mine")]))
    with pytest.raises(InputError, match="outside 0 to 1"):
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


def test_results_from_a_spreadsheet(skill, tmp_path):
    results = composition.score(Scorer(name="007"), skill).drop(columns=["negatives", "path"])
    typed = results.assign(correct=results.correct.map({True: "TRUE", False: "no"}), level=results.level.str.lower())
    typed.rename(columns=str.title).to_csv(tmp_path / "r.csv", sep=";", decimal=",", index=False, encoding="utf-8-sig")
    read = composition.read_results(tmp_path / "r.csv")
    pd.testing.assert_frame_equal(regression_load(read, pool=True), regression_load(results, pool=True))
    typed.rename(columns={"model": "Run name"}).to_csv(tmp_path / "r.csv", index=False)
    assert set(composition.read_results(tmp_path / "r.csv", model="Run name").model) == {"007"}
    for change, message in [({"correct": "maybe"}, "correct is 'maybe'"), ({"image": " "}, "image is empty")]:
        typed[:3].assign(**change).to_csv(tmp_path / "r.csv", index=False)
        with pytest.raises(InputError, match=f"row 2: {message}"):
            composition.read_results(tmp_path / "r.csv")


def test_results_scored_elsewhere_pair_by_their_counts_whatever_rows_a_model_lacks():
    trials = pd.DataFrame({"image": "a", "level": "O", "skill": "object", "objects": [2, 3], "correct": [False, True]})
    rows = pd.concat([trials.assign(model="mine"), trials[1:].assign(model="other")]).assign(attributes=0, relations=0)
    [gap] = vb.compare(composition.read_results(rows), "mine", "other").itertuples()
    assert (gap.estimate, gap.missing) == (0, 1)


def test_what_a_graph_cannot_say_is_counted_once(read):
    graphs = read({"objects": {"m": ("man", ["looking down"]), "s": ("sign", [])}, "relations": []})
    report = composition.discarded(composition.write_trials(graphs, design="paper", integration_captions=1))
    assert report.set_index("what")["count"]["attribute or relation"] == 1
