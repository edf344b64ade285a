import json

import numpy as np
import pytest
from PIL import Image, ImageColor

from vlmbook import InputError
from vlmbook.data import drawn


def graphs(folder):
    return json.loads((folder / "scene_graphs.json").read_text())


def pixels(path):
    return np.asarray(Image.open(path))


def test_fewer_scenes_are_the_first_of_more_and_the_seed_changes_them():
    few, more, other = drawn.scenes(2), drawn.scenes(4), drawn.scenes(2, seed=1)
    assert list(graphs(few).items()) == list(graphs(more).items())[:2]
    for image in graphs(few):
        assert np.array_equal(pixels(few / "images" / f"{image}.png"), pixels(more / "images" / f"{image}.png"))
    assert list(graphs(few).values()) != list(graphs(other).values())


def test_graphs_agree_with_the_pixels():
    folder = drawn.scenes(25)
    seen = set()
    for image, graph in graphs(folder).items():
        picture, middle, extent = pixels(folder / "images" / f"{image}.png"), {}, {}
        for key, shape in graph["objects"].items():
            size, colour, _ = shape["attributes"]
            y, x = np.nonzero((picture == ImageColor.getrgb(drawn.COLOURS[colour])).all(axis=2))
            middle[key], extent[key] = np.array([np.median(x), np.median(y)]), np.ptp(y)
            assert (extent[key] > 65) == (size == "large")
        for a, shape in graph["objects"].items():
            for b in graph["objects"].keys() - {a}:
                said = {relation["name"] for relation in shape["relations"] if relation["object"] == b}
                across, down = middle[b] - middle[a]
                distance = max(abs(across), abs(down))
                true = {
                    "to the left of": across > 55,
                    "to the right of": across < -55,
                    "above": down > 55,
                    "below": down < -55,
                    "inside": distance < 55 and extent[a] < extent[b],
                    "around": distance < 55 and extent[a] > extent[b],
                    "next to": 55 < distance < 165,
                    "far from": distance > 165,
                }
                assert said == {name for name in true if true[name]}
                seen |= said
    assert len(seen) == 8


def test_styles_show_the_same_poses_in_class_folders():
    folders = {style: drawn.shapes(1, style=style) for style in drawn.STYLES}
    assert sorted(path.name for path in folders["filled"].iterdir()) == sorted(drawn.OUTLINES)
    ink = {style: pixels(folder / "star" / "star-0000.png").min(axis=2) < 200 for style, folder in folders.items()}
    assert ink["outline"].sum() < ink["patterned"].sum() < ink["filled"].sum()
    assert (ink["filled"] & ink["silhouette"]).sum() > 0.95 * ink["silhouette"].sum()


def test_a_deleted_picture_is_drawn_again():
    path = drawn.scenes(1, seed=5) / "images" / "drawn-5-00000.png"
    before = path.read_bytes()
    path.unlink()
    drawn.scenes(1, seed=5)
    assert path.read_bytes() == before


def test_bad_requests_are_refused():
    with pytest.raises(InputError, match="outline"):
        drawn.shapes(1, style="outlined")
    with pytest.raises(InputError, match="at least one"):
        drawn.scenes(0)
