import pandas as pd
import pytest
from matplotlib.collections import PathCollection, PolyCollection
from matplotlib.figure import Figure
from scipy.special import logit

from tests.figures import faults
from vlmbook import InputError, robustness

from .conftest import published
from .test_trends import family, one


def markers(ax):
    return [each for each in ax.collections if isinstance(each, PathCollection)]


def legend(figure):
    return [text.get_text() for text in figure.legends[0].get_texts()]


def test_the_four_panels():
    models, testbed = published("open_clip"), published("testbed")
    mine = models[models.model == "ViT-B-32/openai"].assign(model="_mine $1$")
    figure = robustness.plot_scatter(models, baseline=testbed, highlight=mine)
    assert list(faults(figure)) == []
    assert {"_mine $1$", "OpenAI", "LAION-2B", "Baseline: 85 supervised models", "y = x"} < set(legend(figure))
    for ax, accuracy, supervised in zip(figure.axes, [0.5592, 0.6933, 0.4229, 0.4431], [85, 80, 85, 85], strict=True):
        assert markers(ax)[-1].get_offsets().tolist() == [[0.6332, accuracy]]
        assert sum(len(each.get_offsets()) for each in markers(ax)) == 111 + supervised + 1
        assert len({each.get_facecolor().tobytes() for each in markers(ax)[1:]}) == len(markers(ax)) - 1
        assert sum(isinstance(each, PolyCollection) for each in ax.collections) > 5
        assert ax.xaxis.get_transform().transform([0.8]) == pytest.approx(logit(0.8))


@pytest.mark.parametrize("scale", ["logit", "probit"])
def test_100_percent_stands_on_the_edge_under_the_diagonal_with_its_true_figure(scale):
    mine = one(1, 0.996, n=[28, 250], partial=True)
    figure = robustness.plot_scatter(family("a", 1, 0), "s", highlight=mine, scale=scale)
    [ax] = figure.axes
    [(x, y)] = markers(ax)[-1].get_offsets()
    assert x == ax.get_xlim()[1] > y == 0.996
    assert ax.texts[0].get_text() == "100.0%, 99.6%" and any("off the scale" in entry for entry in legend(figure))
    assert markers(ax)[-1].get_facecolor().tolist() == [[1, 1, 1, 1]] and list(faults(figure)) == []


def test_a_sweep_is_named_by_source_on_the_users_axes():
    ax = Figure().subplots()
    assert robustness.plot_scatter(None, "s", highlight=family("sweep", 1, 0, count=100), axes=ax) is ax.figure
    assert ax.get_legend().get_texts()[0].get_text() == "sweep, 100 models" and len(markers(ax)[0].get_offsets()) == 100


def test_a_shift_that_nobody_measured_is_named():
    with pytest.raises(InputError, match=r"both ImageNet and one of \['imagenet_r'\]"):
        robustness.plot_scatter(family("a", 1, 0), "imagenet_r")
    figure = robustness.plot_scatter(pd.concat([family("a", 1, 0)]), ["s", "imagenet_r"])
    assert figure.axes[1].texts[0].get_text().startswith("No model")
