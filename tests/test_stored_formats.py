"""Files that released versions wrote must open whole. Never regenerate these: add a folder for a new format."""

import shutil
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

import vlmbook as vb
from vlmbook import arena, composition, data, robustness
from vlmbook.models import adapters

V1 = Path(__file__).parent / "fixtures" / "v1"


def test_the_store_still_serves_its_model_without_weights(cache, monkeypatch):
    shutil.copytree(V1 / "cache", cache)
    monkeypatch.setattr(adapters, "build", None)
    model = vb.load_model(f"hf:{V1 / 'model'}", "cpu", "float32")
    cosines = model.embed_images([V1 / "0000.jpg"]) @ model.embed_texts(["a dog", "a cat"]).T
    np.testing.assert_allclose(cosines, [[0.0017762, 0.044322]], atol=1e-6)


@pytest.mark.parametrize("path", sorted(V1.glob("*.parquet")), ids=lambda path: path.stem)
def test_each_table_opens_whole(path):
    table = data.load_table(path)
    stored = pq.read_table(path).to_pydict()
    assert table[list(stored)].to_dict("list") == stored
    assert set(table.origin) == {f"measured on {table.attrs['vlmbook']['created'][:10]}"}
    assert table.attrs["vlmbook"]["kind"] == path.stem


@pytest.mark.parametrize(("name", "mean"), [("predictions", 1 / 11), ("trial_results", 0)])
def test_the_verbs_take_the_tables_of_earlier_releases(name, mean):
    assert vb.summarize(data.load_table(V1 / f"{name}.parquet")).estimate.tolist() == [mean]


def test_the_studies_still_understand_their_tables():
    assert robustness.accuracy(data.load_table(V1 / "predictions.parquet")).accuracy.tolist() == [1 / 11]
    assert robustness.read_results(V1 / "accuracies.parquet").accuracy.tolist() == [1 / 11]
    assert arena.wins(arena.read_battles(V1 / "battles.parquet")).query("model == '007'").score.sum() == 3
    results = composition.read_results(V1 / "trial_results.parquet")
    assert len(results) == 4 and set(composition.recall(results).recall) == {0}
