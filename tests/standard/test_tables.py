import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score

import vlmbook as vb
from tests.notebooks import run_notebook
from vlmbook import composition, standard
from vlmbook.display.render import Bold, table_latex

from .conftest import Lookup


def predictions(model, accuracy, n, dataset="wds_vtab-cifar100", **more):
    hits = np.arange(n) < round(accuracy * n)
    rows = {"model": model, "dataset": dataset, "image": range(n), "label": np.arange(n) % 10, "correct": hits}
    about = {"rank": np.where(hits, 1, 2 + np.arange(n) % 8), "protocol": "zero-shot", "published_prompts": True}
    return pd.DataFrame(rows | about | more)


def bold(table):
    return [(model, column) for column in table for model, cell in table[column].items() if isinstance(cell, Bold)]


def test_top_5_and_mean_per_class_recall():
    labels = np.random.default_rng(0).geometric(0.3, 400)
    rows = predictions("mine", 0.6, 400, "wds_vtab-pets", label=np.sort(labels))
    means = vb.summarize(standard.metrics(rows, every=True)).set_index("dataset").estimate
    per_class = balanced_accuracy_score(rows.label, rows.label.where(rows.correct, rows.label.iloc[0]))
    expected = {"top-1": 0.6, "top-5": 0.8, "mean per class": per_class}
    assert means.to_dict() == pytest.approx({f"Oxford-IIIT Pet {name}": value for name, value in expected.items()})
    assert set(standard.metrics(rows).metric) == {"mean per class"}


def test_recall_at_each_rank_beside_open_clips_figures():
    sizes = {"image_to_text": 1000, "text_to_image": 5000}
    parts = [
        {"direction": name, "item": [f"{name}{i}" for i in range(n)], "rank": 1 + np.arange(n) % 20}
        for name, n in sizes.items()
    ]
    ranks = pd.concat(map(pd.DataFrame, parts)).assign(model="mine", dataset="flickr30k", score=0.0)
    table = standard.table(standard.metrics(ranks, every=True), ["ViT-B-32/openai"])
    assert [cell.split()[0] for cell in table.loc["mine"]] == ["5.0", "25.0", "50.0"] * 2
    assert table.loc["ViT-B-32/openai (published)"].filter(regex="R@1$").tolist() == ["78.9", "58.8"]


def test_the_nearest_published_models_stand_under_ours():
    table = standard.table([predictions("mine", 0.6332, 50_000, "imagenet"), predictions("mine", 0.5, 20, "pets")], 2)
    assert list(table.index[:2]) == ["mine", "ViT-B-32/openai (published)"] and len(table) == 4
    assert table.iloc[1].tolist() == ["63.3", ""]
    assert not bold(table)


@pytest.mark.parametrize(
    "change",
    [{"n": 9_999}, {"published_prompts": False}, {"protocol": "linear probe"}, {"protocol": "likelihood of each name"}],
)
def test_no_published_figure_stands_beside_another_protocol(change):
    assert len(standard.table(predictions("mine", 0.7, 10_000))) == 5
    assert len(standard.table(predictions("mine", 0.7, **{"n": 10_000} | change))) == 2


def test_bold_is_for_a_lead_over_every_other_row():
    scores = [
        predictions(model, accuracy, 200, dataset)
        for dataset, accuracies in {"clear": (0.6, 0.8, 0.7), "close": (0.5, 0.8, 0.79)}.items()
        for model, accuracy in zip(("a_1", "b", "c"), accuracies, strict=True)
    ]
    table = standard.table(scores)
    assert bold(table) == [("b", "clear top-1")]
    assert table_latex(table).count(r"\textbf{80.0") == 1
    for accuracy, marked in ((0.645, 0), (0.70, 1)):  # OpenAI's has 64.2
        pair = [predictions("mine", accuracy, 10_000), predictions("base", 0.5, 10_000)]
        assert len(bold(standard.table(pair, ["ViT-B-32/openai"]))) == marked


def test_a_model_does_not_gain_by_lacking_the_hard_items():
    with pytest.warns(UserWarning, match="only the items that every model has"):
        table = standard.table([predictions("all", 0.5, 100, "pets"), predictions("easy", 1, 50, "pets")])
    assert [cell.split()[0] for cell in table["pets top-1"]] == ["100.0", "100.0", "50"]


def test_each_class_counts_the_same_among_the_items_that_are_used():
    rows = predictions("all", 0.5, 100, "wds_vtab-pets", label=np.arange(100) >= 50)  # one class right, one wrong
    with pytest.warns(UserWarning, match="only the items that every model has"):
        table = standard.table([rows, rows[40:].assign(model="some")])
    assert [cell.split()[0] for cell in table.iloc[:, 0]] == ["50.0", "50.0", "60"]
    gaps = rows.assign(score=rows.correct.astype(float).mask(rows.index < 40))
    assert vb.summarize(standard.metrics(gaps)).estimate.item() == pytest.approx(0.5)


def test_scores_without_ranks_or_a_dataset_keep_their_rows():
    saved = predictions("theirs", 0.4, 50, "pets").drop(columns=["rank", "protocol", "published_prompts"])
    unnamed = pd.DataFrame({"model": "mine", "item": range(10), "score": 1.0})
    table = standard.table([predictions("mine", 0.6, 50, "pets"), saved, unnamed])
    cells = table.loc[["mine", "theirs"]].map(lambda cell: cell.partition(" ")[0])
    assert cells.to_dict("list") == {"pets top-1": ["60.0", "40.0"], "accuracy": ["100.0", ""]}


@pytest.mark.slow
def test_equal_models_are_seldom_bold():
    rng, marked = np.random.default_rng(0), 0
    for _ in range(100):
        rows = pd.MultiIndex.from_product([list("abc"), list("wxyz"), range(80)], names=["model", "dataset", "item"])
        marked += bool(bold(standard.table(rows.to_frame(index=False).assign(score=rng.integers(2, size=len(rows))))))
    assert marked <= 5


def test_a_part_of_a_benchmark_is_called_one():
    assert list(standard.table(predictions("mine", 0.7, 500))) == ["CIFAR-100 top-1 (part)"]


def test_winogrounds_headline_is_its_group_score(pictures):
    root = pictures("a.png", "b.png", "c.png", "d.png")
    right = {"image_0": "a.png", "image_1": "b.png", "caption_0": "A", "caption_1": "B", "collapsed_tag": "Object"}
    groups = [right, right | {"image_0": "d.png", "image_1": "c.png"}]
    pd.DataFrame(groups).assign(id=[0, 1]).to_json(root / "examples.jsonl", orient="records", lines=True)
    model = Lookup({"A": [1, 0], "B": [0, 1], "a.png": [1, 0], "b.png": [0, 1], "c.png": [1, 0], "d.png": [0, 1]})
    trials = composition.score(model, composition.read_trials(root / "examples.jsonl"))
    table = standard.table([trials, composition.group_scores(trials)])
    assert table.loc["lookup"].str[:4].to_dict() == {"Winoground group (part)": "50.0"}
    ranks = standard.retrieval(model, pd.DataFrame({"image": [root / "a.png", root / "b.png"], "caption": ["A", "B"]}))
    together = standard.metrics(pd.concat([ranks, trials, composition.group_scores(trials)]))
    assert vb.summarize(together).estimate.tolist() == [1, 1, 0.5]


@pytest.mark.slow
def test_the_recorded_ranks_are_measured_again(mirror):
    recorded = vb.recorded("standard_scores").query("model == 'siglip-base' and dataset == 'COCO sample'")
    ranks = standard.retrieval(vb.load_model("siglip-base", precision="float32"), standard.read_captions("sugarcrepe"))
    assert (ranks.set_index("item")["rank"] == recorded.set_index("item")["rank"]).mean() > 0.99


@pytest.mark.slow
def test_the_notebook_on_a_users_own_files(tiny_spec, photos, tmp_path):
    from tests.models import families

    pd.DataFrame({"image": photos, "caption": list("abcdef")}).to_csv(tmp_path / "own.csv", index=False)
    models = [tiny_spec, tiny_spec.replace("tiny=", "twin=", 1)]
    own = {"retrieval": "own.csv", "zero_shot": ["shapes_filled"], "probes": [["drawn_outline", "shapes_filled"]]}
    groups = {"image_0": photos[:3], "image_1": photos[3:], "caption_0": list("abc"), "caption_1": list("def")}
    pd.DataFrame(groups).to_csv(tmp_path / "groups.csv", index=False)
    families.saved(families.gpt2, tmp_path / "blind")
    own |= {"compositional": "groups.csv", "blind": tmp_path / "blind"}
    shown = run_notebook(42, tmp_path, models=models, shots=1, **own)
    table = shown.table("standard_table").set_index("Model")
    assert table.loc["Items"].tolist() == ["6", "6", "22", "22", "6", "3"]
    assert [cell.split()[0] for cell in table.loc["no image"].dropna()] == ["50.0", "0.0"]
    assert vb.compare(shown.kept("standard_scores"), "tiny", "twin").estimate.tolist() == [0] * 6
    assert "textbf" not in (shown.folder / "standard_table.tex").read_text()
