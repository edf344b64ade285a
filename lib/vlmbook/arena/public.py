"""Public arenas as battles tables."""

import warnings

import pandas as pd

from vlmbook import data
from vlmbook.arena.battle_files import read_battles
from vlmbook.arena.fitting import with_style
from vlmbook.arena.scores import score_battles
from vlmbook.data.results import stamp
from vlmbook.errors import InputError, Unreachable, unknown

ARENAS = {
    "wildvision": "WildVision-Bench (judged by GPT-4o)",
    "llmfao": "LLMFAO (crowd votes)",
    "llmfao_judges": "LLMFAO (judged by GPT-4 and GPT-3.5)",
    "llmbar": "LLMBar Natural (judged by GPT-4)",
    "visit_bench_votes": "VisIT-Bench (human votes)",
    "visit_bench_battles": "VisIT-Bench (judged by GPT-4)",
    "vibe_eval": "Vibe-Eval (graded by Reka Core)",
}
RECORDED = ("wildvision", "llmfao", "llmfao_judges")


def public_battles(name: str, *, texts: bool = False) -> pd.DataFrame:
    """The battles of a public arena, with its title as their `dataset`.

    Most ship with vlmbook as ids, winners and lengths. With `texts` WildVision's and LLMFAO's original files are
    read, which adds each `prompt`, both answers and any reasons that the judge gave.
    """
    if name not in ARENAS:
        raise unknown("arena", name, ARENAS)
    if name == "llmbar" or (name in RECORDED and not texts):
        battles = data.recorded(f"{name}_battles")
    elif name == "wildvision":
        battles = _wildvision()
    elif name == "llmfao":
        battles = _llmfao("crowd-comparisons.csv", "Crowd")
    elif name == "llmfao_judges":
        judges = _llmfao("gpt4-crowd-comparisons.csv", "GPT-4"), _llmfao("gpt3-crowd-comparisons.csv", "GPT-3.5")
        battles = pd.concat(judges, ignore_index=True)
    elif name == "vibe_eval":
        battles = score_battles(data.recorded("vibe_eval_scores")).assign(judge=data.manifest(name).facts["judge"])
    else:
        try:
            battles = read_battles(list(data.fetch_all(name).values()))
        except InputError as error:  # their publisher gives no hash, so a proxy's error page can pass for the file
            raise Unreachable(f"Its file cannot be had. `vlmbook data download {name}` says where it goes.") from error
    return stamp(with_style(battles).assign(dataset=ARENAS[name]), "published")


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
