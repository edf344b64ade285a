"""Notebook 41 on a user's own files."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from tests.notebooks import run_notebook

pytestmark = pytest.mark.slow


def test_a_file_of_scores_with_metadata_and_pictures(tmp_path, tiny_spec):
    rng, night = np.random.default_rng(0), np.arange(160) < 50
    names = [f"{number:03}.png" for number in range(160)]
    (tmp_path / "photos").mkdir()
    for name, is_dark in zip(names, night, strict=True):
        pixels = rng.integers(40, size=(32, 32, 3)) + (0 if is_dark else 200)
        Image.fromarray(pixels.astype(np.uint8)).save(tmp_path / "photos" / name)
    hits = rng.random(160) < np.where(night, 0.15, 0.95)
    pd.DataFrame({"model": "mine", "image": names, "score": hits.astype(int)}).to_csv(tmp_path / "s.csv", index=False)
    pd.DataFrame({"file_name": names, "time": np.where(night, "night", "day")}).to_csv(tmp_path / "m.csv", index=False)

    shown = run_notebook(41, tmp_path, scores="s.csv", metadata="m.csv", images="photos", encoder=tiny_spec)
    [weakest] = shown.table("weakest_groups").itertuples()
    assert (weakest.value, weakest.verdict) == ("night", "lower")
    assert weakest.estimate == pytest.approx(hits[night].mean() - hits[~night].mean())
    assert any(name.startswith("group_") for name in shown.names("cards"))


def test_curves_are_measured_for_a_named_test_set(tmp_path, tiny_spec):
    measure = {"models": [tiny_spec], "datasets": ["shapes_filled"], "backbones": []}
    run_notebook(10, tmp_path, **measure)
    shown = run_notebook(41, tmp_path, results="figures", encoder="tiny", corrupt="shapes_filled", corrupt_images=6)
    [curves] = [item for item in shown.items if item["name"] == "corruptions"]
    assert "n = 6 images, measured" in curves["footer"]
