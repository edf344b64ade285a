"""The notebooks' buttons, pressed in a browser."""

import nbformat
import pandas as pd
import pytest
from selenium.webdriver.support.ui import Select

from tests.browser import lab
from vlmbook.data.files import bundled

pytestmark = pytest.mark.slow


def cells(number, *texts):
    """A notebook's first two code cells, and those that hold one of these texts."""
    [path] = bundled("notebooks").glob(f"{number}_*.ipynb")
    sources = [cell.source for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
    return sources[:2] + [source for source in sources if any(text in source for text in texts)]


def press(name):
    button = lab().until(
        lambda: next((each for each in lab().find("button.jupyter-button") if each.text == name), None)
    )
    lab().script("arguments[0].click()", button)


def cards():
    return lab().find(".widget-gridbox .widget-html-content")


def test_a_trial_is_marked_bad_and_its_mark_taken_back():
    lab().run(*cells(30), "version = 1", *cells(30, "write_trials(", "composition.review(")[2:])
    marks = lab().home / "bad_trials.csv"
    press("Mark bad")
    lab().until(lambda: cards() and "Marked bad" in cards()[0].text)
    lab().screenshot("marked")
    [caption] = pd.read_csv(marks).caption
    assert caption in cards()[0].text
    press("Take back")
    lab().until(lambda: cards() and "Marked bad" not in cards()[0].text)
    assert pd.read_csv(marks).empty


def test_every_audited_table_shows_its_photos_and_captions(tri_he):
    lab().run(*cells(33), "def audit(*_): pass", *cells(33, "designs = {", "def show")[2:])
    menu = Select(lab().until(lambda: lab().find(".widget-interact select"))[0])
    for place in range(len(menu.options)):
        before = [card.text for card in cards()]
        menu.select_by_index(place)
        press("Show the trials")
        lab().until(lambda before=before: len(cards()) == 8 and [card.text for card in cards()] != before)
        lab().screenshot(f"table {place}")
        assert all("Caption" in card.text and "<img" in card.get_attribute("innerHTML") for card in cards())
    assert place == 3
