"""A study of two small notebooks, and a stand-in for the kernel that runs them in this process."""

import json
from pathlib import Path

import nbformat
import pandas as pd
from matplotlib.figure import Figure
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

import vlmbook as vb
from vlmbook.display.cards import Card
from vlmbook.stats import Finding
from vlmbook.workbook import book, page, results

LONG_NAME = "laion/CLIP-ViT-g-14-laion2B-s12B-b42K_tuned_on_my_own_photos"
MEASURE_PARAMETERS = "models = ['siglip2-base']\nsize = 1\nbroken = False\nphotos = None"
MEASURE = """
assert not broken, "it broke"
if photos == "far away":
    book.leave_out("the photos", "They are out of reach.")
weights = [Path(spec.partition("hf:")[2], "weights") for spec in models]
scores = [size * (int(path.read_text()) if path.is_file() else 1) for path in weights]
book.keep(vb.stamp(pd.DataFrame({"model": [spec.partition("=")[0] for spec in models], "score": scores})), "scores")
"""
DRAW_PARAMETERS = "results = None\nlabel = 'toy'\nvotes = None\nmodels = []"
DRAW = """
scores = book.measured("scores")
if scores is not None:
    book.table(scores, "scores", "Scores", scores.assign(dataset=label))
    for row in scores.itertuples():
        book.finding(vb.stats.Finding("robustness", row.model, f"{row.model} scores {row.score}.", True), "scores")
book.save_page("report", f"On {models} and {votes}")
"""
SETUP = """
from pathlib import Path
import pandas as pd
import vlmbook as vb
import vlmbook.stats
book = vb.Workbook(output_dir, globals().get("results"))
"""


def write_notebook(path, parameters, body):
    tagged = new_code_cell(f"{parameters}\noutput_dir = None", metadata={"tags": ["parameters"]})
    kernel = {"kernelspec": {"name": "python3", "language": "python", "display_name": "Python 3"}}
    cells = [new_markdown_cell(f"# {path.stem[:2]}. About {path.stem}"), tagged, *map(new_code_cell, [SETUP, body])]
    nbformat.write(new_notebook(cells=cells, metadata=kernel), path)


def write_study(folder):
    folder.mkdir(parents=True)
    write_notebook(folder / "10_measure.ipynb", MEASURE_PARAMETERS, MEASURE)
    write_notebook(folder / "11_draw.ipynb", DRAW_PARAMETERS, DRAW)
    (folder / "figures.yml").write_text("default: {10_measure: {size: 2}, 11_draw: }\ntypo: {10_measure: {sise: 2}}")


def write_weights(folder, value):
    Path(folder).mkdir(exist_ok=True)
    Path(folder, "weights").write_text(value)


class InProcess:
    """Takes the place of `run.execute`, since a kernel takes seconds to start. `ran` lists what it has run."""

    def __init__(self, monkeypatch):
        self.monkeypatch, self.ran, self.before = monkeypatch, [], lambda name: None

    def __call__(self, notebook, executed, parameters, environment):
        self.ran.append(notebook.stem[:2])
        self.before(notebook.stem)
        code = [cell for cell in json.loads(notebook.read_text())["cells"] if cell["cell_type"] == "code"]
        first, *cells = ("".join(cell["source"]) for cell in code)
        variables = {}
        exec(first, {}, variables)
        variables |= parameters
        given = {name: value for name, value in variables.items() if name != "output_dir"}
        with self.monkeypatch.context() as patch:
            patch.setenv("VLMBOOK_RUN", environment["VLMBOOK_RUN"])
            patch.setenv("VLMBOOK_STRICT", environment.get("VLMBOOK_STRICT", ""))
            patch.setattr(book, "notebook_parameters", lambda: given)
            try:
                exec("\n".join(cells), variables)
            except Exception as error:
                return f"{type(error).__name__}: {error}"
        return ""


def write_outputs(output):
    """A reference study, two studies of the user's model and a comparison, each with things to fold."""
    mine = vb.stamp(pd.DataFrame({"model": LONG_NAME, "dataset": "pacs_sketch", "image": range(30)}))
    published = vb.stamp(pd.DataFrame({"dataset": "theirs", "winner": ["a"] * 500}), "published")
    wide = pd.DataFrame({f"a column of some width {n}": [LONG_NAME] for n in range(12)})

    def picture():
        ax = Figure((8, 2), layout="none").add_subplot()
        ax.set_axis_off()
        ax.plot([0, 1])
        return ax

    def finding(study, model, claim):
        return Finding(study, model, f"{claim} by 4.2 points (95% interval 1.0 to 7.5; 1,120 images).", True)

    arena = vb.Workbook(output / "21_arena")
    arena.figure(picture(), "board", "Ratings in battles", published)
    arena.finding([finding("arena", name, f"{name} leads") for name in ("first", "second")], "board")
    for folder, study in {"31_skills": "composition", "32_shifts": "robustness"}.items():
        book = vb.Workbook(output / folder)
        book.table(wide, "excluded", "Excluded rows")
        book.figure(picture(), "others", "Blind baselines", published)
        book.figure(picture(), "mine", f"Your {study}", mine, how="Set `seed` for <other> blind trials.")
        book.finding(finding(study, LONG_NAME, f"{LONG_NAME} is above what its accuracy on photos predicts"), "mine")
        book.finding(finding("comparison", LONG_NAME, "A lesser comparison holds"), "mine")
        book.finding(finding(study, LONG_NAME, "A lesser thing holds"), "mine")
        book.table(wide, "wide", "A wide table", mine)
        book.cards(Card(lines=["A caption as <text>"]), "cards", "Misses", mine)
    book.save_page("report", "A report")

    book = vb.Workbook(output / "40_compared")
    book.figure(picture(), "differences", "Mine less theirs", mine)
    book.finding([finding("report", "mine", f"Mine is {how}") for how in ("better", "worse")], "differences")
    book.cards(Card(lines=["Only <mine> is right"]), "row", "Sketches: examples", mine, role="detail")
    book.heading("Each model")
    book.table(wide, "means", "Means", mine)
    sections = [page.Section(folder, results.Contents.read(folder).items) for folder in results.folders(output)]
    return page.Page(sections, f"make figures MODELS={LONG_NAME}").write_index(output)
