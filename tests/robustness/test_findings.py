"""From a user's table or run to a sentence."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit, logit
from statsmodels.stats.proportion import confint_proportions_2indep

import vlmbook as vb
from vlmbook import InputError, robustness

from .test_trends import family, one

NAMES = [f"run {number}" for number in range(8)]
DAY = np.linspace(0.5, 0.85, 8)
NIGHT = expit(logit(DAY) - 1 + np.array([2, -1, 0, 1, -2, 100, -1, 1]) / 100)  # run 5 stands above the line


@pytest.fixture
def wide(tmp_path):
    table = pd.DataFrame({"model": NAMES, "Day": 100 * DAY, "Night": 100 * NIGHT, "Fog (%)": 100 * NIGHT})
    table.to_csv(tmp_path / "runs.csv", index=False)
    return tmp_path / "runs.csv"


def test_a_table_of_ones_own_shifts_is_its_own_baseline_and_says_so(wide):
    study = robustness.load_comparison(yours=wide)
    assert (study.reference, study.shifts, study.published, len(study.population)) == ("Day", ["Night", "Fog"], None, 0)
    assert "The reference is Day" in study.notes[0] and "their own baseline" in study.notes[1]
    first, *others = robustness.describe_robustness(study)
    line = stats.linregress(np.delete(logit(DAY), 5), np.delete(logit(NIGHT), 5))
    height = NIGHT[5] - expit(line.slope * logit(DAY[5]) + line.intercept)
    assert first.startswith("run 5 is more robust across 2 shifts") and f"by {100 * height:.1f} points" in first
    assert [found.conclusive for found in others] == [False] * 7


@pytest.mark.parametrize("baseline", ["run 0, run 2,run 7", ["run 0", "run 2", "run 7"], "run [027]"])
def test_the_user_names_baseline_models(wide, baseline):
    study = robustness.load_comparison(yours=wide, baseline=baseline, shifts="Night")
    assert (study.shifts, set(study.baseline.model)) == (["Night"], {"run 0", "run 2", "run 7"})
    assert set(study.own.model) == {NAMES[i] for i in (1, 3, 4, 5, 6)}


def test_a_clip_is_set_against_its_peers_first(tmp_path):
    (tmp_path / "in.csv").write_text("model,ImageNet,ImageNet-R\nmine,70,80\n")
    study = robustness.load_comparison(yours=tmp_path / "in.csv")
    peers, supervised = robustness.describe_robustness(study)
    clips = robustness.trend_points(study.population.query("source != 'Other'"), "imagenet_r")
    height = 0.8 - expit(np.polyval(np.polyfit(clips.x, clips.y, 1), logit(0.7)))
    assert "published CLIP models" in peers and f"{vb.stats.signed(100 * height)} points" in peers
    assert (peers.conclusive, supervised.conclusive, study.baseline.model.nunique()) == (False, True, 85)


def test_published_models_appear_beside_ones_own_test_sets_only_when_asked_for(wide):
    assert robustness.load_comparison(yours=wide, published=True).published.population.model.nunique() == 97


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"baseline": "run 9"}, "Unknown baseline 'run 9'"),
        ({"baseline": "run 1,run 2"}, "The baseline is 2 models"),
        ({"shifts": ["Nihgt"]}, "Did you mean 'Night'"),
        ({"reference": "Night", "shifts": ["Night"]}, "among `shifts`"),
        ({"floor": 0.5}, "`floor`"),
        ({"same_classes": True}, "Unset `same_classes`"),
        ({"baseline": "testbed"}, "The baseline has no"),
    ],
)
def test_a_setting_that_cannot_be_met_is_refused(wide, options, message):
    with pytest.raises(InputError, match=message):
        robustness.load_comparison(yours=wide, **options)


@pytest.mark.parametrize(
    ("x", "y", "noise", "words", "conclusive"),
    [
        (0.6, 0.3, 0.05, "is less robust on s than the baseline's models of its accuracy on ImageNet, by 30.", True),
        (0.6, 0.6, 0.01, "one is as robust on s as", True),
        (0.6, 0.62, 0.2, "Cannot tell whether one is more robust on s", False),
        (0.9, 0.99, 0.05, "gains 9.0 points (95% interval 8.7 to 9.3; 50,000 images) on s", False),
        (1.0, 0.7, 0.05, "loses 30.0 points (95% interval 29.6 to 30.4; 50,000 images) on s", False),
    ],
)
def test_a_finding_gives_the_height_or_else_the_drop(tmp_path, x, y, noise, words, conclusive):
    for name, table in (("own", one(x, y, n=50_000)), ("baseline", family("a", 1, 0, noise, n=50_000))):
        table.to_csv(tmp_path / f"{name}.csv", index=False)
    study = robustness.load_comparison(yours=tmp_path / "own.csv", baseline=tmp_path / "baseline.csv")
    [found] = robustness.describe_robustness(study)
    assert words in found and found.conclusive == conclusive


def test_siglip2_is_at_the_ceiling_on_pacs_and_gets_no_height():
    study = robustness.load_comparison(vb.recorded("predictions_pacs"), vb.recorded("probes_pacs"))
    [found] = robustness.describe_robustness(study)
    assert "at the ceiling on PACS photos" in found and "more robust" not in found and not found.conclusive


def test_one_model_meets_a_recorded_one_on_the_same_images_and_drops_from_the_same_classes():
    recorded = pd.concat(map(vb.recorded, ["predictions", "predictions_narrowed"]))
    mine = recorded[recorded.model == "resnet18.a1_in1k"].iloc[::2].assign(model="mine")
    study = robustness.load_comparison(mine)
    assert study.rivals == ["mine", "siglip2-base (recorded)"] and set(study.predictions.model.value_counts()) == {
        len(mine)
    }
    worse, *_, drops = robustness.describe_robustness(study)
    edges = study.predictions.query("dataset == 'geirhos_edges'").groupby("model").score.mean()
    assert f"Edges by {100 * (edges['siglip2-base (recorded)'] - edges['mine']):.1f} points" in worse
    before, after = (
        mine.score[mine.dataset == name] for name in ("imagenet_samples_on_geirhos_edges", "geirhos_edges")
    )
    lower, upper = confint_proportions_2indep(before.sum(), len(before), after.sum(), len(after), method="newcomb")
    assert f"{100 * lower:.1f} to {100 * upper:.1f}; {len(after)} images) on Edges" in drops


@pytest.mark.parametrize("name", ["pets", "imagenet"])
def test_one_test_set_is_enough(name):
    label = np.repeat(["cat", "dog", "owl"], 40)
    said = {"a": np.where(np.arange(120) < 30, "dog", label), "b": label}
    rows = {"dataset": name, "image": range(120), "label": label}
    table = pd.concat(
        pd.DataFrame(rows | {"model": m, "prediction": p, "correct": p == label}) for m, p in said.items()
    )
    study = robustness.load_comparison(table)
    text = " ".join([*study.notes, *robustness.describe_robustness(study)])
    for words in ("worse than b", "by 25.0 points", "a gets 75.0%", "by 75.0 points", "takes cat for dog (30)"):
        assert words in text
    assert "shift" not in text and "robust" not in text and study.published is None


def test_a_tables_own_interval_columns_are_not_taken_for_fractions(tmp_path):
    (tmp_path / "one.csv").write_text("model,dataset,accuracy,lower,upper,n\na,pets,75,66,83,100\n")
    [found] = robustness.describe_robustness(robustness.load_comparison(yours=tmp_path / "one.csv"))
    lower, upper = stats.binomtest(75, 100).proportion_ci()
    assert f"75.0% (95% interval {100 * lower:.1f} to {100 * upper:.1f}; 100 images)" in found


def test_a_shift_that_few_models_have_leaves_the_others_their_findings(wide):
    table = pd.read_csv(wide)
    table.assign(Rain=table.Night[:2], Snow=table.Night[:3]).to_csv(wide, index=False)
    findings = robustness.describe_robustness(robustness.load_comparison(yours=wide))
    assert len(findings) == 8 and findings[0].startswith("run 5 is more robust on Night")


def test_the_manuals_results_are_the_recorded_ones():
    manual = " ".join((Path(__file__).parents[2] / "docs/robustness.md").read_text().split())
    for model, rows in robustness.accuracy(vb.recorded("predictions")).groupby("model"):
        cells = [f"{100 * r.accuracy:.1f} ({100 * r.lower:.0f}–{100 * r.upper:.0f})" for r in rows[:4].itertuples()]
        assert f"| {model} | {' | '.join(cells)} |" in manual
    assert robustness.describe_robustness(robustness.load_comparison())[0].partition("the estimate is ")[2] in manual
    path = vb.recorded("fine_tuning_resnet18").query("mixing == 'weights' and dataset == 'pacs_art_painting'")
    assert "{:.1f}, {:.1f} and {:.1f}%".format(*100 * path.set_index("weight").accuracy[[0, 1, 0.5]]) in manual
