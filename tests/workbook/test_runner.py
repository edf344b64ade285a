"""`vlmbook figures` on small notebooks of its own."""

import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import pytest

import vlmbook as vb
from tests.workbook import toys
from vlmbook.cli import main
from vlmbook.data.files import bundled
from vlmbook.data.manifests import read_yaml
from vlmbook.workbook.parameters import holds_key
from vlmbook.workbook.plan import plan

KEY = "planted9key5of3the1user"
WARN = """
import logging, warnings
for _ in range(2):
    warnings.warn("Few photos.")
logging.getLogger("vlmbook").warning("A caption was cut.")
table = vb.stamp(pd.DataFrame({"label": ["elephant"], "score": 1}))
book.keep(table, "classes")
book.figure(table.plot.barh("label"), "bars", "Bars", table)
"""


@pytest.mark.slow
def test_a_run_in_real_kernels_tells_every_warning_and_rewrites_nothing(study, capsys, monkeypatch):
    from_the_environment = "\nmine = __import__('os').environ['OPENAI_API_KEY']"
    toys.write_notebook(study / "11_draw.ipynb", toys.DRAW_PARAMETERS + from_the_environment, WARN + toys.DRAW)
    toys.write_notebook(study / "12_fail.ipynb", "results = None", "vb.gone")
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("MY_SECRET", "elephant")
    name = "<b>$x_1$ & @y"
    assert main(["figures", "--only", "10,11,12", "--models", f"{name}=hf:somewhere", "--set", "label=<i>007"]) == 1

    said, page = capsys.readouterr(), Path("figures/index.html").read_text()
    assert said.err.count("Warning: Few photos.") == said.err.count("Warning: A caption was cut.") == 1
    assert "FAILED 12_fail: AttributeError" in said.err and "vlmbook init" in said.err
    assert "2 of 3 notebooks are done" in said.out
    assert 'A caption was cut.</p>\n<div id="11_draw-figure-bars"' in page
    assert "&lt;i&gt;007, n = 1 row, measured in this run" in page and "<b>$x" not in page
    assert f"{name},2" in Path("figures/11_draw/scores.csv").read_text()
    assert vb.data.load_table("figures/11_draw/classes.parquet").label.tolist() == ["elephant"]
    assert not [path for path in Path("figures").rglob("*.*") if KEY.encode() in path.read_bytes()]
    about = json.loads(Path("figures/11_draw/provenance.json").read_text())
    assert (about["parameters"]["label"], about["tables"]["scores"]["parameters"]["size"]) == ("<i>007", 2)
    nbformat.validate(nbformat.read("figures/failed/12_fail.ipynb", 4))


@pytest.mark.parametrize(
    "words",
    [
        ["--set", f"votes=https://me:{KEY}@example.org/v1"],
        ["--set", f"votes=https://example.org/v1?a=1&api-key={KEY}"],
        ["--set", f"votes={{api_key: {KEY}, max_tokens: 5}}"],
        ["--set-line", f"""size=3 'votes={{"headers": {{"Authorization": "Bearer {KEY}"}}}}'"""],
        ["--set", f"my_token={KEY}"],
        ["--set", f"sk-{KEY}"],
        ["--models", f"hf_{KEY}"],
        ["--api-key", f"sk-{KEY}"],
        ["--profile", "keyed"],
    ],
)
def test_a_key_is_refused_and_not_repeated(study, capsys, words):
    with (study / "figures.yml").open("a") as file:
        file.write(f"\nkeyed: {{11_draw: {{votes: {{api_key: {KEY}}}}}}}")
    assert main(["figures", *words]) == 2
    said = capsys.readouterr()
    assert "holds a key" in said.err and KEY not in said.out + said.err and not Path("figures").exists()


@pytest.mark.slow
def test_ctrl_c_stops_the_kernels_and_says_so_on_the_page(study):
    toys.write_notebook(study / "10_measure.ipynb", "size = 1", "import time\nPath('began').touch()\ntime.sleep(600)")
    with subprocess.Popen([sys.executable, "-m", "vlmbook", "figures"], stdout=subprocess.PIPE, text=True) as command:
        while not Path("began").exists() and command.poll() is None:
            time.sleep(0.1)
        command.send_signal(signal.SIGINT)
        assert "failed" not in command.communicate(timeout=120)[0] and command.returncode == 130
    assert "before it finished 10_measure, 11_draw" in Path("figures/index.html").read_text()


def test_what_only_resembles_a_key_is_taken(study, monkeypatch):
    monkeypatch.setenv("MY_SECRET", "elephant")
    texts = ["elephant", "{api_key_env: MY_KEY, max_tokens: 5}", "{key: instruction}", "{api_key: null}"]
    texts += ["sk-photos-2024-spring.csv", "http://127.0.0.1:8000/v1?api-version=2", "me@lab/votes.csv", "a" * 39 + "1"]
    assert [text for text in texts if holds_key(f"votes={text}")] == []
    monkeypatch.setenv("HF_TOKEN", KEY)
    assert holds_key(f"label={KEY}")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--profile", "typo"], "Unknown parameter of 10_measure: 'sise'. Did you mean 'size'?"),
        (["--profile", "defualt"], "Did you mean 'default'?"),
        (["--set", "lable=x"], "Did you mean 'label'?"),
        (["--set", "size=large"], "'large' is not a value like"),
        (["--set", "size"], "has no value"),
        (["--only", "12"], "Unknown notebook '12'"),
        (["--models", "siglip"], "Unknown model 'siglip'"),
        (["--models", "mine=siglip"], "Unknown model 'siglip'"),
        (["--only", "11", "--set", "size=1"], "Unknown parameter of 11_draw: 'size'"),
        (["--set", "12.size=1"], "Unknown notebook in this run: '12'"),
        (["--set", "size=1", "size=2"], "size is set twice"),
        (["--models", "siglip2-base", "--set", "models=a"], "Give them once"),
        (["--set", "output_dir=elsewhere"], "OUTPUT=DIR"),
        (["--models", "hf:a+hf:b"], "Name the method"),
        (["--models", "mine=hf:a+b"], "give each run in full"),
        (["--models", "mine=hf:a+hf:a"], "the same run twice"),
        (["--models", "mine=hf:a+hf:b,mine=hf:c"], "Two models are called 'mine'"),
        (["--set", "broken=maybe"], "Write true or false"),
        (["--scheduler", "slurm"], "Unknown scheduler"),
    ],
)
def test_a_misspelling_stops_the_run_before_it_starts(study, capsys, arguments, message):
    assert main(["figures", *arguments]) == 2
    assert message in capsys.readouterr().err and not Path("figures").exists()


def test_settings_take_their_type_from_the_default(study):
    measure, draw = plan(
        study, settings=["broken=false", "size=1e-3", "10.models=007, b", "11.label=false", "votes=007"]
    )
    assert measure.parameters == {"broken": False, "size": 0.001, "models": ["007", "b"]}
    assert draw.parameters == {"label": "false", "votes": "007"}
    for text, value in {
        "50": 50,
        "0.5": 0.5,
        "true": True,
        "no": "no",
        "1.10": "1.10",
        '"7"': "7",
        "[a]": ["a"],
    }.items():
        assert plan(study, settings=[f"votes={text}"])[1].parameters == {"votes": value}


def test_one_path_works_where_a_list_does_and_the_narrower_setting_wins(study):
    for name in ("a, b.csv", "[c].csv", "d.csv"):
        Path(name).touch()
    given = {"d.csv": ["d.csv"], "a, b.csv": ["a, b.csv"], "[c].csv": ["[c].csv"], "{} in art": ["{} in art"]}
    for text, value in given.items():
        measure, draw = plan(study, settings=[f"11.models={text}", "models=other"])
        assert (measure.parameters["models"], draw.parameters["models"]) == (["other"], value)
    assert plan(study, settings=["votes=d.csv,[c].csv"])[1].parameters == {"votes": ["d.csv", "[c].csv"]}


def test_a_folder_of_the_users_own_files_is_not_replaced(study, capsys):
    Path("figures/11_draw").mkdir(parents=True)
    Path("figures/11_draw/thesis.tex").touch()
    assert main(["figures"]) == 2 and "did not write" in capsys.readouterr().err


def test_an_output_that_cannot_be_written_is_named(study, capsys):
    Path("taken").touch()
    assert main(["figures", "--output", "taken"]) == 2 and "taken is a file" in capsys.readouterr().err


@pytest.mark.parametrize("profile", read_yaml(bundled("notebooks") / "figures.yml"))
def test_the_shipped_profiles_name_real_notebooks_and_parameters(profile):
    assert plan(bundled("notebooks"), profile)


def planned(*only, profile="default", **asked):
    return [step.name[:2] for step in plan(bundled("notebooks"), profile, only, **asked)]


def test_two_models_are_compared_whichever_study_is_run():
    assert planned("1", models=["siglip-base"]) == planned("1", models=["mine=hf:a+hf:b"]) == ["10", "11"]
    assert planned("1", models=["siglip-base", "siglip2-base"]) == ["10", "11", "40"]


def test_own_folders_go_to_the_zero_shot_notebook_and_one_has_no_shift(tmp_path):
    steps = plan(bundled("notebooks"), "report", settings=[f"datasets={tmp_path}"])
    assert [step.name[:2] for step in steps if step.values.get("datasets") == [str(tmp_path)]] == ["10"]
    assert "11" not in [step.name[:2] for step in steps]
    assert planned("1", settings=[f"datasets={tmp_path}"]) == ["10", "40", "41"]


def test_a_chat_model_is_reported_on_and_not_measured():
    steps = plan(bundled("notebooks"), "report", models=["siglip2-base", "gpt-4o"])
    asked = {step.name[:2]: step.parameters.get("models") for step in steps}
    assert (asked["10"], asked["40"]) == (["siglip2-base"], ["siglip2-base", "gpt-4o"])
    assert planned(profile="report", models=["gpt-4o"]) == ["40"]


def test_init_copies_the_notebooks_and_keeps_edits(tmp_path):
    assert main(["init", str(tmp_path)]) == 0
    assert [step.name for step in plan(tmp_path / "notebooks")] == [step.name for step in plan(bundled("notebooks"))]
    (tmp_path / "notebooks/figures.yml").write_text("mine")
    assert main(["init", str(tmp_path)]) == 0 and (tmp_path / "notebooks/figures.yml").read_text() == "mine"


def test_an_earlier_versions_notebooks_stop_the_run_with_a_remedy_that_works(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    main(["init", "."])
    (tmp_path / "notebooks/figures.yml").write_text(
        "default: {10_zero_shot: {typical_seconds: 200}, 21_elo_leaderboard: }"
    )
    assert main(["figures"]) == 2 and not (tmp_path / "figures").exists()
    remedy = capsys.readouterr().err.split("`")[1].split()
    (tmp_path / "notebooks").rename(tmp_path / "earlier")
    assert main(remedy[1:]) == 0
    assert [step.name for step in plan(tmp_path / "notebooks", only=["21"])] == ["21_elo_leaderboard"]
