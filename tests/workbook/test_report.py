import numpy as np
import pandas as pd
import pytest
from scipy import stats

import vlmbook as vb
from tests.figures import check_plot
from vlmbook.models import expand, name_of
from vlmbook.workbook import report


def trials(**hits):
    """Two object trials for each image."""
    tables = [pd.DataFrame({"model": name, "image": np.arange(len(h)) // 2, "correct": h}) for name, h in hits.items()]
    return pd.concat(tables, ignore_index=True).assign(dataset="toy", skill="object")


def test_with_equal_clusters_the_test_is_a_paired_t_test_on_image_means():
    rng = np.random.default_rng(0)
    a, b = rng.random(200) < 0.8, rng.random(200) < 0.5
    table = report.differences(None, trials(a=a, b=b, twin=a))
    expected = stats.ttest_rel(a.reshape(-1, 2).mean(1), b.reshape(-1, 2).mean(1)).pvalue
    assert table.p.tolist() == pytest.approx([expected, 1, expected])
    first, second, third = report.describe_differences(table)
    points = f"{100 * (a.mean() - b.mean()):.1f} points"
    assert first.startswith(f"a beats b on objects in toy by {points} (95% interval") and "100 images" in first
    assert second.startswith("a and twin are level") and third.startswith(f"twin beats b on objects in toy by {points}")


@pytest.mark.parametrize("images", [[0, 1], [0, 0]])
def test_two_trials_show_no_difference(images):
    table = report.differences(None, trials(a=[True, True], b=[False, False]).assign(image=images * 2))
    assert table.p.tolist() == [0.5 ** (len(set(images)) - 1)]
    [finding] = report.difference_findings(table)
    assert not finding.conclusive and finding.text.startswith("Cannot tell whether a or b is better")


def test_only_shared_images_are_compared_in_whatever_order():
    a = pd.DataFrame({"model": "a", "dataset": "toy", "image": range(12), "correct": [True] * 9 + [False] * 3})
    b = pd.DataFrame({"model": "b", "dataset": "toy", "image": range(10), "correct": [False] * 8 + [True] * 2})
    [row] = report.differences(pd.concat([a, b[::-1]]), None).itertuples()
    assert (row.n, row.difference, row.p) == pytest.approx((10, 0.7, stats.binomtest(8, 9).pvalue))


def test_the_reports_plots_keep_the_rules():
    hits = {f"run step {step}": np.arange(40) % 10 < step for step in (2, 5, 9)}
    check_plot(report.plot_differences, report.differences(None, trials(**hits)))
    check_plot(report.plot_steps, report.by_step(report.measures(None, trials(**hits))))


@pytest.fixture
def run(tmp_path):
    folder = tmp_path / "my run" / "checkpoints"
    folder.mkdir(parents=True)
    for name in ("epoch_10.pt", "epoch_2.pt", "epoch_latest.pt", "notes.txt"):
        (folder / name).touch()
    return folder


def test_a_folder_of_checkpoints_is_plotted_against_the_step(run, caplog):
    names = [name_of(spec) for spec in expand(f"open_clip:ViT-B-32/{run.parent}")]
    assert names == ["my run step 2", "my run step 10"] and "epoch_latest.pt has no step" in caplog.text
    assert report.featured([*names, "other"]) == ["my run step 10", "other"]
    hits = {names[1]: [True, True, True, False], "other": [True] * 4, names[0]: [True, False, False, False]}
    [ax] = report.plot_steps(report.by_step(report.measures(None, trials(**hits)))).axes
    assert ax.lines[0].get_xydata().tolist() == [[2, 0.25], [10, 0.75]]

    (run / "step_2.pt").touch()
    with pytest.raises(vb.InputError, match="same number"):
        expand(f"open_clip:ViT-B-32/{run}")


def test_a_runs_last_checkpoint_is_compared_with_its_first():
    names = ["run epoch 10", "run epoch 2", "run epoch 3", "other"]
    assert report.pairs(names) == [("run epoch 10", "run epoch 2"), ("run epoch 10", "other")]


def test_a_finding_gives_each_models_largest_lead():
    right, wrong = [True] * 40, [False] * 40
    hits = {"x": (right, wrong), "y": (right, right[:10] + wrong[10:]), "z": (wrong[:20] + right[20:], right)}
    table = pd.concat(trials(a=a, b=b).assign(dataset=name) for name, (a, b) in hits.items())
    [text] = report.describe_differences(report.differences(None, table))
    assert text.startswith("a beats b on objects in x by 100.0") and "b beats a on objects in z by 50.0" in text
    assert " in y " not in text and text.endswith("Beyond noise, a leads on 2 of 3 measures, and b on 1.")
