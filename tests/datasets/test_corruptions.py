import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from vlmbook import InputError, data, robustness
from vlmbook.datasets.corruptions import SIDE, STRENGTHS
from vlmbook.datasets.names import title


@pytest.fixture
def clean(tmp_path):
    """Four pictures with detail at every scale."""
    rng = np.random.default_rng(0)
    for name in ("cat/a.png", "cat/b.png", "dog/a.png", "dog/b.png"):
        layers = [Image.fromarray(rng.integers(256, size=(n, n, 3), dtype=np.uint8)) for n in (2, 3, 8, 24)]
        mean = np.mean([np.asarray(layer.resize((96, 72))) for layer in layers], axis=0)
        (tmp_path / "pets" / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(mean.astype(np.uint8)).save(tmp_path / "pets" / name)
    return robustness.image_folder(tmp_path / "pets")


def pixels(dataset):
    return np.array([np.asarray(data.open_image(path), float) for path in dataset.paths])


@pytest.mark.parametrize("kind", STRENGTHS)
def test_damage_grows_with_severity_and_items_keep_their_ids(clean, kind):
    copies = [robustness.corrupt(clean, kind, severity) for severity in range(1, 6)]
    damage = [np.abs(pixels(copy) - pixels(clean)).mean() for copy in copies]
    assert (np.diff([0, *damage]) > 0).all()
    assert [(e.image, e.target) for e in copies[2].examples] == [(e.image, e.target) for e in clean.examples]
    assert (copies[2].name, copies[2].partial) == (f"pets_{kind}_3", False)
    assert title(copies[2].name).lower() == f"pets, {kind.replace('_', ' ')} 3"


def test_noise_follows_the_content_and_not_the_order_folder_or_cache(clean, tmp_path, monkeypatch):
    first = robustness.corrupt(clean, "noise", 1)
    monkeypatch.setenv("VLMBOOK_CACHE", str(tmp_path / "another cache"))
    moved = robustness.image_folder(shutil.copytree(tmp_path / "pets", tmp_path / "moved"))
    again = robustness.corrupt(replace(moved, examples=moved.examples[::-1]), "Noise", np.int64(1))
    assert (pixels(again)[::-1] == pixels(first)).all()
    noise = (pixels(first) - pixels(clean)).reshape(4, -1)
    assert noise.std() == pytest.approx(0.08 * 255, rel=0.05)
    assert abs(np.corrcoef(noise)[0, 1]) < 0.05


def test_the_store_serves_each_copy_its_own_embedding(clean, tiny_model):
    sets = [clean, *(robustness.corrupt(clean, kind, severity) for kind in ("blur", "noise") for severity in (2, 5))]
    rows = np.concatenate([tiny_model.embed_images(each.paths) for each in sets])
    assert len(np.unique(rows, axis=0)) == 20
    shutil.copy(clean.paths[1], clean.paths[0])
    assert robustness.corrupt(clean, "blur", 2).paths[0] == sets[1].paths[1]


def test_a_border_goes_first_and_a_large_image_is_scaled_down(clean):
    Image.new("RGB", (2004, 1004), "white").save(clean.paths[0])
    dark = robustness.corrupt(replace(clean, border=2).sample(4), "darkness", 1)
    assert [data.open_image(path).size for path in dark.paths[:2]] == [(2 * SIDE, SIDE), (92, 68)]
    assert (dark.border, data.open_image(dark.paths[0]).getpixel((0, 0))) == (0, (102, 102, 102))
    assert robustness.corrupt(clean.sample(3), "darkness", 1).expected == 4


def test_an_unreadable_image_is_left_for_measuring_to_name(clean, tiny_model, tmp_path):
    (tmp_path / "pets/cat/b.png").write_text("cut")
    with pytest.raises(InputError, match=r"cat/b\.png"):
        robustness.zero_shot(tiny_model, robustness.corrupt(clean, "jpeg", 1), "{}")


def test_a_cache_that_cannot_be_searched_never_gives_the_clean_images(clean, tmp_path, monkeypatch):
    monkeypatch.setenv("VLMBOOK_CACHE", str(tmp_path / ("long" * 100)))
    with pytest.raises(OSError):
        robustness.corrupt(clean, "blur", 1)


@pytest.mark.parametrize(("kind", "severity", "message"), [("blurr", 1, "'blur'"), ("blur", 0, "1 to 5")])
def test_an_unknown_kind_or_severity_is_refused(clean, kind, severity, message):
    with pytest.raises(InputError, match=message):
        robustness.corrupt(clean, kind, severity)
