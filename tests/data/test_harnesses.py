"""Harnesses' logs, laid out as their sources write them, give the harness's own number or an error."""

import json

import pandas as pd
import pytest

from vlmbook import InputError
from vlmbook.data.files import zipfile
from vlmbook.data.scores import read_scores

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
HITS = {"Ours": [1, 1, 0], "Base": [1, 0, 0]}
MEANS = {"Ours": 2 / 3, "Base": 1 / 3}


def means(scores, by="model"):
    return pytest.approx(scores.groupby(by)["score"].mean().to_dict())


def write(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(map(json.dumps, rows)))


def lmms_eval(folder, fields, figures, task="quiz", date="20250101_120000", lower=(), size=None):
    common = {"target": "B", "filtered_resps": ["<think>Hm.</think>B"], "doc_hash": "0f", "input": "Which one?"}
    write(folder / f"{date}_samples_{task}.jsonl", [{"doc_id": n} | common | each for n, each in enumerate(fields)])
    summary = {
        "results": {task: {"alias": task} | {f"{name},none": value for name, value in (figures or {}).items()}},
        "higher_is_better": {task: {name: name not in lower for name in figures or {}}},
        "n-samples": {task: {"original": size or len(fields), "effective": len(fields)}},
        "model_name": folder.name,
    }
    if figures:
        write(folder / f"{date}_results.json", [summary])


@pytest.mark.parametrize("report", [lambda mean: mean, lambda mean: round(100 * mean, 1), lambda mean: round(mean, 2)])
@pytest.mark.parametrize(
    "field",
    [
        lambda hit: hit,
        lambda hit: {"question_id": 1, "score": hit},
        lambda hit: {"gt_content": "A", "pred": "It is A", "is_correct": bool(hit)},
        lambda hit: {"question_type": "multiple-choice", "answer": "A", "parsed_pred": ["BA"[hit]]},
        lambda hit: {"question_type": "open", "answer": "1,200.004", "parsed_pred": [["cups", 1199.0 + hit]]},
        lambda hit: {"score": 1, "verdict": hit},
    ],
)
def test_the_score_is_the_field_that_reproduces_the_summary(tmp_path, field, report):
    for model, hits in HITS.items():
        lmms_eval(tmp_path / model, [{"novel": field(hit)} for hit in hits], {"novel": report(MEANS[model])})
    scores = read_scores(tmp_path)
    assert scores["score"].tolist() == HITS["Base"] + HITS["Ours"]
    first = scores.loc[0, ["dataset", "item", "metric", "prompt", "answer", "reference"]]
    assert first.tolist() == ["quiz", "0", "novel", "Which one?", "B", "B"]


def test_scores_that_contradict_the_summary_are_refused_with_both_figures(tmp_path):
    lmms_eval(tmp_path / "ours", [{"acc": {"score": 1}}] * 4, {"acc": 0.25})
    for score in (None, "acc"):
        with pytest.raises(InputError, match=r"gives 0\.25 where the items' 'acc' averages 1\b"):
            read_scores(tmp_path, score=score)


def test_without_a_summary_only_a_familiar_or_named_metric_is_read(tmp_path):
    lmms_eval(tmp_path / "a" / "ours", [{"exact_match": 1}, {"exact_match": 0}], None)
    assert read_scores(tmp_path / "a")["score"].tolist() == [1, 0]
    lmms_eval(tmp_path / "b" / "ours", [{"chair": 0.5}], None)
    with pytest.raises(InputError, match="no summary"):
        read_scores(tmp_path / "b")
    assert read_scores(tmp_path / "b", score="chair")["score"].tolist() == [0.5]


def test_naturalbench_whose_score_is_the_answer(tmp_path):
    answers = {"right": [1, 0, 0, 1] * 2, "yes": [1] * 8, "mixed": [1, 0, 0, 1, 0, 1, 1, 0]}
    figures = {"right": 1.0, "yes": 0.0, "mixed": 0.5}
    for model, own in answers.items():
        fields = [{"G_ACC": {"id": n, "score": said}} for n, said in enumerate(own)]
        lmms_eval(tmp_path / model, fields, {"G_ACC": figures[model]}, task="naturalbench")
    (tmp_path / "yes" / "._20250101_120000_results.json").write_bytes(b"\0\5")  # as a copy from a Mac has
    scores = read_scores(tmp_path)
    assert (means(scores), scores["cluster"].nunique()) == (figures, 2)


def test_a_metric_in_which_less_is_better_keeps_its_scale(tmp_path):
    lmms_eval(
        tmp_path / "ours", [{"off": 3, "near": 0}, {"off": 0, "near": 1}], {"off": 1.5, "near": 0.5}, lower=["off"]
    )
    with pytest.warns(UserWarning, match="took 'near' as the score, and not 'off'"):
        assert read_scores(tmp_path)["higher_is_better"].all()
    assert read_scores(tmp_path, score="off")[["score", "higher_is_better"]].to_numpy().tolist() == [[3, 0], [0, 0]]


def test_a_total_that_is_no_plain_mean_is_read_and_said(tmp_path):
    fields = [{"average": {"l2_category": kind, "score": hit}} for kind, hit in zip("aaab", [1, 1, 1, 0], strict=True)]
    lmms_eval(tmp_path / "ours", fields, {"average": 0.5}, task="mmstar")
    halves = [{f"mme_{half}_score": {"question_id": half, "score": hit}} for half in "pc" for hit in (1, 0)]
    lmms_eval(tmp_path / "ours", halves, {"mme_p_score": 50, "mme_c_score": 150}, task="mme", date="20250102_120000")
    with pytest.warns(UserWarning, match="is not the mean of its items") as said:
        scores = read_scores(tmp_path)
    assert (means(scores, "dataset"), len(said)) == ({"mme": 0.5, "mmstar": 0.75}, 2)
    assert scores["cluster"].tolist() == [*"ppcc0123"]
    assert scores.loc[4, ["instruction", "family"]].tolist() == ["mmstar/0", "mmstar"]


def test_a_task_with_no_item_scores_is_left_out_by_name(tmp_path):
    lmms_eval(tmp_path / "ours", [{"acc": 1}], {"acc": 1.0})
    fields = [{"cider": {"answer": ["a cup"], "pred": "a mug", "image_id": 1}}]
    lmms_eval(tmp_path / "ours", fields, {"cider": 1.0}, task="coco", date="20250102_120000")
    write(tmp_path / "submissions" / "coco.json", [{"1": "a mug"}])
    with pytest.warns(UserWarning, match="Left out: .*samples_coco"):
        assert read_scores(tmp_path)["dataset"].tolist() == ["quiz"]


def test_a_model_with_only_a_summary_is_named(tmp_path):
    write(tmp_path / "base" / "20250101_120000_results.json", [{"results": {}, "configs": {}, "date": "20250101"}])
    with pytest.raises(InputError, match=r"base.*--log_samples"):
        read_scores(tmp_path)


def test_the_latest_whole_run_is_read(tmp_path):
    lmms_eval(tmp_path / "run-9" / "ours", [{"acc": 0}] * 2, {"acc": 0.0})
    lmms_eval(tmp_path / "run-10" / "ours", [{"acc": 1}] * 2, {"acc": 1.0}, date="20250201_120000")
    lmms_eval(tmp_path / "trial" / "ours", [{"acc": 0}], {"acc": 0.0}, date="20250301_120000", size=2)
    with pytest.warns(UserWarning, match="Left out: .*(run-9|trial).* run in .*run-10"):
        assert read_scores(tmp_path)["score"].tolist() == [1, 1]


def test_lm_evaluation_harness_pairs_on_the_task_under_one_filter(tmp_path):
    for hour, (model, hits) in enumerate(HITS.items()):  # in one folder, as when --output_path names a file
        date, filters = f"2025-01-01T0{hour}-00-00.123456", {"strict": hits, "loose": [1, 1, 1]}
        rows = [
            {"doc_id": n, "arguments": {"gen_args_0": {"arg_0": "Sum?"}}, "filtered_resps": [name], "filter": name}
            | {"exact_match": hit}
            for name, own in filters.items()
            for n, hit in enumerate(own)
        ]
        write(tmp_path / f"samples_add_up_{date}.jsonl", rows)
        figures = {f"exact_match,{name}": sum(own) / 3 for name, own in filters.items()}
        write(tmp_path / f"out_{date}.json", [{"results": {"add_up": figures}, "model_name": model}])
    with pytest.warns(UserWarning, match="took 'exact_match,strict'"):
        scores = read_scores(tmp_path)
    assert (means(scores), scores["item"].nunique()) == (MEANS, 3)
    assert scores.loc[0, ["dataset", "prompt", "answer"]].tolist() == ["add_up", "Sum?", "strict"]
    assert means(read_scores(tmp_path, score="loose")) == {"Ours": 1, "Base": 1}


def vlmevalkit(folder, name, summary, graded="openai_result", suffix=".tsv", total="acc", **columns):
    folder.mkdir(parents=True, exist_ok=True)
    rows = pd.DataFrame({"question": "Which?", "answer": "A", "category": "ocr", "prediction": "B", **columns})
    for stem, table in {name: rows.iloc[:, :4], f"{name}_{graded}": rows}.items():
        save = (
            table.to_excel if suffix == ".xlsx" else lambda path, table=table, **kw: table.to_csv(path, sep="\t", **kw)
        )
        save(folder / f"{stem}{suffix}", index_label="index")
    (folder / f"{name}_{total}.csv").write_text(summary)


@pytest.mark.parametrize("graded", ["openai_result", "exact_matching_result", "qwen-plus_result"])
def test_vlmevalkit_gives_the_latest_run_and_no_backup(tmp_path, graded):
    for model, hits in HITS.items():
        name, run = f"{model}_MMStar", tmp_path / model / "T20250202-101010"
        vlmevalkit(run, name, f"split,Overall\nnone,{MEANS[model]}", graded, ".xlsx", hit=hits)
        vlmevalkit(run / "bak_20250202090000_MMStar", name, "split,Overall\nnone,0", hit=[0, 0, 0])
        for file in run.glob("*.*"):
            (run.parent / file.name).symlink_to(file)
    vlmevalkit(tmp_path / "Ours" / "T20250101_G9a2b3c4d", "Ours_MMStar", "split,Overall\nnone,0", hit=[0, 0, 0])
    with pytest.warns(UserWarning, match="Left out: .*T20250101.*_result.tsv, for the later run") as said:
        scores = read_scores(tmp_path)
    assert (means(scores), len(said)) == (MEANS, 1)
    assert scores.loc[0, ["dataset", "answer", "reference", "family"]].tolist() == ["MMStar", "B", "A", "ocr"]


def test_vlmevalkit_takes_the_linked_one_of_a_days_runs(tmp_path):
    for run, hit in {"T20250101_G1a": 1, "T20250101_G9z": 0, ".": 0}.items():
        vlmevalkit(tmp_path / "m9" / run, "m9_MME", f"Overall\n{hit}", hit=[hit])
    with pytest.warns(UserWarning, match="later run"):
        (link := tmp_path / "m9" / "m9_MME_openai_result.tsv").unlink()
        link.symlink_to(link.parent / "T20250101_G1a" / link.name)
        assert read_scores(tmp_path)["score"].tolist() == [1]


@pytest.mark.parametrize("summary", ["split,Overall\ndev,0.0\nval,0.5", "dev,val,Overall\n0.0,50.0,33.3"])
def test_vlmevalkit_keeps_splits_apart(tmp_path, summary):
    vlmevalkit(tmp_path / "m", "m_MMMU", summary, hit=[0, 1, 0], split=["dev", "val", "val"])
    assert means(read_scores(tmp_path), "dataset") == {"MMMU/dev": 0, "MMMU/val": 0.5}


@pytest.mark.parametrize(
    ("summary", "columns", "expected"),
    [
        ("Overall\n45.0", {"eval_match": ["[0.1, 0.9]", "[np.float64(0.6)]"], "eval_score": [0.5, 0.6]}, [0.9, 0]),
        ("Overall\n50.0", {"eval_match": ["[True, False]", "[False]"], "eval_score": [0.5, 0]}, [1, 0]),
        ("Category,tot,acc\nocr,1,100\nOverall,2,75", {"score": [1, 0.5]}, [1, 0.5]),
    ],
)
def test_vlmevalkit_finds_the_score_behind_its_total(tmp_path, summary, columns, expected):
    vlmevalkit(tmp_path / "m", "m_Docs", summary, "gpt-4o", total="gpt-4o_score", **columns)
    assert read_scores(tmp_path)["score"].tolist() == pytest.approx(expected)
    (tmp_path / "m" / "m_Docs_gpt-4o_score.csv").write_text("Overall\n12.5")
    with pytest.raises(InputError, match=r"gives 12\.5"):
        read_scores(tmp_path)


def inspect_ai(path, grades, reduced, figure, reducer=None, status="success", **about):
    question = [{"role": "user", "content": [{"type": "image", "image": "a.png"}, {"type": "text", "text": "Hm?"}]}]
    output = {"choices": [{"message": {"role": "assistant", "content": "Yes"}}]}
    samples = [
        {"id": n, "epoch": epoch, "input": question, "output": output, "scores": {"match": {"value": grade}}}
        for n, own in enumerate(grades)
        for epoch, grade in enumerate(own)
    ]
    which = {"scorer": "match", "reducer": reducer}
    results = {"scores": [which | {"name": "match", "metrics": {"accuracy": {"name": "accuracy", "value": figure}}}]}
    header = {"version": 2, "status": status, "eval": {"task": "vqa", "model": "m", "created": path.stem} | about}
    reductions = [which | {"samples": [{"sample_id": n, "value": v} for n, v in enumerate(reduced)]}] if reduced else []
    if path.suffix == ".json":
        return write(path, [header | {"results": results, "samples": samples, "reductions": reductions}])
    with zipfile.ZipFile(path, "w", zipfile.ZIP_ZSTANDARD) as archive:
        archive.writestr("header.json", json.dumps(header | {"results": results}))
        archive.writestr("reductions.json", json.dumps(reductions))
        for each in samples:
            archive.writestr(f"samples/{each['id']}_epoch_{each['epoch']}.json", json.dumps(each))


@pytest.mark.parametrize("suffix", [".json", ".eval"])
@pytest.mark.parametrize(("reducer", "reduced", "expected"), [(None, None, [0.5, 0.25]), ("max", "CP", [1, 0.5])])
def test_inspect_ai_reduces_epochs_as_its_log_does(tmp_path, suffix, reducer, reduced, expected):
    inspect_ai(path := tmp_path / f"1{suffix}", ["CI", "PI"], reduced, sum(expected) / 2, reducer)
    scores = read_scores(tmp_path, score="match")
    assert scores[["score", "prompt", "answer"]].to_numpy().tolist() == [[each, "Hm?", "Yes"] for each in expected]
    path.write_bytes(path.read_bytes()[:150])
    with pytest.raises(InputError, match=path.name):
        read_scores(tmp_path)


@pytest.mark.parametrize("status", ["cancelled", "error", "started"])
def test_inspect_ai_gives_only_finished_runs(tmp_path, status):
    inspect_ai(tmp_path / "2.json", ["I"], "I", 0, status=status)
    with pytest.raises(InputError, match=status):
        read_scores(tmp_path)
    inspect_ai(tmp_path / "1.json", ["C", "C"], "CC", 1)
    inspect_ai(tmp_path / "3.json", ["P"], "P", 0.5, task_args_passed={"part": "hard"})
    with pytest.warns(UserWarning, match=rf"2\.json .*{status}"):
        assert means(read_scores(tmp_path), "dataset") == {"vqa": 1, "vqa(part=hard)": 0.5}


def test_mt_bench_counts_a_failed_grade_as_missing(tmp_path):
    grades = {(81, 1): 9, (81, 2): -1, (82, 1): 6, (82, 2): 6}
    rows = [{"question_id": q, "model": "m", "judgment": "", "score": v, "turn": t} for (q, t), v in grades.items()]
    write(tmp_path / "judge_single.jsonl", rows)
    scores = read_scores(tmp_path)
    assert (scores["score"].mean(), scores["score"].isna().sum(), scores["cluster"].nunique()) == (7, 1, 2)
