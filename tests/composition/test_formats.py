import json
import re
import shutil
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.composition.scenes import (
    KITCHEN,
    as_gqa,
    as_visual_genome,
    papers_skill,
    pictures,
    random_scene,
    save,
)
from vlmbook import InputError, Unreachable, composition, data
from vlmbook.composition import graph_files

JSON = st.recursive(
    st.none() | st.booleans() | st.integers(0, 3) | st.text(max_size=4),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["image_id", "objects", "name", "names", "object_id", "attributes", "relationships", "x"]),
            inner,
            max_size=4,
        )
    ),
    max_leaves=12,
)


def facts(graph):
    names = [thing.name for thing in graph.objects]
    attributes = {(thing.name, attribute) for thing in graph.objects for attribute in thing.attributes}
    return set(names), attributes, {(names[a], predicate, names[b]) for a, predicate, b in graph.relations}


@pytest.mark.parametrize("seed", range(2))
def test_a_scene_is_the_same_graph_in_every_format(tmp_path, seed):
    scenes = {str(n): random_scene(100 * seed + n, objects=14) for n in range(12)}
    expected = composition.read_scene_graphs(save(tmp_path / "gqa.json", as_gqa(scenes)))
    files = as_visual_genome(scenes, seed)
    apart = [save(tmp_path / "apart" / f"{n}.json", files[n]) for n in ("relationships", "attributes", "objects")]
    whole = save(tmp_path / "whole" / "scene_graphs.json", files["scene_graphs"])
    for record in files["scene_graphs"]:
        for entry in record["objects"]:
            entry.pop("attributes")
    bare = save(tmp_path / "bare" / "scene_graphs.json", files["scene_graphs"])
    save(tmp_path / "bare" / "attributes.json", json.loads(apart[1].read_text()))
    for source in (whole, apart, tmp_path / "apart", apart[-1], bare):
        assert composition.read_scene_graphs(source) == expected


def test_twins_keep_their_own_belongings(tmp_path):
    twins = {
        "objects": {key: (name, []) for key, name in zip("abcd", ["man", "man", "hat", "hat"], strict=True)},
        "relations": [("a", "wearing", "d"), ("b", "wearing", "c")],
    }
    files = [save(tmp_path / f"{seed}.json", as_visual_genome({"1": twins}, seed)["scene_graphs"]) for seed in range(8)]
    assert len({composition.read_scene_graphs(file)[0] for file in files}) == 1


def test_merged_ids_name_one_object(tmp_path):
    shoes = {"object_id": 9, "names": ["Shoes "], "merged_object_ids": [5]}
    save(tmp_path / "objects.json", [{"image_id": 1, "objects": [shoes, {"object_id": 2, "names": ["man"]}]}])
    old = {"object_id": 5, "name": "sneakers"}
    save(tmp_path / "attributes.json", [{"image_id": 1, "attributes": [old | {"attributes": ["grey"]}]}])
    relation = {"predicate": "WEARS", "subject": {"object_id": 2, "name": "man"}, "object": old}
    save(tmp_path / "relationships.json", [{"image_id": 1, "relationships": [relation]}])
    [graph] = composition.read_scene_graphs(tmp_path)
    assert facts(graph) == ({"man", "shoes"}, {("shoes", "grey")}, {("man", "wears", "shoes")})
    assert graph.objects[1].aliases == ("sneakers",)


def test_unusable_graphs_are_named_and_counted(tmp_path):
    scenes = as_gqa(dict.fromkeys(("good", "dangling", "unseen", "hollow", "odd"), KITCHEN))
    scenes["dangling"]["objects"]["m"]["relations"].append({"name": "on", "object": "404"})
    scenes["odd"]["objects"]["m"]["relations"].append({"object": "a"})
    scenes["empty"] = {"objects": {}}
    folder = pictures(tmp_path / "photos", ["good", "dangling", "empty", "odd"])
    (folder / "hollow.jpg").touch()
    skips = pytest.warns(
        UserWarning, match="Skipped 4 of 6 graphs.*odd has a malformed record ..'object': 'a'. has no 'name'"
    )
    with skips, pytest.warns(UserWarning, match="Dropped 1 relations.*kept: dangling"):
        graphs = composition.read_scene_graphs(save(tmp_path / "graphs.json", scenes), folder)
    assert [(graph.image, graph.path) for graph in graphs] == [
        (name, folder / f"{name}.png") for name in ("good", "dangling")
    ]
    assert graphs[0].relations == graphs[1].relations
    assert dict(zip(graphs.skipped.image, graphs.skipped.reason, strict=True)) == {
        "unseen": "no image",
        "hollow": "no image",
        "odd": "a malformed record",
        "empty": "no objects",
    }
    report = composition.discarded(papers_skill(graphs)).set_index(["what", "why"])["count"]
    assert (report["graph", "no image"], report["relation", "it refers to an object that is not listed"]) == (2, 1)


@pytest.mark.parametrize("zipped", [False, True])
def test_all_of_visual_genomes_downloads_in_one_folder(tmp_path, zipped):
    scenes = {"1": KITCHEN, "2": random_scene(0)}
    expected = composition.read_scene_graphs(save(tmp_path / "gqa.json", as_gqa(scenes)))
    files = as_visual_genome(scenes)
    files |= {"objects_v1_2": files["objects"], "region_graphs": [{"image_id": 1, "regions": []}]}
    files |= {"image_data": [{"image_id": 1, "url": "1.jpg"}], "relationship_synsets": {"on": "along.r.01"}}
    folder = tmp_path / "vg"
    for name, content in files.items():
        save(folder / f"{name}.json", content)
    homes = {"images": pictures(folder / "VG_100K", "1"), "images2": pictures(folder / "VG_100K_2", "2")}
    for name, source in (homes | {file.name: file for file in folder.glob("*.json")}).items() if zipped else ():
        shutil.make_archive(folder / name, "zip", folder, source.name)
        shutil.rmtree(source) if source.is_dir() else source.unlink()
    with pytest.warns(UserWarning, match=r"read 'scene_graphs.json.*', 'attributes.json.*', and not 'objects.json"):
        graphs = composition.read_scene_graphs(folder)
    assert [(facts(graph), graph.path.parent.name) for graph in graphs] == [
        (facts(expected[0]), "VG_100K"),
        (facts(expected[1]), "VG_100K_2"),
    ]


def test_graphs_in_the_shapes_that_other_tools_write(tmp_path):
    scenes = {"1": KITCHEN, "2": random_scene(0)}
    gqa, listed = as_gqa(scenes), as_visual_genome(scenes)["scene_graphs"]
    expected = composition.read_scene_graphs(save(tmp_path / "gqa.json", gqa))
    short_names = json.dumps(listed).replace('"subject_id"', '"subject"').replace('"relationships"', '"relations"')
    shapes = {
        "gqa_list": json.dumps([{"imageId": image, **graph} for image, graph in gqa.items()]),
        "gqa_lines": "\n".join(json.dumps({image: graph}) for image, graph in gqa.items()),
        "hub_lines": "\n".join(map(json.dumps, listed)),
        "wrapped_list": json.dumps({"info": {"version": 1}, "scene_graphs": listed}),
        "wrapped_map": json.dumps({"data": gqa}),
        "short_names": re.sub(r'"object_id"(?=: \d+, "names")', '"id"', short_names),
    }
    for name, text in shapes.items():
        (tmp_path / f"{name}.json").write_text(text)
        assert composition.read_scene_graphs(tmp_path / f"{name}.json") == expected, name
    for record in listed:  # as Visual Genome's driver saves them, and as one graph of GQA's would be
        save(tmp_path / "by-id" / f"{record['image_id']}.json", record)
        save(tmp_path / "each" / f"{record['image_id']}.json", gqa[record["image_id"]])
    assert (
        composition.read_scene_graphs(tmp_path / "by-id")
        == composition.read_scene_graphs(tmp_path / "each")
        == expected
    )


def test_names_that_differ_in_unicode_form_or_space_are_one(tmp_path):
    scene = {"objects": {"a": ("cre\u0302pe\u00a0pan", []), "b": ("cr\u00eape pan", [])}, "relations": []}
    pictures(tmp_path / "images", ["cafe\u0301"])
    [graph] = composition.read_scene_graphs(save(tmp_path / "g.json", as_gqa({"caf\u00e9": scene})))
    assert facts(graph)[0] == {"cr\u00eape pan"} and graph.path.exists()


def test_images_for_drawn_scenes_are_not_ignored(tmp_path):
    with pytest.raises(InputError, match="Leave out images="):
        composition.scene_graphs("drawn", 1, images=tmp_path)


def test_files_as_editors_save_them(tmp_path):
    scenes = as_gqa({"007": KITCHEN, "café": {"objects": {"a": ("crêpe", [])}, "relations": []}})
    saved = tmp_path / "saved.json"
    saved.write_bytes(json.dumps(scenes, indent=2, ensure_ascii=False).replace("\n", "\r\n").encode("utf-8-sig"))
    graphs = composition.read_scene_graphs(saved)
    assert graphs == composition.read_scene_graphs(save(tmp_path / "clean.json", scenes))
    assert [graph.image for graph in graphs] == ["007", "café"]
    saved.write_text(json.dumps(scenes), encoding="utf-16")
    with pytest.raises(InputError, match="Save it as UTF-8"):
        composition.read_scene_graphs(saved)


def test_json_lines(tmp_path):
    listed = as_visual_genome({"1": KITCHEN, "2": random_scene(0)})["scene_graphs"]
    expected = composition.read_scene_graphs(save(tmp_path / "list.json", listed))
    (tmp_path / "lines.jsonl").write_text("\n\n".join(map(json.dumps, listed)))
    assert composition.read_scene_graphs(tmp_path / "lines.jsonl") == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not valid JSON"),
        ("[]", "no usable scene graph"),
        ("[1, 2]", "1 is not a graph"),
        ('[{"image_id": 1, "objects": [', "not valid JSON.*cut short"),
        ('{"a": {"objects": {}}} {"b": 1}', "not valid JSON: Extra data"),
        ("[" * 200_000, "not valid JSON"),
        (json.dumps({"a": {"objects": {"k": {"name": "x" * 10_001}}}}), "image a: a name has 10,001 characters"),
    ],
    ids=range(7),
)
def test_bad_files_name_the_cause(tmp_path, text, message):
    (tmp_path / "bad.json").write_text(text)
    with pytest.raises(InputError, match=rf"bad\.json.*{message}"):
        composition.read_scene_graphs(tmp_path / "bad.json")


@settings(max_examples=30, derandomize=True, deadline=None, database=None)
@given(JSON)
def test_any_record_is_read_or_counted_beside_a_good_one(tmp_path_factory, record):
    path = save(tmp_path_factory.getbasetemp() / "any.json", as_gqa({"good": KITCHEN}) | {"other": record})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("warnings.warn", lambda *_, **__: None)
        graphs = composition.read_scene_graphs(path)
    assert sorted([graph.image for graph in graphs] + list(graphs.skipped.image)) == ["good", "other"]


def test_tri_he_gives_the_published_triples(tri_he, mirror):
    expected = composition.read_scene_graphs(mirror / "tri_he" / "derived_sceneGraphs.json")
    assert len(tri_he) == 300
    assert [(g.image, g.path, facts(g)) for g in tri_he] == [(g.image, g.path, facts(g)) for g in expected]


def test_tri_he_never_binds_two_facts_to_a_name_that_repeats(tmp_path):
    entry = {
        "instance": [],
        "all_object": ["shirt", "shirt", "man"],
        "triplets": ["(shirt, is, red)", "(shirt, wearing, man)"],
    }
    captions = papers_skill(composition.read_scene_graphs(save(tmp_path / "t.json", {"2374892": entry}))).caption
    assert captions.str.contains("man wearing a shirt").any()
    assert not captions.str.contains("wearing a red shirt").any()


def test_real_visual_genome_and_gqa_records(mirror):
    files = data.fetch_all("scene_graph_formats")
    with pytest.warns(UserWarning, match="record 50 of vg_relationships.json has no image id"):
        graphs = composition.read_scene_graphs([files["vg_relationships.json"], files["vg_objects.json"]])
    assert len(graphs) == 49
    assert ("man", "wears", "shoes") in facts(graphs[0])[2]
    assert all(len(set(graph.relations)) == len(graph.relations) for graph in graphs)
    raw = json.loads(files["gqa_debug_sceneGraphs.json"].read_text())
    for graph in composition.read_scene_graphs(files["gqa_debug_sceneGraphs.json"]):
        assert len(graph.relations) == sum(len(entry["relations"]) for entry in raw[graph.image]["objects"].values())


def test_a_named_dataset_is_unpacked_from_its_archives(cache, tmp_path):
    with pytest.raises(Unreachable, match=r"sceneGraphs\.zip"):
        composition.scene_graphs("gqa")
    (cache / "datasets" / "gqa").mkdir(parents=True)
    with zipfile.ZipFile(cache / "datasets" / "gqa" / "sceneGraphs.zip", "w") as archive:
        archive.writestr("val_sceneGraphs.json", json.dumps(as_gqa({"1": KITCHEN, "2": KITCHEN})))
    with zipfile.ZipFile(cache / "datasets" / "gqa" / "images.zip", "w") as archive:
        for path in pictures(tmp_path / "made", "12").iterdir():
            archive.write(path, f"images/{path.name}")
    assert [graph.path.name for graph in composition.scene_graphs("gqa", 1)] == ["1.png"]
    with pytest.raises(InputError, match="Did you mean 'tri_he'"):
        composition.scene_graphs("trihe")


@pytest.mark.parametrize("layout", [as_gqa, lambda scenes: as_visual_genome(scenes)["scene_graphs"]])
def test_a_large_file_is_streamed_to_the_same_graphs(tmp_path, monkeypatch, layout):
    text = json.dumps(layout({"café": KITCHEN, "2": random_scene(0)}), indent=1, ensure_ascii=False)
    text = text.replace('"attributes"', '"x": 0.5, "y": 1, "w": 2.5, "h": 3, "attributes"')
    (file := tmp_path / "graphs.json").write_text(text, encoding="utf-8-sig")
    expected = composition.read_scene_graphs(file)
    monkeypatch.setattr(graph_files, "STREAMED_FROM", 0)
    monkeypatch.setattr(graph_files, "json", None)
    assert composition.read_scene_graphs(file) == expected and expected[0].boxes[0] == (0.5, 1, 3, 4)
    file.write_text(text[:-50], encoding="utf-8")
    with pytest.raises(InputError, match="not valid JSON"):
        composition.read_scene_graphs(file)


def test_an_id_that_a_map_repeats_is_named(tmp_path):
    graph = json.dumps(as_gqa({"1": KITCHEN})["1"])
    (tmp_path / "graphs.json").write_text(f'{{"1": {graph}, "2": {graph}, "1": {graph}}}')
    with pytest.warns(UserWarning, match="1 has two records"):
        assert len(composition.read_scene_graphs(tmp_path / "graphs.json")) == 1
