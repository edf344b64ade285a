"""Widgets in a real JupyterLab, driven by headless Chromium.

A process starts one JupyterLab, one kernel and one browser, at its first test. Set VLMBOOK_SCREENSHOTS to a folder to
see what each step drew.
"""

import atexit
import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import textwrap
from functools import cache
from itertools import count
from pathlib import Path

import nbformat
import pytest
from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import WebDriverWait

PATIENCE = 120  # seconds; only a failing test waits that long
NOTEBOOK = "window.jupyterapp?.shell.currentWidget"
SETTINGS = {
    "notebook-extension/tracker": {"windowingMode": "none"},  # every cell is in the page, even off the screen
    "apputils-extension/notification": {"fetchNews": "false"},
}
STALL = """
const original = URL.createObjectURL;  // anywidget calls it as a widget starts
URL.createObjectURL = blob => {
    URL.createObjectURL = original;
    return original(new Blob(['await new Promise(done => setTimeout(done, 2500));', blob], {type: blob.type}));
};
"""
_shots = count(1)


@cache
def lab():
    if not shutil.which("chromedriver"):
        pytest.skip("needs Chromium and chromedriver")
    return Lab()


class Lab:
    """A JupyterLab on loopback that asks the network for nothing, and a browser with a notebook open in it."""

    def __init__(self):
        self.home = Path(tempfile.mkdtemp(prefix="vlmbook-lab-"))
        atexit.register(shutil.rmtree, self.home, ignore_errors=True)
        token = secrets.token_hex()
        server = _start_server(self.home, token)
        self.driver = _start_browser()
        announcement = self.home / "run" / f"jpserver-{server.pid}.json"
        self.until(lambda: "is running at" in (self.home / "log").read_text() and announcement.exists())
        kernel = {"name": "python3", "display_name": "Python 3"}
        nbformat.write(nbformat.v4.new_notebook(metadata={"kernelspec": kernel}), self.home / "test.ipynb")
        self.driver.get(f"{json.loads(announcement.read_text())['url']}doc/tree/test.ipynb?token={token}")
        self._wait_for_notebook()

    def script(self, code, *arguments):
        return self.driver.execute_script(code, *arguments)

    def until(self, condition, message=""):
        wait = WebDriverWait(None, PATIENCE, 0.05, [StaleElementReferenceException])
        return wait.until(lambda _: condition(), message)

    def run(self, *cells):
        sources = [{"cell_type": "code", "source": textwrap.dedent(cell).strip()} for cell in cells]
        self.script(
            f"""const model = {NOTEBOOK}.content.model.sharedModel, old = model.cells.length;
            model.insertCells(0, arguments[0]);
            model.deleteCellRange(arguments[0].length, arguments[0].length + old);
            return jupyterapp.commands.execute('notebook:run-all-cells').then(() => null, () => null);""",
            sources,
        )
        errors = ["\n".join(output["traceback"]) for output in self.outputs() if output["output_type"] == "error"]
        assert not errors, errors[0]

    def _wait_for_notebook(self):
        self.until(lambda: self.script(f"return {NOTEBOOK}?.sessionContext?.session?.kernel?.status") == "idle")
        self.script("jupyterapp.shell.collapseLeft()")

    def stall_next_widget(self):
        """Hold up the next widget's start, as a busy machine does, for longer than anywidget waits."""
        self.script(STALL)

    def outputs(self):
        """The notebook's outputs, as they would be saved."""
        cells = self.script(f"return {NOTEBOOK}.content.model.toJSON().cells")
        return [output for cell in cells for output in cell.get("outputs", [])]

    def find(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def screenshot(self, step):
        if folder := os.environ.get("VLMBOOK_SCREENSHOTS"):
            test = os.environ.get("PYTEST_CURRENT_TEST", "").rpartition("::")[2].split(" ")[0]
            Path(folder).mkdir(parents=True, exist_ok=True)
            name = "".join(letter if letter.isalnum() else "_" for letter in step)[:40]
            self.driver.save_screenshot(Path(folder) / f"{test}-{next(_shots):02}-{name}.png")


def _start_server(home, token):
    for plugin, settings in SETTINGS.items():
        file = home / "settings/@jupyterlab" / f"{plugin}.jupyterlab-settings"
        file.parent.mkdir(parents=True)
        file.write_text(json.dumps(settings))
    folders = {
        "JUPYTERLAB_SETTINGS_DIR": "settings",
        "JUPYTERLAB_WORKSPACES_DIR": "spaces",
        "JUPYTER_RUNTIME_DIR": "run",
    }
    folders |= {"JUPYTER_DATA_DIR": "data"}
    environment = os.environ | {name: str(home / folder) for name, folder in folders.items()}
    environment |= {"VLMBOOK_HEADLESS": "0", "JUPYTER_TOKEN": token, "JUPYTER_PREFER_ENV_PATH": "1"}
    paths = [os.environ.get("PYTHONPATH"), str(Path(__file__).parents[1])]  # cells may import the tests' helpers
    environment["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
    flags = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", "--expose-app-in-browser"]
    flags += ["--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]
    flags += [
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LanguageServerManager.autodetect=False",
    ]
    with (home / "log").open("w") as log:
        server = subprocess.Popen([sys.executable, "-m", "jupyterlab", *flags], cwd=home, env=environment, stderr=log)
    atexit.register(server.wait)
    atexit.register(server.terminate)
    return server


def _start_browser():
    options = webdriver.ChromeOptions()
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
    for flag in [*flags.split(), "disable-sync", "disable-dev-shm-usage", "window-size=1200,1300"]:
        options.add_argument(f"--{flag}")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    driver = webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver")))
    driver.set_script_timeout(PATIENCE)
    atexit.register(driver.quit)
    return driver
