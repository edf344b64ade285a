"""An old result is never shown as new."""

import json
import os
from pathlib import Path

import filelock
import pandas as pd
import pytest

import vlmbook as vb
from tests.workbook import toys
from vlmbook.workbook import run

MINE = ("--models", "mine=hf:epoch1")


def index():
    return Path("figures/index.html").read_text()


def report():
    return Path("figures/11_draw/report.html").read_text()


@pytest.fixture
def measured(figures):
    toys.write_weights("epoch1", "10")
    assert figures(*MINE) == "10 11"


def test_a_run_measures_again_and_ends_with_its_findings(figures, measured, capsys):
    toys.write_weights("epoch1", "30")
    capsys.readouterr()
    assert figures(*MINE) == "10 11"
    *_, finding, _, page, last = capsys.readouterr().out.splitlines()
    assert finding == "Robustness: mine scores 60." and page.endswith("figures/11_draw/report.html")
    assert last == "2 of 2 notebooks are done. Open figures/index.html"
    assert "measured in this run" in index() and "ut of date" not in index()


REFERENCE = """
table = pd.read_csv(votes) if votes else pd.DataFrame({"item": [1]})
book.measured("battles")
book.table(table, "board", "Board", vb.stamp(table, "published"))
"""


@pytest.fixture
def drawn(figures, study):
    Path("votes.csv").write_text("item\n1")
    toys.write_notebook(study / "21_board.ipynb", "results = None\nvotes = 'votes.csv'\nseed = 0", REFERENCE)
    assert figures("--only", "21") == "21"


def test_reference_figures_are_drawn_once_unless_forced(figures, drawn, capsys):
    assert figures("--only", "10,11,21") == "10 11"
    assert "3 of 3 notebooks are done" in capsys.readouterr().out and "Board" in index() and "ut of date" not in index()
    assert figures("--only", "21", "--force") == "21"


def test_reference_figures_follow_their_parameters_there_and_back(figures, drawn):
    assert [figures("--only", "21", *words) for words in (["--set", "seed=1"], [], [])] == ["21", "21", ""]


@pytest.mark.parametrize("changed", ["votes.csv", "library.py", "notebooks/21_board.ipynb"])
def test_reference_figures_are_drawn_again_when_an_input_changes(figures, drawn, changed):
    with Path(changed).open("a") as file:
        file.write("\n")
    assert figures("--only", "21") == "21"


def test_an_input_is_seen_to_change_though_it_keeps_its_size_and_date(figures, drawn):
    before = Path("votes.csv").stat()
    Path("votes.csv").write_text("item\n2")
    os.utime("votes.csv", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert figures("--only", "21") == "21"


def test_reference_figures_are_drawn_again_for_a_new_table_or_a_lost_file(figures, drawn):
    vb.Workbook("figures/20_judged").keep(pd.DataFrame({"winner": ["a"]}), "battles")
    assert figures("--only", "21") == "21"
    Path("figures/21_board/board.tex").unlink()
    assert figures("--only", "21") == "21"


@pytest.mark.parametrize(
    "more",
    [
        "book.table(table, 'mine', 'Mine', pd.read_csv('votes' + '.csv'), role='detail')",
        "book.cards(table, 'mine', 'Mine')",
        "book.keep(table, 'mine')",
        "book.leave_out('the texts', 'They are out of reach.')",
    ],
)
def test_a_notebook_that_gave_anything_else_runs_every_time(figures, study, more):
    Path("votes.csv").write_text("item\n1")
    toys.write_notebook(study / "21_board.ipynb", "results = None\nvotes = None", REFERENCE + more)
    assert figures("--only", "21") == figures("--only", "21") == "21"


def test_a_dataset_that_was_left_out_is_drawn_once_it_can_be_had(figures, study, cache, monkeypatch):
    monkeypatch.delenv("VLMBOOK_MIRROR", raising=False)
    more = "with book.optional('visit_bench_votes'):\n    vb.data.fetch_all('visit_bench_votes')"
    toys.write_notebook(study / "21_board.ipynb", "results = None\nvotes = None", REFERENCE + more)
    assert [figures("--only", "21") for _ in range(2)] == ["21", ""] and "Left out: visit_bench_votes" in index()
    assert figures("--only", "21", "--strict", status=1) == figures("--only", "21") == "21"
    (cache / "datasets/visit_bench_votes").mkdir(parents=True)
    (cache / "datasets/visit_bench_votes/visit_bench_human_preferences.csv").touch()
    assert figures("--only", "21") == "21" and "Left out" not in index()


def test_a_report_is_out_of_date_once_another_study_is_measured(figures, measured, study):
    toys.write_notebook(study / "40_all.ipynb", "results = None", "book.scores()")
    toys.write_notebook(study / "30_more.ipynb", "", "book.keep(pd.DataFrame({'score': [1]}), 'more')")
    figures("--only", "40")
    figures("--only", "30")
    assert "The table more has been measured since" in Path("figures/40_all/OUT_OF_DATE.txt").read_text()


def test_measuring_the_same_again_leaves_the_figures_standing_under_their_date(figures, measured):
    figures("--only", "10", *MINE)
    assert "mine scores 20." in index() and "ut of date" not in index() and "measured in this run" not in index()


@pytest.mark.parametrize("changed", ["epoch1/adapter", "library.py", "notebooks/10_measure.ipynb"])
def test_a_changed_input_marks_the_notebook_that_was_not_run(figures, measured, changed):
    with Path(changed).open("a") as file:
        file.write("\n")
    figures("--only", "11")
    assert "has changed since" in Path("figures/10_measure/OUT_OF_DATE.txt").read_text()


def test_a_folder_of_the_last_release_opens(figures, measured):
    for file, fields in {"run.json": {"opened": {}, "library": "0f"}, "contents.json": {"branches": {}}}.items():
        saved = json.loads((path := Path("figures/10_measure", file)).read_text()) | fields
        saved = {name: value for name, value in saved.items() if name not in ("inputs", "tables", "files")}
        for item in saved.get("items", []):
            item["conclusive"] = True
        path.write_text(json.dumps(saved))
    figures("--only", "11", "--models", "mine")
    assert "mine scores 20." in report() and "vlmbook has changed since" in index()


def test_the_runs_of_a_method_are_one_model_with_a_run_column(figures):
    for number in (1, 2, 3):
        toys.write_weights(f"seed{number}", str(number))
    for models in ("mine=hf:seed1+hf:seed2+hf:seed3,base=hf:seed3", "mine,base"):
        figures("--models", models)
        kept = vb.data.load_table("figures/10_measure/scores.parquet")[["model", "run", "score"]]
        assert kept.to_numpy().tolist() == [["mine", 1, 2], ["mine", 2, 4], ["mine", 3, 6], ["base", 1, 6]]
    figures("--only", "11", "--models", "mine=hf:seed1+hf:seed2")
    assert "mine scores" not in report() and "Left out: the results of mine" in report()


def test_a_failed_checkpoint_does_not_inherit_the_last_ones_numbers(figures, measured, capsys):
    toys.write_weights("epoch2", "cut short")
    good = Path("figures/10_measure/scores.parquet").read_bytes()
    figures("--models", "mine=hf:epoch2", status=1)
    assert "mine scores" not in index() + report() + capsys.readouterr().out.partition("10_measure failed")[2]
    assert "10_measure failed" in report() and "older tables are not used" in report()
    assert Path("figures/10_measure/scores.parquet").read_bytes() == good

    figures("--only", "11")
    assert "10_measure failed" in index() and "mine scores" not in index()
    assert figures(*MINE) == "10 11"
    assert "failed." not in index() + report() and "mine scores 20." in report()


def test_a_name_that_now_stands_for_other_weights_gets_no_old_numbers(figures, measured):
    toys.write_weights("epoch2", "30")
    figures("--only", "11", "--models", "mine=hf:epoch2")
    assert "mine scores" not in report() and "Left out: the results of mine" in report()


def test_measuring_alone_marks_the_figures_out_of_date_until_they_are_drawn_again(figures, measured, capsys):
    toys.write_weights("epoch2", "30")
    capsys.readouterr()
    figures("--only", "10", "--models", "mine=hf:epoch2")
    said = capsys.readouterr().out
    assert "Out of date: 11_draw" in said and "mine scores" not in said
    assert "The table scores has been measured since" in index() and "This page is out of date" in report()
    assert Path("figures/11_draw/OUT_OF_DATE.txt").exists()
    figures("--only", "11")
    assert "mine scores 60." in report() and "ut of date" not in index() + report()


def test_figures_drawn_from_an_overwritten_checkpoint_say_so(figures, measured):
    toys.write_weights("epoch1", "30")
    figures("--only", "11", "--set", "label=again")
    assert "It rests on 10_measure, which is out of date" in report() and "epoch1 has changed since" in report()


@pytest.mark.parametrize("spec", ["generative:epoch1", "timm:resnet18/epoch1/weights", "open_clip:RN50/epoch1/weights"])
def test_every_kind_of_checkpoint_is_watched(figures, spec):
    toys.write_weights("epoch1", "10")
    figures("--only", "10", "--models", f"mine={spec}")
    toys.write_weights("epoch1", "300")
    figures("--only", "11")
    assert Path("figures/10_measure/OUT_OF_DATE.txt").exists()


def test_one_name_for_two_models_marks_the_earlier(figures, measured, study):
    toys.write_weights("epoch2", "30")
    toys.write_notebook(study / "30_measure.ipynb", "models = []", "book.say(f'Measured {models}.')")
    figures("--only", "30", "--models", "mine=hf:epoch2")
    assert "epoch2. Run 10_measure again" in Path("figures/10_measure/OUT_OF_DATE.txt").read_text()


def test_a_checkpoint_that_changes_while_it_is_measured_is_noticed(figures):
    toys.write_weights("epoch1", "10")
    figures.execute.before = lambda _: toys.write_weights("epoch1", "300")
    figures("--only", "10", *MINE)
    assert Path("figures/10_measure/OUT_OF_DATE.txt").exists()


def test_what_the_latest_command_asked_for_comes_first(figures, measured, study):
    body = "book.finding(vb.stats.Finding('arena', 'mine', 'Mine is preferred.', True))"
    toys.write_notebook(study / "21_votes.ipynb", "results = None", body)
    figures("--only", "21")
    assert index().index("Mine is preferred.") < index().index("mine scores 20.")


def test_a_model_goes_by_its_name_in_a_later_run(figures, measured):
    figures("--models", "mine", "--set", "size=5")
    assert "mine scores 50." in index()


def test_the_page_exists_from_the_start_and_old_findings_are_marked_meanwhile(figures, measured):
    pages = []
    figures.execute.before = lambda _: pages.append(index())
    figures(*MINE, "--set", "size=3")
    assert "Still running:</b> 10_measure, 11_draw" in pages[0] and "measured in this run" not in pages[0]
    assert all("out of date" in page for page in pages)
    assert "Still running" not in index() and "out of date" not in index()


def test_an_interrupted_run_says_so_and_keeps_the_last_outputs(figures, measured):
    def interrupt(_):
        raise KeyboardInterrupt

    figures.execute.before = interrupt
    figures(*MINE, "--set", "size=3", status=130)
    assert "The run was stopped" in index() and "mine scores 20." in index() and "out of date" in report()


def test_a_second_run_in_the_folder_waits(figures, capsys, monkeypatch):
    Path("figures").mkdir()
    first = filelock.FileLock("figures/.lock")
    first.acquire()
    ran_while_held = []

    def let_go(message, *_, **__):
        if "this one waits" in message:
            ran_while_held.append(list(figures.execute.ran))
            first.release()

    monkeypatch.setattr(run, "print", let_go, raising=False)
    assert figures() == "10 11" and ran_while_held == [[]]


def test_a_replacement_that_was_cut_short_is_undone(figures, measured):
    Path("figures/10_measure").rename("figures/.10_measure.old")
    Path("figures/.11_draw.123.draft").mkdir()
    figures("--only", "11")
    assert "mine scores 20." in index()
    assert {path.name for path in Path("figures").glob(".*")} <= {".lock"}


def test_a_scheduler_with_nothing_to_measure_is_remarked_on(figures, capsys):
    figures("--only", "11", "--scheduler", "local")
    assert "The scheduler has no effect" in capsys.readouterr().err


def test_strict_makes_an_omission_an_error(figures, capsys):
    figures("--only", "10", "--strict", "--set", "photos=far away", status=1)
    assert "the photos would be left out" in capsys.readouterr().err
