"""The notebooks, manifests and recorded tables travel with the package."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.slow
def test_an_installed_wheel_draws_a_figure_outside_the_checkout(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    packed = {path.name for path in (tmp_path / "site/vlmbook/bundled").rglob("*")}
    assert packed >= {path.name for path in [*ROOT.glob("notebooks/*.ipynb"), *ROOT.glob("data_manifests/recorded/*")]}

    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site"), "VLMBOOK_MIRROR": ""}

    def python(*arguments, cwd):
        return subprocess.check_output([sys.executable, *arguments], cwd=cwd, env=environment, text=True)

    assert str(tmp_path) in python("-c", "import vlmbook; print(vlmbook.__file__)", cwd=tmp_path)
    python("-m", "vlmbook", "init", "my-study", cwd=tmp_path)
    python("-m", "vlmbook", "figures", "--only", "23", cwd=tmp_path / "my-study")
    assert list(tmp_path.glob("my-study/figures/23_*/*.pdf"))
