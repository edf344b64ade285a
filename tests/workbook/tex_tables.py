"""The LaTeX tables compile. This needs a TeX, so only `make test-tex` runs it."""

import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest

import vlmbook as vb
from vlmbook import arena, composition, robustness

ROOT = Path(__file__).parents[2]
COMMANDS = {"pdflatex": ["-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape"], "tectonic": []}
AWKWARD = [r"a_b & 50% #1 $x$ {y} ~ ^ \input{absent}", "[in brackets]", "* starred", "<a|b>", "two\n\nlines", "café"]
SYMBOLS = "−1 ± 2 × 3 – 4 ≥ 5 Δ ρ α R² → “quoted” … ≈ ✓"


def compile_tables(paths, folder):
    program = next(filter(shutil.which, COMMANDS), None)
    if program is None:
        pytest.fail("Install pdflatex (Debian: texlive-latex-recommended) or tectonic (conda-forge).")
    tables = [
        rf"\input{{{shutil.copy(path, folder / f'table{n}.tex').name}}}\clearpage" for n, path in enumerate(paths)
    ]
    lines = [r"\documentclass{article}", r"\usepackage{booktabs}", r"\begin{document}", *tables, r"\end{document}"]
    (folder / "paper.tex").write_text("\n".join(lines))
    run = subprocess.run([program, *COMMANDS[program], "paper.tex"], cwd=folder, capture_output=True, errors="replace")
    assert run.returncode == 0 and (folder / "paper.pdf").exists(), run.stdout[-1500:] + run.stderr


def compile_saved(tables, folder):
    book = vb.Workbook(folder / "saved")
    for number, table in enumerate(tables):
        book.table(table, f"table{number}", "A table", pd.DataFrame({"dataset": ["two\nlines of 100%"]}))
    compile_tables(sorted(book.folder.glob("*.tex")), folder)


def test_each_studys_table_compiles(tmp_path):
    accuracies = robustness.accuracy(vb.recorded("predictions"))
    slopes = composition.slope_table(composition.ladder_load(vb.recorded("composition_photos")))
    compile_saved([accuracies, slopes, arena.leaderboard(arena.public_battles("wildvision"))], tmp_path)


@pytest.mark.parametrize("texts", [AWKWARD, [SYMBOLS]], ids=["markup", "symbols"])
def test_a_users_text_compiles(tmp_path, texts):
    compile_saved([pd.DataFrame(1.5, texts, texts), pd.DataFrame(columns=texts)], tmp_path)


def test_every_table_of_the_last_run_compiles(tmp_path):
    if not (paths := sorted(ROOT.glob("figures/[!.]*/*.tex"))):
        pytest.skip("run make figures first")
    compile_tables(paths, tmp_path)


def test_a_broken_table_is_noticed(tmp_path):
    (tmp_path / "broken.tex").write_text(r"\begin{tabular}{l} a & b \\ \end{tabular}")
    with pytest.raises(AssertionError, match="alignment tab"):
        compile_tables([tmp_path / "broken.tex"], tmp_path)
