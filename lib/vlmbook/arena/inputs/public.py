"""Public arenas as battles tables, and VisIT-Bench's published results."""

import warnings
from collections.abc import Mapping

import pandas as pd

from vlmbook import data
from vlmbook.arena.inputs.battle_files import read_battles
from vlmbook.arena.inputs.battles import OTHER_SIDE, both_orders
from vlmbook.arena.inputs.style import with_style
from vlmbook.arena.inputs.tasks import items
from vlmbook.arena.measure.verdicts import parse_verdict
from vlmbook.data.results import stamp
from vlmbook.data.scores import read_scores
from vlmbook.errors import unknown

ARENAS = {
    "wildvision": "WildVision-Bench, judged by GPT-4o",
    "llmfao": "LLMFAO, crowd votes",
    "llmfao_judges": "LLMFAO, judged by GPT-4 and GPT-3.5",
    "llmbar": "LLMBar Natural, judged by GPT-4",
    "visit_bench_votes": "VisIT-Bench, human votes",
    "visit_bench_battles": "VisIT-Bench, judged by GPT-4",
}
SCORES = {"vibe_eval": "Vibe-Eval, graded by Reka Core"}
RECORDED = ("wildvision", "llmfao", "llmfao_judges", "llmbar")


def public_battles(name: str, *, texts: bool = False) -> pd.DataFrame:
    """The battles of a public arena.

    Most ship with vlmbook as ids, winners and lengths. With `texts` the original files are read, and downloaded if
    need be, which adds each `prompt`, both answers and any reasons that the judge gave.
    """
    if name not in ARENAS:
        raise unknown("arena", name, ARENAS)
    if name in RECORDED and not texts:
        battles = data.recorded(f"{name}_battles")
    elif name == "wildvision":
        battles = _wildvision()
    elif name == "llmfao":
        battles = _llmfao("crowd-comparisons.csv", "Crowd")
    elif name == "llmfao_judges":
        judges = _llmfao("gpt4-crowd-comparisons.csv", "GPT-4"), _llmfao("gpt3-crowd-comparisons.csv", "GPT-3.5")
        battles = pd.concat(judges, ignore_index=True)
    elif name == "llmbar":
        battles = _llmbar()
    else:
        (path,) = data.fetch_all(name).values()
        battles = read_battles(path)
    return _published(with_style(battles), ARENAS[name])


def public_scores(name: str = "vibe_eval", *, texts: bool = False) -> pd.DataFrame:
    """Per-item scores that others published: 13 vision models on Vibe-Eval, graded from 1 to 5 by a model.

    They ship with vlmbook as ids and numbers. With `texts` the original files are read, and downloaded if need be,
    which adds each `prompt`, `answer` and `reference`.
    """
    if name not in SCORES:
        raise unknown("table of scores", name, SCORES)
    if texts:
        files = [path for file, path in data.fetch_all(name).items() if not file.endswith("_summary.jsonl")]
        scores = read_scores(files)
        scores = scores.assign(length=scores["answer"].str.len())
    else:
        scores = data.recorded(f"{name}_scores")
    return _published(scores.assign(judge=data.manifest(name).facts["judge"]), SCORES[name])


def by_image_count(tables: Mapping[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """The tables, with any that mixes single-image and multi-image battles parted in two, as the paper rates them."""
    parted = {}
    for name, battles in tables.items():
        several = battles["image"].map(items).str.len() > 1 if "image" in battles else pd.Series(False)
        if several.nunique() == 1:
            parted[name] = battles
            continue
        for split, rows in {"single": ~several, "multi": several}.items():
            part = parted[f"{name}_{split}"] = battles[rows].copy()
            part.attrs = battles.attrs | {"title": f"{battles.attrs.get('title', name)}, {split}-image"}
    return parted


def _published(table: pd.DataFrame, title: str) -> pd.DataFrame:
    table.attrs = {"title": title}
    return stamp(table, "published")


def published_table(judge: str = "human", split: str = "single") -> pd.DataFrame:
    """Table 3 ("human") or Table 4 ("gpt-4") of the VisIT-Bench paper, for the "single" or "multi" image set."""
    tables = data.manifest("visit_bench").facts["published"]
    if judge not in tables:
        raise unknown("judge", judge, tables)
    if split not in tables[judge]:
        raise unknown("split", split, tables[judge])
    table = pd.DataFrame(tables[judge][split], columns=["model", "elo", "matches", "win_rate", "n"])
    return table.assign(win_rate=table["win_rate"] / 100).astype({"n": "Int64"}).set_index("model")


def _wildvision() -> pd.DataFrame:
    """Without the baseline's games against itself, or the 26 unreadable grades that its authors leave out too."""
    baseline = data.manifest("wildvision").facts["baseline"]
    files = [path for path in data.fetch_all("wildvision", "judgements/*").values() if path.stem != baseline]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*have no verdict")
        battles = pd.concat([read_battles(path, baseline=baseline) for path in files], ignore_index=True)
    answers = pd.concat(data.read_table(path) for path in data.fetch_all("wildvision", "answers/*").values())
    answers = answers.set_index(["model", "question_id"])
    for side in "ab":
        rows = answers.loc[pd.MultiIndex.from_frame(battles[[f"model_{side}", "instruction"]])]
        battles["prompt"], battles[f"answer_{side}"] = rows["instruction"].to_numpy(), rows["output"].to_numpy()
    return battles


def _llmfao(file: str, judge: str) -> pd.DataFrame:
    table = data.read_table(data.fetch("llmfao", file))
    votes = read_battles(table.drop(columns=["model_x", "model_y"], errors="ignore"))
    pairs = data.read_table(data.fetch("llmfao", "pairs-crowd.jsonl")).set_index("id").loc[votes["id"].astype(int)]
    pairs = pairs.set_axis(votes.index)
    return votes[["instruction", "model_a", "model_b", "winner"]].assign(
        family=pairs["type"],
        judge=judge,
        prompt=pairs["text"],
        answer_a=pairs["result_x"],
        answer_b=pairs["result_y"],
    )


def _llmbar() -> pd.DataFrame:
    """Its outputs come from no named model, so the one with the gold label is "better" and the other "worse"."""
    rows = []
    for number, pair in enumerate(data.read_json(data.fetch("llmbar", "Natural_GPT-4_CoT_result.json"))):
        ab, ba = (pair["results"][0][f"swap = {swap}"]["completion"][0] for swap in (False, True))
        row = {"instruction": str(number), "prompt": pair["input"], "judge": "GPT-4", "reason_ab": ab, "reason_ba": ba}
        row |= {"verdict_ab": parse_verdict(ab) or "tie", "verdict_ba": OTHER_SIDE[parse_verdict(ba) or "tie"]}
        for position, side in enumerate("ab", 1):
            answer = pair[f"output_{position}"]
            row[f"model_{side}"] = "better" if pair["label"] == position else "worse"
            row[f"answer_{side}"] = answer
        rows.append(row)
    battles = pd.DataFrame(rows)
    return battles.assign(winner=both_orders(battles["verdict_ab"], battles["verdict_ba"]))
