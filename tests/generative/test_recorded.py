"""SmolVLM-256M's recorded tables: the manual quotes them, and its real weights give them again."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import vlmbook as vb
from vlmbook import composition, data, robustness

PAGE = (Path(__file__).parents[2] / "docs" / "generative.md").read_text()
MODEL = "smolvlm-256m-untiled"


def cells(table, column):
    return [f"{100 * row[column]:.1f} ({100 * row.lower:.1f} to {100 * row.upper:.1f})" for _, row in table.iterrows()]


def test_the_manual_quotes_the_recorded_tables():
    recall = composition.recall(data.recorded("sugarcrepe_generative"), by=[])
    assert recall.trials.tolist() == [353] * 5
    assert [cell for cell in cells(recall, "recall") if cell not in PAGE] == []
    accuracy = robustness.accuracy(data.recorded("predictions_generative"))
    seeing, blind = (cells(table, "accuracy") for _, table in accuracy.groupby("model"))
    assert " | ".join(seeing) in PAGE and all(f"each domain gets {cell}" in PAGE for cell in blind)


@pytest.mark.slow
def test_real_weights_give_the_recorded_rows(mirror, cache):
    try:
        model = vb.load_model(MODEL, "cpu", "float32")
    except vb.Unreachable:
        pytest.skip(f"needs the weights of {MODEL}")
    assert model.runner.adapter.tuned == {"language"}

    results = data.recorded("sugarcrepe_generative").query("model == @MODEL")
    results = results[results.image == results.image.iloc[0]]
    trials = composition.read_sugarcrepe(mirror / "sugarcrepe")
    again = composition.score(model, trials[trials.image == results.image.iloc[0]])
    np.testing.assert_allclose(sorted(again.margin), sorted(results.margin), atol=2e-3)

    row = data.recorded("predictions_generative").query("model == @MODEL and dataset == 'pacs_sketch'").iloc[0]
    sketches = robustness.load_dataset("pacs_sketch")
    one = replace(sketches, examples=tuple(example for example in sketches.examples if example.image == row.image))
    [predicted] = robustness.zero_shot(model, one).itertuples()
    assert (predicted.prediction, predicted.confidence) == (row.prediction, pytest.approx(row.confidence, abs=1e-3))
