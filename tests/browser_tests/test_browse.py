"""`vb.browse` in a real JupyterLab."""

from selenium.webdriver.support.ui import Select

from tests import browser


def test_a_menu_narrows_the_cards_and_text_stays_text(photos):
    lab = browser.lab()
    lab.run(
        f"""
        import pandas as pd
        import vlmbook as vb
        scores = pd.DataFrame({{"model": "m", "item": range(12), "score": 0, "label": ["<i>cat", "dog", "dog"] * 4}})
        vb.browse(scores.assign(path={str(photos[0])!r}))
        """
    )
    lab.until(lambda: len(lab.find(".widget-gridbox .vb-card img")) == 8)
    lab.screenshot("browse")
    Select(lab.find(".widget-dropdown select")[0]).select_by_index(1)
    lab.until(lambda: len(lab.find(".vb-card")) == 4)
    assert all("Label: <i>cat" in card.text for card in lab.find(".vb-card"))
