"""Rules that hold for the project as a whole."""

import ast
import json
import re
import subprocess
import sys
import tomllib
from graphlib import TopologicalSorter
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "lib" / "vlmbook"
STUDIES = ["arena", "composition", "robustness", "standard"]
# A part may import those on earlier lines only.
LAYERS = [
    ["errors", "progress"],
    ["data", "stats"],
    ["engine", "display", "datasets"],
    ["models"],
    STUDIES,
    ["workbook"],
    ["cli"],
]
CONDA_NAMES = {
    "pytorch": "torch",
    "open-clip-torch": "open_clip_torch",
    "matplotlib-base": "matplotlib",
    "dask-core": "dask",
}
BUILD_TOOLS = {"python", "pip", "editables"}


def test_the_two_environments_are_in_step():
    def split(requirement):
        return re.fullmatch(r"([\w.-]+)(.*)", requirement.partition(";")[0]).groups()

    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    pip = dict(map(split, project["dependencies"] + project["optional-dependencies"]["test"]))
    listed = map(split, yaml.safe_load((ROOT / "environment.yml").read_text())["dependencies"])
    assert {CONDA_NAMES.get(name, name): bound for name, bound in listed if name not in BUILD_TOOLS} == pip
    assert pip.keys() >= {"jupyterlab", "papermill", "torch", "open_clip_torch", "pandas", "seaborn", "statsmodels"}
    assert pip.keys() >= {"ipywidgets", "nbval"}


def test_every_dependency_has_a_tested_version():
    def name(requirement):
        return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")

    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    pins = [line for line in (ROOT / "constraints.txt").read_text().splitlines() if not line.startswith("#")]
    assert all(re.fullmatch(r"[\w.-]+==[\w.]+", pin) for pin in pins)
    assert set(map(name, project["dependencies"] + project["optional-dependencies"]["test"])) <= set(map(name, pins))


def imported_parts(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            yield from (m[1] for alias in node.names if (m := re.match(r"vlmbook\.(\w+)", prefix + alias.name)))


def test_imports_point_one_way():
    rank = {part: index for index, layer in enumerate(LAYERS) for part in layer}
    wrong = [
        f"{path.relative_to(PACKAGE)} imports {part}"
        for path in PACKAGE.rglob("*.py")
        if not (own := path.relative_to(PACKAGE).parts[0].removesuffix(".py")).startswith("__")
        for part in imported_parts(path)
        if part != own and rank[part] >= rank[own]
    ]
    assert not wrong


def test_no_modules_import_each_other():
    """Imports inside a function count too, and those for type checking alone do not."""
    paths = {".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts): path for path in PACKAGE.rglob("*.py")}
    graph = {name: set() for name in paths}
    for name, path in paths.items():
        code = re.sub(r"if TYPE_CHECKING:\n(    .*\n|\n)+", "", path.read_text())
        for node in ast.walk(ast.parse(code)):
            if isinstance(node, ast.ImportFrom):
                graph[name] |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)} & paths.keys()
    assert len(list(TopologicalSorter(graph).static_order())) == len(paths)


def modules_after(script):
    command = [sys.executable, "-c", f"import sys\n{script}\nprint(*sys.modules)"]
    return set(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split())


def test_the_package_and_its_command_start_without_heavy_imports():
    modules = modules_after("import vlmbook.cli; vlmbook.cli._parser().format_help()")
    assert "vlmbook.cli" in modules and not {"numpy", "pandas", "torch"} & modules


def test_no_study_imports_torch():
    modules = modules_after(f"from vlmbook import {', '.join(STUDIES)}, Workbook")
    assert "vlmbook.arena" in modules and "torch" not in modules


@pytest.mark.parametrize("path", sorted((ROOT / "notebooks").glob("*.ipynb")), ids=lambda path: path.stem)
def test_notebooks_are_committed_ready_for_nbval(path):
    cells = [cell for cell in json.loads(path.read_text())["cells"] if cell["cell_type"] == "code"]
    assert [cell["metadata"].get("tags") for cell in cells].count(["parameters"]) == 1
    assert all(cell["execution_count"] for cell in cells)  # nbval compares nothing in a cell without one
    assert not [cell for cell in cells if "NBVAL" in "".join(cell["source"])]


def test_recorded_tables_stay_small():
    assert sum(path.stat().st_size for path in (ROOT / "data_manifests/recorded").iterdir()) < 6_000_000
