"""The page of findings in a real browser, on a phone and on a laptop."""

import pytest
from selenium.webdriver.common.by import By

from tests import browser
from tests.workbook import toys


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    return toys.write_outputs(tmp_path_factory.mktemp("figures"))


@pytest.fixture
def tab():
    driver = browser.lab().driver
    notebook = driver.current_window_handle
    driver.switch_to.new_window("tab")
    yield driver
    driver.close()
    driver.switch_to.window(notebook)


@pytest.mark.parametrize(("width", "height"), [(390, 844), (1280, 720)])
def test_the_findings_fit_one_screen_and_lead_to_figures_that_enlarge(tab, index, width, height):
    screen = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
    tab.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    for path in (index.parent / "32_shifts/report.html", index):
        tab.get(path.as_uri())
        first = "document.querySelector('.opening, .headlines')"
        assert tab.execute_script(f"return {first}.getBoundingClientRect().bottom") < height
        tab.execute_script("document.querySelectorAll('details').forEach(fold => fold.open = true)")
        assert tab.execute_script("return document.documentElement.scrollWidth") <= width
        assert "A caption as <text>" in tab.find_element(By.TAG_NAME, "body").text

    tab.refresh()
    folded = tab.find_element(By.CSS_SELECTOR, "[id='21_arena-figure-board'] .enlarge")
    assert not folded.is_displayed()
    tab.find_element(By.CSS_SELECTOR, ".reference .thumbnail").click()
    folded.click()
    enlarged = tab.find_element(By.CSS_SELECTOR, "dialog img")
    assert enlarged.get_attribute("src").endswith("board.png") and enlarged.size["width"] > folded.size["width"]
    tab.find_element(By.CSS_SELECTOR, "dialog button").click()
    assert not enlarged.is_displayed()
