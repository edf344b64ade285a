"""The battles table: one row for each comparison of two models' answers to an instruction."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from vlmbook import data
from vlmbook.data.tables import refuse
from vlmbook.errors import InputError, Unreachable, listed

REFERENCE = "Human Verified GPT-4 Reference"
SCORE = {"a": 1.0, "tie": 0.5, "b": 0.0}  # for model_a
OTHER_SIDE = {"a": "b", "b": "a", "tie": "tie"}
PAIR = ["instruction", "image", "one", "other"]  # two models on one task, whichever came first
ANSWERS = ["answer_a", "answer_b"]
FEW_INSTRUCTIONS = 5
MAX_MODELS = 2_000


class TooSparse(Unreachable):
    """Battles that are sound, and too few or too scattered to rate. A notebook can leave their figure out."""


@dataclass(frozen=True)
class Outcomes:
    """Battles as arrays: who met whom, and what the first of them scored. Their types are as narrow as they can be."""

    battles: pd.DataFrame
    models: pd.Index
    a: np.ndarray
    b: np.ndarray
    score: np.ndarray
    weight: np.ndarray

    def matches(self) -> pd.Series:
        parts = [side[part] for side in (self.a, self.b) for part in chunks(len(side))]
        return pd.Series(sum(np.bincount(part, minlength=len(self.models)) for part in parts), self.models)


def chunks(rows: int, size: int = 2**18) -> Iterator[slice]:
    """Slices that keep the temporary arrays of a very long table small."""
    return (slice(start, start + size) for start in range(0, rows, size))


def outcomes(battles: pd.DataFrame, where: object = "The battles") -> Outcomes:
    """Check a battles table and encode it. Battles whose judging failed are left out, with a warning."""
    if missing := [column for column in ("model_a", "model_b", "winner") if column not in battles]:
        raise InputError(f"{where}: there is no column {listed(missing)}. Load the table with arena.read_battles.")
    if "failure" in battles and (failed := battles["failure"].astype(object).fillna("") != "").any():
        warnings.warn(
            f"{where}: {failed.sum():,} of {len(battles):,} have no verdict and are left out, first row "
            f"{battles.index[failed][0]} ({battles['failure'][failed].iloc[0]}).",
            stacklevel=2,
        )
        battles = battles[~failed]
    if battles.empty:
        raise InputError(f"{where}: there is no battle with a result. At least one is needed.")
    (a, first), (b, second) = _numbered(battles["model_a"]), _numbered(battles["model_b"])
    models = pd.Index(sorted({*first, *second}, key=str), name="model")
    if len(models) > MAX_MODELS:
        raise InputError(
            f"{where}: {len(models):,} models is past the limit of {MAX_MODELS:,} in one arena. "
            "Check that model_a and model_b hold models' names."
        )
    refuse(battles, (a < 0) | (b < 0), where, "a model's name is missing. Fill it in, or remove the row.")
    a, b = models.get_indexer(first).astype(np.int16)[a], models.get_indexer(second).astype(np.int16)[b]
    refuse(battles, a == b, where, "{model_a!r} battles itself. Correct a name, or remove the row.")
    winners, labels = _numbered(battles["winner"])
    score = np.array([*(SCORE.get(label, np.nan) for label in labels), np.nan], np.float16)[winners]
    refuse(battles, np.isnan(score), where, "the winner is {winner!r}. Write a, b or tie, or use arena.read_battles.")
    weight = np.broadcast_to(1.0, len(a))
    if "weight" in battles:
        weight = battles["weight"].astype(float).fillna(1).to_numpy(float)
        refuse(battles, ~(np.isfinite(weight) & (weight > 0)), where, "the weight is {weight}. Give one above zero.")
    return Outcomes(battles, models, a, b, score, weight)


def wins(battles: pd.DataFrame, *, each_order: bool = False) -> pd.DataFrame:
    """Battles as scores, for the verbs: a row for each `model` against its `opponent`, with 1 for a win, 0.5 for a tie.

    An `item` is a task and an opponent, so two models are paired where they met the same one. `first` marks the answer
    that was shown first. With `each_order`, a judge that was asked both ways round gives a battle for each verdict.

    >>> vb.summarize(arena.wins(battles), by="opponent")
    """
    o = outcomes(one_version(battles))
    about = o.battles.filter(["dataset", "instruction", "image", "prompt", "family", "judge", "reason_ab", "origin"])
    about = about.rename(columns={"reason_ab": "reason"}).assign(cluster=clusters(o.battles))
    about = about.assign(sample_weight=o.weight) if "weight" in battles else about
    about = about.assign(**o.battles.reindex(columns=["dataset", "instruction", "image"]).apply(data.texts))
    about["prompt"] = about.get("prompt", about["instruction"])
    orders = {"a": o.score.astype(float)}  # by the side that was shown first
    if each_order and {"verdict_ab", "verdict_ba"} <= set(battles):
        ab, ba = (o.battles[name].map(SCORE).to_numpy(float) for name in ("verdict_ab", "verdict_ba"))
        orders = {"a": np.where(np.isnan(ab), o.score, ab), "b": ba}
    sides = []
    for (first, score), (own, other) in product(orders.items(), [("a", "b"), ("b", "a")]):
        names = {f"model_{own}": "model", f"answer_{own}": "answer", f"length_{own}": "length"}
        names |= {f"model_{other}": "opponent"} | {f"{x}_{other}": f"opponent_{x}" for x in ("answer", "length")}
        side = about.assign(**o.battles.filter(names).rename(columns=names), first=own == first)
        sides.append(side.assign(score=score if own == "a" else 1 - score).dropna(subset="score"))
    rows, task = pd.concat(sides, ignore_index=True), ["cluster", "instruction", "image", "opponent"]
    repeat = rows.groupby(["model", *task], dropna=False, observed=True).cumcount()
    return rows.assign(item=rows.groupby([*task, repeat], dropna=False, observed=True).ngroup())


def instruction_codes(battles: pd.DataFrame) -> np.ndarray:
    """A number for the battles that are resampled together, whatever the order of rows, and -1 where none is known.

    They share a `cluster`, or else an image, an instruction, a prompt's text or an answer.
    """
    given = _numbered(battles["cluster"])[0] if "cluster" in battles else np.full(len(battles), -1)
    if (given >= 0).all():
        return given
    columns = battles.reindex(columns=["image", "instruction", "prompt"])
    (images, _), (asked, names), (prompts, _) = (_numbered(columns[name]) for name in columns)
    one_each = len(names) == len(battles) > 2
    if one_each and np.ptp(pd.to_numeric(names, errors="coerce").to_numpy(float)) == len(names) - 1:
        asked = np.full(len(battles), -1)  # it only numbers the rows
    asked = _or_else(asked, prompts)
    if images.max() + 1 >= FEW_INSTRUCTIONS:
        asked = _or_else(images, asked)
    elif images.max() > 0:  # too few to resample, so the result is about these images alone
        asked = _numbered(pd.Series(asked * FEW_INSTRUCTIONS + images + 1).where(asked >= 0))[0]
    if set(ANSWERS) <= set(battles) and ((asked < 0).any() or asked.max() + 1 == len(battles)):
        linked = _linked_by_answers(battles)
        asked = _or_else(asked, linked) if (asked < 0).any() or images.max() >= 0 else _or_else(linked, asked)
    return _or_else(given, asked)


def clusters(battles: pd.DataFrame) -> np.ndarray:
    """The independent unit that each battle belongs to: that of `instruction_codes`, or else the battle alone."""
    codes = instruction_codes(battles)
    return np.where(codes < 0, -1 - np.arange(len(codes)), codes)


def by_pair(battles: pd.DataFrame) -> pd.DataFrame:
    """The battles with the columns `PAIR`, and the `score` of the model called `one`."""
    o = outcomes(battles)
    if "instruction" not in battles or (o.battles["instruction"].astype(object).fillna("") == "").any():
        raise InputError("Matching verdicts to votes needs the column 'instruction' filled in. Add each one's id.")
    return o.battles.assign(
        image=o.battles["image"].astype(object).fillna("") if "image" in battles else "",
        judge=data.texts(o.battles["judge"]).replace("", "Judge") if "judge" in battles else "Judge",
        one=o.models[np.minimum(o.a, o.b)],
        other=o.models[np.maximum(o.a, o.b)],
        score=np.where(o.a < o.b, o.score, 1 - o.score).astype(float),
    )


def answers_in(battles: pd.DataFrame) -> pd.DataFrame:
    """Each battle twice, with `model` and `answer`: first for all of side A, and then for side B."""
    return pd.concat(battles.assign(model=battles[f"model_{side}"], answer=battles[f"answer_{side}"]) for side in "ab")


def one_version(battles: pd.DataFrame) -> pd.DataFrame:
    """The battles, unless they are votes from a `BallotBox` on several versions of one model's answers.

    Where two versions answer different instructions, nothing shows which is which, so they cannot be rated apart.
    """
    if not {"selection", "rater", *ANSWERS} <= set(battles):
        return battles
    votes = battles[data.texts(battles["selection"]) != ""]
    if "study" in votes and votes["study"].notna().all() and votes["study"].nunique() == 1:
        return battles  # one table of pairs may hold several samples of an answer
    versions = _said(votes).groupby(["model", "instruction", "image"])["answer"].nunique()
    if len(changed := versions[versions > 1].index.unique("model")):
        raise InputError(
            f"The votes are on several versions of the answers of {listed(changed)}, which would count as one model. "
            "Take those on one table of pairs, as 24_vote does: arena.BallotBox(pairs, path, rater).votes()."
        )
    return battles


def on_same_answers(votes: pd.DataFrame, judged: pd.DataFrame) -> pd.DataFrame:
    """The votes on the answers that the judge read. Both tables come from `by_pair`.

    Once a model shows another answer to an instruction, those that the judge never read may be other versions too.
    """
    if not set(ANSWERS) <= set(votes) & set(judged):
        return one_version(votes)
    with_texts = judged[judged[ANSWERS].apply(data.texts).ne("").any(axis="columns")]
    read, seen = (pd.MultiIndex.from_frame(_said(table)) for table in (with_texts, votes))
    unread = ~seen.isin(read)
    changed = seen[unread & seen.droplevel("answer").isin(read.droplevel("answer"))].unique("model")
    stale = (unread & seen.isin(changed, level="model")).reshape(2, -1).any(axis=0)
    one_version(votes[~stale & unread.reshape(2, -1).any(axis=0)])
    if stale.all():
        raise TooSparse("Every vote is on other answers than those that the judge read. Collect votes on these.")
    if stale.any():
        message = f"{stale.sum():,} of {len(votes):,} votes are on other answers than the judge read, and are left out."
        warnings.warn(message, stacklevel=3)
    return votes[~stale]


def _said(battles: pd.DataFrame) -> pd.DataFrame:
    """`answers_in` as text, with no difference of spacing left in the answers."""
    said = answers_in(battles).reindex(columns=["model", "instruction", "image", "answer"]).apply(data.texts)
    return said.assign(answer=[" ".join(answer.split()) for answer in said["answer"].tolist()])


def both_orders(verdict_ab: pd.Series, verdict_ba: pd.Series) -> pd.Series:
    """A win needs both orders."""
    return verdict_ab.where(verdict_ab == verdict_ba, "tie")


def _numbered(column: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """Each cell's place among the sorted distinct values, with -1 for a blank, and those values."""
    cells = pd.Categorical(column)
    used = np.zeros(len(cells.categories) + 1, bool)
    used[cells.codes] = True
    values = pd.Series(cells.categories, dtype=object)
    places, labels = pd.factorize(values.where(used[:-1] & (values != "")), sort=True)
    return np.r_[places, -1].astype(cells.codes.dtype)[cells.codes], labels


def _or_else(codes: np.ndarray, others: np.ndarray) -> np.ndarray:
    codes, others = codes.astype(int), others.astype(int)
    return np.where((codes < 0) & (others >= 0), codes.max() + 1 + others, codes)


def _linked_by_answers(battles: pd.DataFrame) -> np.ndarray:
    """Battles that hold one model's same answer are on one prompt.

    An answer such as "Yes" fits many prompts. It shows that by meeting two answers of one opponent, and links nothing.
    """
    models = np.r_[battles["model_a"], battles["model_b"]]
    texts = np.r_[data.texts(battles["answer_a"]), data.texts(battles["answer_b"])]
    answer = pd.DataFrame({"model": models, "text": texts}).groupby(["model", "text"]).ngroup().to_numpy()
    met = pd.DataFrame({"own": answer, "opponent": np.roll(models, len(battles)), "its": np.roll(answer, len(battles))})
    ambiguous = met.groupby(["own", "opponent"])["its"].transform("nunique") > 1
    tells = (~np.isin(answer, answer[ambiguous]) & (texts != "")).reshape(2, -1)
    a, b = answer.reshape(2, -1)
    both = tells.all(axis=0)
    graph = sparse.coo_array((np.ones(both.sum()), (a[both], b[both])), shape=(answer.max() + 1,) * 2)
    group = connected_components(graph, directed=False)[1]
    return _numbered(pd.Series(np.select(list(tells), [group[a], group[b]], np.nan)))[0]
