"""The explorers in a real JupyterLab, driven by headless Chromium. Set VLMBOOK_SCREENSHOTS to a folder to see them."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import Select, WebDriverWait

from vlmbook.cli import main

DRIVER = shutil.which("chromedriver")
pytestmark = pytest.mark.skipif(not DRIVER, reason="needs Chromium and chromedriver")


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """A JupyterLab on loopback that serves copies of the notebooks and asks the network for nothing."""
    home, token = tmp_path_factory.mktemp("lab"), secrets.token_hex()
    main(["init", str(home)])
    settings = home / "settings/@jupyterlab/notebook-extension/tracker.jupyterlab-settings"
    settings.parent.mkdir(parents=True)
    settings.write_text('{"windowingMode": "none"}')  # every cell is in the page, even off the screen
    folders = {
        "JUPYTERLAB_SETTINGS_DIR": "settings",
        "JUPYTERLAB_WORKSPACES_DIR": "spaces",
        "JUPYTER_RUNTIME_DIR": "run",
    }
    environment = os.environ | {name: str(home / folder) for name, folder in folders.items()}
    environment |= {"VLMBOOK_HEADLESS": "0", "JUPYTER_TOKEN": token, "JUPYTER_PREFER_ENV_PATH": "1"}
    flags = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--expose-app-in-browser", "--LabApp.news_url=None"]
    flags += ["--LabApp.extension_manager=readonly", "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    command = [sys.executable, "-m", "jupyterlab", *flags]
    with (home / "log").open("w") as log, subprocess.Popen(command, cwd=home, env=environment, stderr=log) as server:
        try:
            announce = home / "run" / f"jpserver-{server.pid}.json"
            WebDriverWait(None, 120).until(
                lambda _: "is running at" in (home / "log").read_text() and announce.exists()
            )
            yield f"{json.loads(announce.read_text())['url']}doc/tree/notebooks/{{}}.ipynb?token={token}&reset"
        finally:
            server.terminate()


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
    for flag in [*flags.split(), "disable-sync", "disable-dev-shm-usage", "window-size=1500,1500"]:
        options.add_argument(f"--{flag}")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    with webdriver.Chrome(options, webdriver.ChromeService(DRIVER)) as driver:
        yield driver


class Page:
    def __init__(self, browser, url, name, explorers):
        self.browser, self.name = browser, name
        browser.get(url.format(name))
        context = "window.jupyterapp?.shell.currentWidget?.sessionContext"
        self.until(lambda: browser.execute_script(f"return {context}?.session?.kernel?.status") == "idle")
        browser.execute_script("window.jupyterapp.commands.execute('notebook:run-all-cells')")
        self.until(lambda: len(self.explorers()) == explorers or self.errors())
        assert not self.errors()

    def until(self, condition):
        WebDriverWait(self.browser, 240, 0.05, [StaleElementReferenceException]).until(lambda _: condition())

    def errors(self):
        shown = self.browser.find_elements(By.CSS_SELECTOR, "[data-mime-type='application/vnd.jupyter.stderr']")
        return [output.text for output in shown if "Traceback" in output.text]

    def explorers(self):
        return self.browser.find_elements(By.CSS_SELECTOR, ".widget-vbox:has(.widget-html.jp-RenderedHTMLCommon)")

    def control(self, explorer, label):
        widget = self.explorers()[explorer].find_element(By.XPATH, f".//*[text()='{label}']/..")
        return widget.find_element(By.CSS_SELECTOR, "select, input, textarea")

    def screen(self, explorer):
        return self.explorers()[explorer].find_element(By.CSS_SELECTOR, ".widget-html-content")

    def change(self, explorer, label, act):
        """Work a control, wait for the screen to change, and return the screen's text."""
        self.browser.execute_script("arguments[0].scrollIntoView()", self.explorers()[explorer])
        before, start = self.screen(explorer).get_attribute("innerHTML"), time.perf_counter()
        act(self.control(explorer, label))
        self.until(lambda: self.screen(explorer).get_attribute("innerHTML") != before)
        print(f"{self.name}: {label} answered in {time.perf_counter() - start:.2f} s")
        if folder := os.environ.get("VLMBOOK_SCREENSHOTS"):
            self.browser.save_screenshot(Path(folder) / f"{self.name}-{explorer}-{label}.png")
        return self.screen(explorer).text

    def choose(self, explorer, label, option):
        return self.change(explorer, label, lambda control: Select(control).select_by_visible_text(option))

    def options(self, explorer, label):
        return [option.text for option in Select(self.control(explorer, label)).options]


def test_robustness(browser, lab):
    page = Page(browser, lab, "11_effective_robustness", explorers=2)
    on_v2 = page.options(0, "point")
    page.choose(0, "shift", "imagenet_sketch")
    point = page.options(0, "point")[-1]
    assert point not in on_v2
    shown = page.choose(0, "point", point)
    assert point.partition(": ")[2] in shown and "imagenet_sketch" in shown

    assert page.screen(1).text == "4 of 22 images are wrong."
    assert page.choose(1, "label", "pentagon") == "2 of 2 images are wrong."
    assert page.screen(1).find_elements(By.TAG_NAME, "img")


def test_arena(browser, lab):
    page = Page(browser, lab, "21_elo_leaderboard", explorers=2)
    assert page.choose(0, "battles", page.options(0, "battles")[1]).startswith("8,931 of 8,931 battles")
    some, of, everything = page.choose(0, "family", page.options(0, "family")[1]).replace(",", "").split()[:3]
    assert (of, everything) == ("of", "8931") and 0 < int(some) < 8931

    shown = page.choose(1, "battle", page.options(1, "battle")[1])
    assert "A: claude-3-sonnet" in shown and "B: gpt-4o" in shown


def test_composition(browser, lab):
    page = Page(browser, lab, "31_skill_load", explorers=2)
    before = page.screen(0).text
    after = page.choose(0, "skill", "relation")
    assert after != before and "trials at this point are correct" in after

    page.control(1, "caption").send_keys(Keys.CONTROL, "a", Keys.NULL, "a photo of a zebra", Keys.ENTER)
    rows = page.change(1, "score", lambda box: box.click()).splitlines()
    assert rows[-1].startswith("a photo of a zebra caption")  # a drawn scene has none, so it scores lowest
