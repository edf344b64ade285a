"""Notebook 11's explorer, in a browser."""

import nbformat
import pytest
from selenium.webdriver import ActionChains

from tests.browser import lab
from vlmbook.data.files import bundled

CELLS = ("results = None", "book = ", "study = ", "explorer = ")
TRACES = "return document.querySelector('.js-plotly-plot')._fullData.map(trace => [trace.name, trace.marker.color])"
POINT = """const groups = [...document.querySelectorAll('.scatterlayer .trace')];
return groups.find(group => group.__data__[0].trace.name === 'mine').querySelector('.point');"""


@pytest.mark.slow
def test_a_perfect_accuracy_keeps_its_true_figure_and_each_source_its_own_colour(tmp_path):
    (tmp_path / "mine.csv").write_text("model,source,ImageNet,ImageNet-R\nperfect,mine,100,99.6\n")
    code = [cell.source for cell in nbformat.read(bundled("notebooks") / "11_effective_robustness.ipynb", 4).cells]
    parameters, imports, study, explorer = (next(source for source in code if start in source) for start in CELLS)
    page = lab()
    page.run(parameters, f"yours = {str(tmp_path / 'mine.csv')!r}", imports, study + "\ncohort = study", explorer)
    page.until(lambda: page.find(".scatterlayer .point"))

    page.script("document.querySelectorAll('.jp-Cell-inputWrapper').forEach(code => code.style.display = 'none')")
    ActionChains(page.driver).move_to_element(page.script(POINT)).perform()
    [hover] = page.until(lambda: page.find(".hovertext"))
    page.screenshot("hover")
    assert all(words in hover.text for words in ("perfect", "ImageNet=100.00%", "On the shift=99.60%"))
    colours = dict(page.script(TRACES))
    assert colours["LAION-2B"] != colours["YFCC"] and len(set(colours.values())) > 10
