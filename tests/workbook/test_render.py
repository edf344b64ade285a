import csv
import io

import pandas as pd
from matplotlib.figure import Figure

import vlmbook as vb
from vlmbook.display import render, theme

NAMES = ["=1+1", "@cmd", "-x", "<script>", "_a$b$ & 5% #{}", "[x]\\y"]
TABLE = pd.DataFrame({"model": NAMES, "gap": [-1.5, 2, 0.25, None, 0, 1]})


def test_csv_holds_no_formula_and_keeps_negative_numbers():
    rows = list(csv.reader(io.StringIO(render.table_csv(TABLE))))
    assert [row[0] for row in rows[1:]] == ["'=1+1", "'@cmd", "'-x", *NAMES[3:]]
    assert rows[1][1] == "-1.5"


def test_latex_and_html_keep_text_as_text():
    lines = render.table_latex(TABLE.set_index("model")).splitlines()
    assert lines[0] == r"\begin{tabular}{lr}"
    assert r"\_a\$b\$ \& 5\% \#\{\} & 0.00 \\" in lines and r"{[}x{]}\textbackslash{}y & 1.00 \\" in lines
    assert "<td>&lt;script&gt;</td><td></td>" in render.table_html(TABLE)


def test_labels_and_file_names_keep_text_as_text(tmp_path):
    book, figure = vb.Workbook(tmp_path / "out"), Figure()
    ax, labels = figure.subplots(), ["_hidden", r"$\notmath$"]
    legend = theme.legend(ax, {label: ax.plot([0, 1])[0] for label in labels})
    book.figure(
        figure,
        "../up/and out",
        "A title",
        vb.stamp(pd.DataFrame({"dataset": r"$\notmath$", "item": range(1200)}), "recorded"),
    )
    assert [text.get_text() for text in legend.get_texts()] == labels
    assert figure.texts[0].get_text() == r"Data: $\notmath$, n = 1,200 items, recorded."
    assert [path.parent for path in tmp_path.rglob("*.png")] == [tmp_path / "out"]


def test_a_script_prints_titles_and_not_pictures(capsys):
    book = vb.Workbook()
    book.figure(
        Figure().add_subplot().figure,
        "f",
        "A figure",
        vb.stamp(pd.DataFrame({"dataset": "mine", "item": range(3)}), "published"),
    )
    book.table(TABLE, "t", "A table")
    book.say("A <finding>.")
    assert capsys.readouterr().out == "A figure. Data: mine, n = 3 items, published.\nA table\nA <finding>.\n"


def test_a_skill_keeps_its_colour_whatever_stands_beside_it():
    colours = theme.colours(["mine", "relation", "yours", "object"])
    assert colours["relation"] == theme.colours(["relation"])["relation"] and len(set(colours.values())) == 4
