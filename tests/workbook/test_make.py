"""The Makefile, and the nbval settings that it relies on."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
import yaml

ROOT = Path(__file__).parents[2]


@pytest.fixture
def make(tmp_path):
    """Runs the Makefile with a `vlmbook` that prints its arguments."""
    for name in ("Makefile", "environment.yml", "pyproject.toml", "constraints.txt"):
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / ".venv/bin").mkdir(parents=True)
    (tmp_path / ".venv/.ready").touch()
    for tool in ("vlmbook", "python", "solver"):
        (tmp_path / ".venv/bin" / tool).write_text("#!/bin/sh\nprintf '%s\\n' \"$@\" $CONDA_OVERRIDE_CUDA\n")
        (tmp_path / ".venv/bin" / tool).chmod(0o755)
    environment = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}

    def make(*words):
        command = ["make", "--silent", "CONDA=.venv/bin/solver", *words]
        others = {"OUTPUT": "/elsewhere", "CUDA": "/usr/local/cuda"}
        return subprocess.run(command, cwd=tmp_path, env=environment | others, capture_output=True, text=True)

    return make


def test_make_passes_settings_as_text(make, tmp_path):
    text, before = "a b'\"; touch one `touch two` $(shell touch three) $HOME #", set(tmp_path.iterdir())
    assert {f"--models={text}", "--output=figures"} <= set(make("figures", f"MODELS={text}").stdout.splitlines())
    assert set(tmp_path.iterdir()) == before
    assert {"report", "--force"} <= set(make("report", "FORCE=1").stdout.split())
    assert "--force" not in make("report").stdout
    assert "Unknown variable MODEL." in make("figures", "MODEL=a").stderr
    assert "make lab does not use MODELS." in make("lab", "MODELS=a").stderr


def test_make_asks_conda_forge_alone_and_remembers_a_gpu_build(make, tmp_path):
    assert make("env").stdout == ""
    asked = make("env", "CUDA=12.9").stdout.split()
    packages = yaml.safe_load((ROOT / "environment.yml").read_text())["dependencies"]
    first = asked.index("--override-channels")
    assert asked[first + 1 : first + 5 + len(packages)] == [
        "--channel",
        "conda-forge",
        *packages,
        "pytorch=*=cuda*",
        "12.9",
    ]
    assert make("env", "CUDA=12.9").stdout == ""
    assert make("env", "--always-make").stdout.split() == asked


@pytest.mark.slow
def test_nbval_fails_on_a_changed_number(tmp_path):
    """Two cells show a table as a Workbook does. One has a digit changed in its saved output."""
    shown = {"text/html": "<table><td>1470</td></table>", "text/plain": "Ratings"}
    cells = [nbformat.v4.new_code_cell(f"display({shown}, raw=True)", execution_count=n) for n in (1, 2)]
    for cell, rating in zip(cells, ["1470", "1471"], strict=True):
        saved = shown | {"text/html": shown["text/html"].replace("1470", rating)}
        cell.outputs = [nbformat.v4.new_output("display_data", saved)]
    notebook = nbformat.v4.new_notebook(cells=cells)
    nbformat.write(notebook, tmp_path / "changed.ipynb")
    shutil.copy(ROOT / "conftest.py", tmp_path)
    run = subprocess.run(
        [sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env"], cwd=tmp_path, capture_output=True, text=True
    )
    assert "mismatch 'text/html'" in run.stdout and "1 failed, 1 passed" in run.stdout
