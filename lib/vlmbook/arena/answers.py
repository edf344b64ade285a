"""Answers to a benchmark, as rows of `model`, `task` and `answer`: generated or read, checked and exported."""

import re
import warnings
from pathlib import Path

import pandas as pd

from vlmbook import data
from vlmbook.arena import tasks as benchmark
from vlmbook.arena.battles import REFERENCE
from vlmbook.arena.judging import conversation
from vlmbook.data.cells import without_reasoning
from vlmbook.data.files import PathLike
from vlmbook.data.results import stamp
from vlmbook.data.tables import refuse
from vlmbook.errors import InputError, listed
from vlmbook.models.conversations import Chat, ChatFailure, Reply, Request, any_ending, user
from vlmbook.models.local_chat import LoadedChat
from vlmbook.models.model import Model

_ANSWER_HEADER = re.compile(
    r"(?:(?P<model>.+?)(?:[\s_:.-]+[(\[]?|[(\[]))?(?:answer|prediction|response|output)s?\W*", re.I
)
_NOT_ANSWERS = ("gpt4_prediction", "reference_output")
FROM_A_CAPTION = (
    "You get a description of one or more images and an instruction about them. Carry out the instruction as if you "
    "could see the images, and do not mention the description."
)


def read_answers(
    path: PathLike | pd.DataFrame, tasks: pd.DataFrame, *, model: str | None = None, column: str | None = None
) -> pd.DataFrame:
    """One model's answers, from a table with `instruction`, `image` and a column such as "<model> prediction".

    Every row is kept. One that matches no task has an empty `task`; `check_answers` names it.
    """
    where = "The answers" if isinstance(path, pd.DataFrame) else path
    columns = {name: benchmark.COLUMNS[name] for name in ("instruction", "image")}
    table = data.read_table(path, columns, required=list(columns))
    candidates = [name for name in table if _ANSWER_HEADER.fullmatch(name) and name not in _NOT_ANSWERS]
    candidates = [data.plain_name(column)] if column else candidates
    if len(candidates) != 1 or candidates[0] not in table:
        raise InputError(
            f"{where}: cannot tell which of {listed(table.attrs['headers'].values(), most=20)} holds the answers. "
            "Call that column 'answer', or name it with column=."
        )
    if model is None:
        models = data.names(table["model"]).unique() if "model" in table else []
        if len(models) > 1:
            raise InputError(f"{where} holds the answers of {listed(models)}. Give one file for each model.")
        header = _ANSWER_HEADER.fullmatch(data.clean_name(table.attrs["headers"][candidates[0]]))
        model = next(iter(models), None) or (header and header["model"]) or data.clean_name(Path(str(where)).stem)
    image, instruction = data.texts(table["image"]), data.texts(table["instruction"])
    task = benchmark.match_tasks(image, instruction, tasks)
    written = data.texts(table[candidates[0]])
    said = written.map(without_reasoning)
    if thinking := (said != written).sum():
        warnings.warn(f"{where}: reasoning, such as <think>…</think>, was taken off {thinking} answers.", stacklevel=2)
    answers = {"model": model, "task": task, "instruction": instruction, "answer": said}
    return pd.DataFrame(answers).rename_axis("row").reset_index()


def generate_answers(
    chat: Chat | Model, tasks: pd.DataFrame, *, model: str | None = None, caption: str | None = None
) -> pd.DataFrame:
    """A model's `answer` to each task, without its reasoning text. `model` renames it.

    A refusal is an answer, and so is one that meets the token limit, which `cut_off` marks. A failed call gives no
    row, so `check_answers` names its task as missing. `chat` comes from `arena.load_chat` or from `vb.load_model`.
    `caption` names a column that the model reads in place of seeing the images.

    >>> answers = arena.generate_answers(vb.load_model("smolvlm-256m"), arena.with_image_files(tasks, "images/"))
    """
    chat = chat if isinstance(chat, Chat) else LoadedChat(chat)
    tasks = tasks.drop_duplicates("task")
    if tasks.empty:
        raise InputError("There is no task to answer. Check that the tasks' images are in the folder that you gave.")
    if caption:
        refuse(tasks, tasks[caption] == "", "The tasks", f"there is no {caption}. Add one, or leave the task out.")
        texts = zip(tasks[caption], tasks["instruction"], strict=True)
        asked = [conversation(FROM_A_CAPTION, {"Image description": text}, words) for text, words in texts]
    else:
        tasks = tasks if "files" in tasks else benchmark.with_image_files(tasks)
        if tasks["files"].isna().any():
            raise InputError("Some tasks have no image files. Use arena.with_image_files(tasks, folder).dropna().")
        asked = [[user(task.instruction, task.files)] for task in tasks.itertuples()]
    results = chat.replies([Request(messages, any_ending) for messages in asked])
    failures = [result for result in results if isinstance(result, ChatFailure)]
    if failures:
        problem = f"{len(failures)} of {len(results)} calls to {chat.name} failed ({failures[0].reason})."
        if len(failures) == len(results):
            raise InputError(f"{problem} Mend that, and check that the model takes images.")
        warnings.warn(f"{problem} Run this again to repeat only those.", stacklevel=2)

    replies = [result for result in results if isinstance(result, Reply)]
    answered = tasks[[isinstance(result, Reply) for result in results]]
    answers = answered[["task", "instruction"]].assign(
        model=model or chat.name,
        answer=[reply.text for reply in replies],
        cut_off=[reply.ending == "length" for reply in replies],
    )
    if cut_off := answers["cut_off"].sum():
        warnings.warn(
            f"{cut_off} of {len(answers)} answers of {chat.name} stop at the limit of {chat.max_tokens} tokens, and "
            "are judged as they stand. Raise max_tokens to let them finish.",
            stacklevel=2,
        )
    return stamp(answers.reset_index(drop=True))


def with_short_captions(chat: Chat, tasks: pd.DataFrame) -> pd.DataFrame:
    """The tasks with a `short_caption` from a model that sees the images but no instruction."""
    said = generate_answers(chat, tasks.assign(instruction="Describe each image in one short sentence."))
    return tasks.assign(short_caption=tasks["task"].map(said.set_index("task")["answer"]).fillna(""))


def released_answers(tasks: pd.DataFrame) -> pd.DataFrame:
    """The answers of the 17 systems that VisIT-Bench's authors released. They cover the single-image set."""
    systems = data.manifest("visit_bench").facts["systems"]
    answers = pd.concat(
        read_answers(data.fetch("visit_bench", file), tasks, model=model, column=column)
        for file, (model, column) in systems.items()
    )
    return answers[answers["task"] != ""].drop_duplicates(["model", "task"], ignore_index=True)


def reference_answers(tasks: pd.DataFrame) -> pd.DataFrame:
    """The references, as the answers of one more system."""
    tasks = benchmark.judgeable(tasks[tasks["reference"] != ""])
    return tasks[["task", "instruction"]].assign(model=REFERENCE, answer=tasks["reference"]).reset_index(drop=True)


def check_answers(
    answers: pd.DataFrame, tasks: pd.DataFrame, *, wanted: pd.DataFrame | None = None, strict: bool = False
) -> pd.DataFrame:
    """What is `missing`, `repeated`, `empty` or `unknown`, a row for each case. With `strict`, any is an error.

    Only the `wanted` tasks can be missing: by default, the judgeable ones. A task that the benchmark repeats may be
    answered as often.
    """
    wanted, found = benchmark.judgeable(tasks if wanted is None else wanted), []
    for model, own in answers.groupby("model", sort=False):
        known = own["task"].isin(tasks["task"])
        repeated = own.groupby("task").cumcount() >= own["task"].map(tasks["task"].value_counts())
        found += [
            wanted.loc[~wanted["task"].isin(own["task"]), ["instruction"]].assign(model=model, problem="missing"),
            own[repeated].assign(problem="repeated"),
            own[own["answer"].astype(object).fillna("").str.strip() == ""].assign(problem="empty"),
            own[~known].assign(problem="unknown"),
        ]
    if not found:
        raise InputError("There are no answers to check. Read some with arena.read_answers, or generate them.")
    problems = pd.concat(found, ignore_index=True).reindex(columns=["model", "problem", "row", "instruction"])
    problems = problems.astype({"row": "Int64"})
    if strict and len(problems):
        lines = [
            f"{model}, {len(cases)} {problem}: "
            + listed(
                (f"row {c.row}" if pd.notna(c.row) else repr(c.instruction[:60]) for c in cases.itertuples()),
                quote=False,
            )
            for (model, problem), cases in problems.groupby(["model", "problem"], sort=False)
        ]
        raise InputError("The answers do not match the benchmark. Mend these, or accept them:\n" + "\n".join(lines))
    return problems


def write_submission(answers: pd.DataFrame, tasks: pd.DataFrame, path: PathLike) -> Path:
    """The CSV that VisIT-Bench's leaderboard asks for: one model's exact answer to every row of the benchmark."""
    if answers["model"].nunique() != 1:
        raise InputError(f"A submission holds one model's answers, not those of {listed(answers['model'].unique())}.")
    given = tasks["task"].map(answers.drop_duplicates("task").set_index("task")["answer"])
    if given.isna().any():
        rows = listed(tasks.index[given.isna()], quote=False)
        raise InputError(f"A submission answers every row, and the benchmark's row {rows} has no answer. Add them.")
    images = "images" if tasks["images"].str.len().max() > 1 else "image"
    columns = {"instruction": tasks["instruction"], "instruction_category": tasks["family"], images: tasks["image"]}
    with data.publishing(Path(path).expanduser()) as draft:
        pd.DataFrame(columns | {f"{answers['model'].iloc[0]} prediction": given}).to_csv(draft, index=False)
    return Path(path).expanduser()
