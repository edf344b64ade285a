"""Read battles: the public arenas', and files from spreadsheets, FastChat, Arena-Hard, alpaca_eval and evalica."""

import warnings
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from vlmbook import data
from vlmbook.arena.battles import REFERENCE, both_orders, instruction_codes, outcomes
from vlmbook.arena.fitting import with_style
from vlmbook.arena.scores import score_battles
from vlmbook.data import plain_name
from vlmbook.data.files import PathLike, existing_file
from vlmbook.data.results import stamp
from vlmbook.data.tables import refuse, tables_under
from vlmbook.errors import InputError, Unreachable, listed, unknown

COLUMNS = {
    "model_a": ["a_model", "modela", "left", "left_model", "model_left", "model_1", "model1", "system_a", "model_x"],
    "model_b": ["b_model", "modelb", "right", "right_model", "model_right", "model_2", "model2", "system_b", "model_y"],
    "winner": ["win", "vote", "choice", "preference", "preferred", "verdict", "result", "outcome", "better"],
    "instruction": ["question_id", "uid", "instruction_id", "prompt_id", "task_id", "example_id", "item_id"],
    "image": ["image_url", "image_urls", "images"],
    "family": ["instruction_category", "category"],
    "judge": ["engine"],
    "answer_a": ["response_a", "output_a", "conversation_a", "answer_1", "answer1", "response_1", "output_1"],
    "answer_b": ["response_b", "output_b", "conversation_b", "answer_2", "answer2", "response_2", "output_2"],
    "weight": [],
    "prompt": ["question", "query", "question_text", "prompt_text", "user_prompt"],
    **{name: [] for name in ("a", "b", "model_selection_a", "model_selection_b", "winner_model_a", "winner_model_b")},
}
NAME_COLUMNS = ["model_a", "model_b", "winner", "family", "judge", "rater", "failure"]
LABELS = (
    dict.fromkeys(["a", "model_a", "modela", "response_a", "left", "leftvote", "x", "first", "model_1"], "a")
    | dict.fromkeys(["b", "model_b", "modelb", "response_b", "right", "rightvote", "y", "second", "model_2"], "b")
    | dict.fromkeys(["tie", "tied", "draw", "equal", "tievote", "tie_inconsistent"], "tie")
    | dict.fromkeys(["tie_bothbad", "bothbad", "both_bad", "bothbad_vote"], "tie")
)
# Arena-Hard's grades, as the winning side and the number of wins that the grade counts for.
GRADES = (
    {"A>>B": ("a", 3), "A>B": ("a", 1), "A=B": ("tie", 1), "B>A": ("b", 1), "B>>A": ("b", 3)}
    | {"B<<A": ("a", 3), "B<A": ("a", 1), "B=A": ("tie", 1), "A<B": ("b", 1), "A<<B": ("b", 3)}
)  # fmt: skip
_RESULTS = ["winner", "auto_evaluation_result", "g1_winner", "model_selection_a", "winner_model_a", "games"]
_BESIDE_ANNOTATIONS = ["leaderboard.csv", "model_outputs.json", "reference_outputs.json"]  # alpaca_eval writes these
NAME_THEM = "Name the columns model_a, model_b and winner."
FLAGS = dict.fromkeys(["true", "yes", "1", "1.0"], True) | dict.fromkeys(["false", "no", "0", "0.0", ""], False)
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


def read_battles(
    path: PathLike | pd.DataFrame | Iterable[PathLike],
    instruction: str | None = None,
    *,
    baseline: str = "baseline",
    unjudged: bool = False,
) -> pd.DataFrame:
    """Battles from a table, several tables, or every table in a folder or zip, in the order of their rows.

    The result has `instruction`, `model_a`, `model_b` and `winner` ("a", "b" or "tie"), and keeps any other column.
    `instruction` names the column that says what was asked: battles that share a value in it are resampled together.
    `baseline` names the opponent in Arena-Hard files that do not name it themselves.
    With `unjudged`, a table with no winner in it is taken too, as pairs to vote on.

    >>> battles = arena.read_battles("votes.xlsx", instruction="brief_id")
    """
    if isinstance(path, pd.DataFrame):
        return _read(path, "The table", instruction, baseline, unjudged).reset_index(drop=True)
    given = [Path(each).expanduser() for each in data.as_list(path)]
    if not given:
        raise InputError("No file of battles was given. Give a table, or a folder of them.")
    files: dict[str, tuple[Path, Path]] = {}
    for file, where in (found for each in given for found in _tables_in(each)):
        if (first := files.setdefault(data.file_hash(file), (file, where))[1]) is not where:
            warnings.warn(f"{where} is a copy of {first}, so its votes count once.", stacklevel=2)
    tables = [_read(file, where, instruction, baseline, unjudged) for file, where in files.values()]
    battles = _each_vote_once(pd.concat(tables, ignore_index=True).fillna({"weight": 1}))
    battles.attrs = {}
    return stamp(battles, "read from " + listed((each.absolute().name for each in given), most=3, quote=False))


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


def _tables_in(given: Path) -> list[tuple[Path, Path]]:
    """Each table's file, and what to call it in a message."""
    source = data.unpack(given) if given.suffix.lower() == ".zip" else given
    if not source.is_dir():
        return [(existing_file(source), given)]
    files = tables_under(source)
    if any(file.name == "annotations.json" for file in files):
        files = [file for file in files if file.name not in _BESIDE_ANNOTATIONS]
    if not files:
        raise InputError(f"{given} holds no table, such as a .csv or .jsonl file. Give the file of battles itself.")
    return [(file, given / file.relative_to(source)) for file in files]


def _each_vote_once(battles: pd.DataFrame) -> pd.DataFrame:
    """A vote with a rater and a time is the same vote in an older copy of its file, or in an export of it."""
    if not {"rater", "time", "winner"} <= set(battles):
        return battles
    identity = battles.filter(["rater", "time", "instruction", "image", "model_a", "model_b", "winner"])
    identity = identity.join(battles.filter(["answer_a", "answer_b"])).apply(data.texts)
    signed = (identity[["rater", "time"]] != "").all(axis="columns") & ("selection" in battles)
    return battles[~(identity.duplicated() & signed)].reset_index(drop=True)


def _read(
    source: Path | pd.DataFrame, where: object, instruction: str | None, baseline: str, unjudged: bool
) -> pd.DataFrame:
    table = data.read_table(source, COLUMNS, named={"instruction": instruction})
    table = _with_instruction(table, where, named=instruction is not None)
    if "games" in table and "model" in table:
        table = _arena_hard(table, where, baseline)
    elif "generator_2" in table and "winner" in table:
        table = _alpaca_eval(table, where, baseline)
    if {"model_a", "model_b"}.isdisjoint(table):  # columns A and B hold the models, or else their answers
        table = table.rename(columns={"a": "model_a", "b": "model_b"})
    elif {"a", "b"} <= set(table) and "answer_a" not in table:
        table = table.rename(columns={"a": "answer_a", "b": "answer_b"})
    if absent := [column for column in ("model_a", "model_b") if column not in table]:
        raise data.missing_columns(table, where, absent[:1], NAME_THEM)
    for column in table.columns.intersection(NAME_COLUMNS):
        table[column] = data.names(table[column])
    for column in table.columns.intersection(["image", "prompt"]):
        table[column] = data.texts(table[column])
    unjudged = unjudged and all(data.texts(table[column]).eq("").all() for column in table.filter(_RESULTS))
    table["winner"] = "tie" if unjudged else _winners(table, where)
    table[["model_a", "model_b"]] = table[["model_a", "model_b"]].replace("human_verified_reference", REFERENCE)
    if "prompt" not in table and "answer_a" in table and isinstance(table["answer_a"].iloc[0], list):
        prompts = data.texts(table["answer_a"].map(lambda cell: _said(cell, "user")))
        table["prompt"] = prompts.mask(prompts == data.texts(table["answer_a"].map(_said)), "")
    for column in table.columns.intersection(["answer_a", "answer_b"]):
        table[column] = data.texts(table[column].map(_said))
    for column in table.columns.intersection(["weight", "length_a", "length_b"]):
        table[column] = data.numbers(table[column], where, whole=column != "weight")
    checked = outcomes(with_style(table, ["length"]).fillna({"weight": 1}), where)
    if len(alike := checked.models[checked.models.map(plain_name).duplicated(keep=False)]):
        message = f"{where}: {listed(alike)} differ only in capitals or punctuation, and are rated apart."
        warnings.warn(message, stacklevel=3)
    if alone := (instruction_codes(checked.battles) < 0).sum():
        warnings.warn(
            f"{where}: nothing shows what {alone:,} of {len(checked.battles):,} battles asked, so they are taken as "
            "independent. If a column does, name it with instruction=.",
            stacklevel=3,
        )
    first = ["instruction", "model_a", "model_b", "winner"]
    rest = checked.battles.columns.drop([*first, "failure"], errors="ignore")
    return checked.battles[[*(first[:3] if unjudged else first), *rest]]


def _with_instruction(table: pd.DataFrame, where: object, *, named: bool) -> pd.DataFrame:
    """The table with `instruction` as text: the column that the user named, an id, or else the prompt itself.

    An id that differs in every row gives way to a prompt that repeats. Where the choice matters, a warning states it.
    """
    if "instruction" not in table:
        table = table.rename(columns={"prompt": "instruction"}) if "prompt" in table else table.assign(instruction="")
    elif "prompt" in table and not named and plain_name(data.header_of(table["instruction"])) != "instruction":
        ids, prompts = data.texts(table["instruction"]), data.texts(table["prompt"])
        taken, other = data.header_of(table["instruction"]), data.header_of(table["prompt"])
        if ids.is_unique and not prompts.is_unique:
            table, taken, other = table.assign(instruction=prompts), other, taken
        if ids.nunique() != prompts.nunique():
            warnings.warn(
                f"{where}: took the column {taken!r} as the instruction, and not {other!r}. "
                "To choose a column, give its name as instruction=.",
                stacklevel=4,
            )
    return table.assign(instruction=data.texts(table["instruction"]).astype(object).str.normalize("NFC").astype(str))


def flags(table: pd.DataFrame, column: str, where: object) -> pd.Series:
    values = data.texts(table[column]).str.lower().map(FLAGS)
    header = data.header_of(table[column]).replace("{", "{{").replace("}", "}}")
    refuse(table, values.isna(), where, f"{header} is {{{column}!r}}. Write TRUE or FALSE.")
    return values.astype(bool)


def _winners(table: pd.DataFrame, where: object) -> pd.Series:
    if "winner" in table:
        return _from_labels(table, "winner", where)
    if "auto_evaluation_result" in table:
        return _from_visit_bench_judge(table, where)
    if {"g1_winner", "g2_winner"} <= set(table):  # FastChat's MT-Bench judge
        failed = (table["g1_winner"] == "error") | (table["g2_winner"] == "error")
        table["failure"] = np.where(failed, "the judge's call failed", "")
        table["verdict_ab"], table["verdict_ba"] = (_from_labels(table, f"g{n}_winner", where) for n in (1, 2))
        return both_orders(table["verdict_ab"], table["verdict_ba"])
    for prefix in ("model_selection", "winner_model"):
        if {f"{prefix}_a", f"{prefix}_b"} <= set(table):
            a, b = flags(table, f"{prefix}_a", where), flags(table, f"{prefix}_b", where)
            if "winner_tie" in table:
                marks = a.astype(int) + b + flags(table, "winner_tie", where)
                refuse(table, marks != 1, where, "exactly one of the three winner columns must be set. Correct it.")
            elif (a == b).any():
                rows = listed(table.index[a == b], quote=False)
                warnings.warn(f"{where}: both answers or neither are marked, so a tie, in row {rows}.", stacklevel=4)
            return pd.Series(np.select([a == b, a], ["tie", "a"], "b"), table.index)
    raise data.missing_columns(table, where, ["winner"], NAME_THEM)


def _from_labels(table: pd.DataFrame, column: str, where: object) -> pd.Series:
    """Winners written as a side ("a", "left", "model_b") or as a model's name. The column as a whole decides which."""
    written = data.names(table[column])
    codes, labels = pd.factorize(written)
    by_side = np.array([LABELS.get(plain_name(label), "") for label in labels])[codes]
    by_name = np.select([written == table["model_a"], written == table["model_b"]], ["a", "b"], "")
    for side in "ab" if (by_side == "").any() else "":
        recased = written.str.casefold() == table[f"model_{side}"].str.casefold()
        by_name = np.where((by_name == "") & (by_side == "") & recased, side, by_name)
    failed = (table["failure"] != "").to_numpy() if "failure" in table else np.zeros(len(table), bool)
    neither = (by_side == "") & (by_name == "") & ~failed
    remedy = "Write a, b, tie, or the name of one of the row's two models."
    refuse(table.assign(label=written), neither, where, "the winner {label!r} is not known. " + remedy)
    uses_names = ((by_name != "") & (by_side == "")).any()
    uses_sides = ((by_name == "") & np.isin(by_side, ["a", "b"])).any() or set(labels) <= {"a", "b", "tie", ""}
    if uses_names == uses_sides:
        ambiguous = (by_name != "") & (by_side != "") & (by_name != by_side)
        problem = "the winner {label!r} could be a side or a model's name. Write model_a or model_b."
        refuse(table.assign(label=written), ambiguous, where, problem)
    first, second = (by_name, by_side) if uses_names else (by_side, by_name)
    return pd.Series(np.where(first == "", second, first), table.index)


def _from_visit_bench_judge(table: pd.DataFrame, where: object) -> pd.Series:
    results = table.pop("auto_evaluation_result")
    whole = results.map(lambda result: isinstance(result, list) and len(result) == 2)
    refuse(table, ~whole, where, "auto_evaluation_result must be a JSON list of two verdicts, one for each order.")
    reasons = table.pop("auto_evaluation_cot") if "auto_evaluation_cot" in table else None
    for position, order in enumerate(["ab", "ba"]):
        table[f"verdict_{order}"] = _from_labels(table.assign(verdict=results.str[position]), "verdict", where)
        if reasons is not None:
            replies = reasons.str[position].map(lambda cot: cot.get("cot") if isinstance(cot, dict) else cot)
            table[f"reason_{order}"] = data.texts(replies)
    return both_orders(table["verdict_ab"], table["verdict_ba"])


def _arena_hard(table: pd.DataFrame, where: object, baseline: str) -> pd.DataFrame:
    """A battle for each game. The baseline is shown first in a row's first game, and second in the other."""
    listy = table["games"].map(lambda games: isinstance(games, list) and len(games) in (1, 2))
    refuse(table, ~listy, where, "games must be a JSON list of one or two games, as Arena-Hard writes it.")
    table = table.assign(game=table["games"].map(lambda games: list(range(len(games))))).explode(["games", "game"])
    games = [game if isinstance(game, dict) else {} for game in table["games"]]
    grades = [GRADES.get(str(game.get("score")), ("", 1)) for game in games]
    reasons = [game.get("judgment") or game.get("judgement") or "" for game in games]
    opponent = table.get("baseline", baseline)
    return table.filter(["instruction", "prompt", "family", "judge"]).assign(
        model_a=np.where(table["game"] == 0, opponent, table["model"]),
        model_b=np.where(table["game"] == 0, table["model"], opponent),
        winner=[winner for winner, _ in grades],
        weight=[weight for _, weight in grades],
        reason_ab=[str(reason.get("answer", "") if isinstance(reason, dict) else reason) for reason in reasons],
        failure=["" if winner else "the judge's grade is unreadable" for winner, _ in grades],
    )


def _alpaca_eval(table: pd.DataFrame, where: object, baseline: str) -> pd.DataFrame:
    """Its `preference` runs from 1, for the first output, to 2. Both 1.5 and 0 mark a draw."""
    preference = data.numbers(table["winner"], where).replace(0, 1.5)
    table = table.rename(columns={"annotator": "judge"} if "judge" not in table else {})
    return table.filter(["instruction", "prompt", "image", "judge", "answer_a", "answer_b"]).assign(
        family=table.get("dataset", ""),
        model_a=table.get("generator_1", baseline),
        model_b=table["generator_2"],
        winner=np.select([preference < 1.5, preference > 1.5], ["a", "b"], "tie"),
        failure=np.where(preference.between(1, 2), "", "the judge gave no preference"),
    )


def _said(cell: object, role: str = "assistant") -> object:
    """One role's part of a Chatbot Arena conversation. Any other cell is already the model's part."""
    if not isinstance(cell, list):
        return cell
    turns = [turn for turn in cell if (turn.get("role") if isinstance(turn, dict) else None) in (role, None)]
    parts = (turn.get("content") or turn.get("text") if isinstance(turn, dict) else turn for turn in turns)
    return "\n".join(str(_said(part, role) or "") for part in parts)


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
