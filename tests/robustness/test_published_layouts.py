"""The tables that other projects publish."""

import json

import pandas as pd
import pytest
from scipy.special import logit

from vlmbook import data, robustness
from vlmbook.datasets.names import SHIFTS
from vlmbook.robustness.published_layouts import PUBLISHED
from vlmbook.robustness.trends import fit_trend

from .conftest import published
from .test_results import read, rows


def test_clip_benchmark_results(tmp_path):
    runs = {
        "wds/imagenet1k": {"acc1": 0.63},
        "imagenet-r": {"acc1": 0.69},
        "flickr30k": {"image_retrieval_recall@5": 0.8},
    }
    for number, (dataset, metrics) in enumerate(runs.items()):
        record = {"dataset": dataset, "model": "ViT-B-32", "pretrained": "openai", "metrics": metrics, "language": "en"}
        (tmp_path / f"{number}.json").write_text(json.dumps(record))
    table = robustness.read_results(tmp_path)
    assert rows(table)[:2] == [
        ("ViT-B-32/openai", "OpenAI", "imagenet", 0.63),
        ("ViT-B-32/openai", "OpenAI", "imagenet_r", 0.69),
    ]
    assert robustness.excluded(table).datasets.tolist() == ["flickr30k"]


def test_clip_benchmarks_probes_are_models_of_their_own(tmp_path):
    about = {"dataset": "wds/imagenet1k", "model": "ViT-B-32", "pretrained": "openai", "language": "en"}
    runs = [{"acc1": 0.63}, {"lp_acc1": 0.76, "fewshot_k": -1}, {"lp_acc1": 0.55, "fewshot_k": 10}]
    for number, metrics in enumerate(runs):
        (tmp_path / f"{number}.json").write_text(json.dumps(about | {"metrics": metrics}))
    from_json = robustness.read_results(tmp_path)
    built = read(tmp_path, pd.DataFrame([about | metrics for metrics in runs]).to_csv(index=False))
    expected = {"": 0.63, " (linear probe)": 0.76, " (linear probe, 10 shots)": 0.55}
    expected = [(f"ViT-B-32/openai{head}", "OpenAI", "imagenet", value) for head, value in expected.items()]
    assert rows(from_json) == rows(built) == expected


@pytest.mark.filterwarnings("error::pandas.errors.PerformanceWarning")
@pytest.mark.parametrize("name", PUBLISHED)
def test_the_shipped_tables_restate_the_published_files(mirror, name):
    files = [file for file in data.fetch_all(PUBLISHED[name]).values() if "retrieval" not in file.name]
    ours, shipped = (table.drop(columns="origin") for table in (robustness.read_results(files), published(name)))
    pd.testing.assert_frame_equal(ours, shipped, check_dtype=False)


def test_open_clips_table():
    table = published("open_clip")
    openai = table[table.model == "ViT-B-32/openai"].set_index("dataset").accuracy
    assert openai[["imagenet", *SHIFTS]].tolist() == [0.6332, 0.5592, 0.6933, 0.4229, 0.4431]
    assert (table.model.nunique(), (table.source == "unknown").sum()) == (121, 0)
    reasons = robustness.excluded(table).set_index("model").reason
    assert reasons.str[:8].value_counts().to_dict() == {"run with": 5, "the same": 4, "collapse": 1}
    assert "QuickGELU" in reasons["ViT-B-32/laion400m_e32"]


def test_vl_compos_controlled_runs():
    runs = published("vl_compo").query("family == 'Scaling'")
    assert runs.groupby("source").pairs.nunique().to_dict() == {"real": 10, "real+synthetic": 10, "synthetic": 10}
    by_source = robustness.trend_points(runs, "CIFAR-100").groupby("source")
    predicted = {source: fit_trend(points).predict(logit(0.459)) for source, points in by_source}
    assert predicted == pytest.approx({"real": 0.589, "synthetic": 0.170, "real+synthetic": 0.564}, abs=0.001)


def test_open_clips_retrieval_table(tmp_path):
    header = "name,pretrained,params (M),FLOPs (B),Average score,Flickr image retr. R@1,MSCOCO text retr. R@10"
    table = read(tmp_path, f"{header},WinoGAViL jaccard score 5\nViT-B-32,openai,151,14,0.6,0.5878,0.8352,0.5\n")
    assert table[["model", "dataset", "accuracy"]].to_numpy().tolist() == [
        ["ViT-B-32/openai", "flickr30k text_to_image R@1", 0.5878],
        ["ViT-B-32/openai", "coco image_to_text R@10", 0.8352],
    ]


def test_a_published_table_gives_other_test_sets_on_request(mirror):
    table = robustness.read_results(data.fetch("open_clip_results", "openclip_results.csv"), datasets="CIFAR-100")
    assert table.query("dataset == 'CIFAR-100'").model.nunique() == 121
