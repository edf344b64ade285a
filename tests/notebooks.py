"""The one way in which tests run a notebook: papermill, in a real kernel. Mark a test that uses it `slow`.

    shown = run_notebook(31, tmp_path, results="figures", levels="all")
    assert "skill_load" in shown.names("figure") and shown.table("slopes").estimate.lt(0).all()

The kernel inherits the environment, so `monkeypatch.setenv` and servers on loopback reach it. Patched functions do not.
"""

import json
import re
from dataclasses import dataclass
from pathlib import Path

import nbformat
import pandas as pd
import papermill

from vlmbook.data.files import bundled
from vlmbook.data.results import load_table


@dataclass
class Outputs:
    """What a notebook left in its output folder, and the executed notebook."""

    folder: Path
    notebook: nbformat.NotebookNode

    @property
    def items(self):
        return json.loads((self.folder / "contents.json").read_bytes())["items"]

    def names(self, kind):
        """The file stems of a `figure`, `table`, `cards` or `measured`; the texts of a `finding`, `sentence`,
        `heading`, `warning` or `left_out`."""
        return [item["name"] for item in self.items if item["kind"] == kind]

    def table(self, name):
        """A table that the notebook showed."""
        return pd.read_csv(self.folder / f"{name}.csv")

    def kept(self, name):
        """A table that the notebook measured."""
        return load_table(self.folder / f"{name}.parquet")


def run_notebook(number, folder, /, *, until=None, **parameters):
    """Run the notebook with that number in the working folder `folder`, writing to `folder/figures/<its name>`.

    With `until`, it stops after the first code cell that holds that text. A cell's error is raised as
    `papermill.PapermillExecutionError`, whose message holds the error's own.
    """
    [path] = bundled("notebooks").glob(f"{int(number):02}_*.ipynb")
    notebook, output = nbformat.read(path, 4), Path(folder).absolute() / "figures" / path.stem
    if until:
        last = next(n for n, cell in enumerate(notebook.cells) if cell.cell_type == "code" and until in cell.source)
        del notebook.cells[last + 1 :]
    parameters = json.loads(json.dumps({"output_dir": output} | parameters, default=str))
    defaults = next(cell.source for cell in notebook.cells if "parameters" in cell.metadata.get("tags", ()))
    if misspelt := parameters.keys() - set(re.findall(r"^\w+", defaults, re.MULTILINE)):
        raise TypeError(f"{path.name} has no parameter {sorted(misspelt)}")
    return Outputs(output, papermill.execute_notebook(notebook, None, parameters, cwd=folder, progress_bar=False))
