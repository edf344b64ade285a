"""What a notebook's parameters ask for: the user's files or public arenas, with nothing passed over in silence."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from vlmbook import data
from vlmbook.arena.inputs.battle_files import read_battles, read_pairs
from vlmbook.arena.inputs.battles import PAIR, TooSparse, by_pair
from vlmbook.arena.inputs.public import ARENAS, RECORDED, SCORES, by_image_count, public_battles, public_scores
from vlmbook.arena.measure.scored import score_battles
from vlmbook.data.files import PathLike
from vlmbook.data.scores import read_scores
from vlmbook.errors import InputError, Unreachable, listed, unknown

Files = PathLike | Iterable[PathLike] | None
Tables = dict[str, pd.DataFrame]
LeaveOut = Callable[[str, str], None]  # what was not done, and why

OFFICIAL = ["visit_bench_votes", "visit_bench_battles"]
DEFAULT_ARENAS = [*OFFICIAL, "wildvision", "vibe_eval", "llmfao"]
_FEWEST_SHARED_PAIRS = 100


def warn_of_idle(needed: str, given: object, /, **parameters: object) -> None:
    """Unless what is `needed` is `given`, name those of these parameters that are set, since they then do nothing."""
    if not given and (idle := [name for name, value in parameters.items() if value]):
        warnings.warn(f"Setting {listed(idle, quote=False)} has no effect without {needed}.", stacklevel=2)


def battles_and_scores(
    votes: Files,
    scores: Files,
    arenas: str | Iterable[str] | None,
    *,
    judged: pd.DataFrame | None = None,
    instruction: str | None = None,
    score: str | None = None,
    texts: bool = False,
    leave_out: LeaveOut,
) -> tuple[Tables, Tables]:
    """Tables of battles and tables of per-item scores, by name, each with a title in `attrs`. The user's come first.

    With `arenas=None` the public ones are taken unless the user gives a file.
    """
    names = DEFAULT_ARENAS if arenas is None and not (votes or scores) else data.as_list(arenas)
    if absent := [name for name in names if name not in ARENAS | SCORES]:
        raise unknown("arena", absent[0], ARENAS | SCORES)
    warn_of_idle("votes or scores", votes or scores, instruction=instruction)
    warn_of_idle("scores", scores, score=score)
    warn_of_idle("a public arena", names, texts=texts)

    battles = {"votes": _titled(read_battles(votes, instruction), "your votes")} if votes else {}
    if judged is not None:
        battles["battles"] = _titled(judged, "your judged battles")
    graded = {}
    if scores:
        graded["scores"] = _titled(read_scores(scores, score=score, instruction=instruction), "your scores")
    battles |= _official([name for name in names if name in OFFICIAL], leave_out)
    battles |= {name: _shipped(public_battles, name, texts, leave_out) for name in names if name in RECORDED}
    graded |= {name: _shipped(public_scores, name, texts, leave_out) for name in names if name in SCORES}
    return by_image_count(battles), graded


def votes_and_verdicts(
    votes: Files, verdicts: Files, *, instruction: str | None = None, texts: bool = False, leave_out: LeaveOut
) -> tuple[str, pd.DataFrame, list[pd.DataFrame]]:
    """The name of an arena or "votes", people's votes, and each table of judges' battles on the same pairs.

    By default they are VisIT-Bench's, or LLMFAO's where those cannot be had.
    """

    def read(given: PathLike) -> pd.DataFrame:
        if given in ARENAS:
            return public_battles(str(given), texts=texts)
        battles = read_battles(given, instruction)
        return battles if "judge" in battles else battles.assign(judge=Path(given).stem)

    files, judged = (list(map(str, data.as_list(given))) for given in (votes, verdicts))
    if len(files) == 1 and files[0] in ARENAS:
        return files[0], read(files[0]), list(map(read, judged))
    if files:
        return "votes", _titled(read_battles(files, instruction), "your votes"), list(map(read, judged))
    if verdicts:
        raise InputError(
            f"verdicts names {listed(data.as_list(verdicts))}, and there are no people's votes to set them against. "
            "Set votes to a file of votes on the same pairs; 24_vote collects them."
        )
    warn_of_idle("votes", None, instruction=instruction)
    official = _official(OFFICIAL, leave_out)
    if (human := official.pop(OFFICIAL[0], None)) is None:
        return "llmfao", _shipped(public_battles, "llmfao", texts, leave_out), [public_battles("llmfao_judges")]
    judges = list(official.values())
    if judges and _shared_pairs(human, judges[0]) < _FEWEST_SHARED_PAIRS:
        warnings.warn("Too few of GPT-4's official battles are on pairs that people voted on to test it.", stacklevel=2)
        judges = []
    return OFFICIAL[0], human, judges


def pairs_to_vote_on(
    pairs: PathLike | None, scores: Files, measured: Iterable[pd.DataFrame | None], instruction: str | None = None
) -> pd.DataFrame | None:
    """The user's pairs, the battles of their scores, or the first `measured` table. Judged ones have a `winner`."""
    if pairs and scores:
        raise InputError("Votes are collected on one table at a time. Set pairs or scores, and not both.")
    warn_of_idle("pairs or scores", pairs or scores, instruction=instruction)
    if scores:
        return score_battles(read_scores(scores, instruction=instruction))
    if pairs:
        return read_pairs(pairs, instruction)
    return next((table for table in measured if table is not None), None)


def among(names: str | Iterable[str] | None, boards: Mapping[str, pd.DataFrame]) -> dict[str, list[str]]:
    """For each leaderboard, those of these models that stand on it. One that stands on none is an error."""
    wanted = list(map(data.clean_name, data.as_list(names)))
    known = {model for board in boards.values() for model in board.index}
    if absent := [model for model in wanted if model not in known]:
        raise unknown("model", absent[0], known)
    return {name: [model for model in wanted if model in board.index] for name, board in boards.items()}


def leaders(battles: pd.DataFrame, board: pd.DataFrame) -> list[str]:
    """The models that get a finding by default: the best, or all of the user's if they are three at most."""
    is_few = data.origin(battles) != "published" and len(board) <= 3
    return list(board.index if is_few else board.index[:1])


def lacks_official(tables: Tables, arenas: str | Iterable[str] | None, *, own: object) -> bool:
    """Whether VisIT-Bench's own battles were wanted, by name or by default, and some could not be had."""
    wanted = OFFICIAL if arenas is None and not own else [name for name in data.as_list(arenas) if name in OFFICIAL]
    return not all(any(table.startswith(name) for table in tables) for name in wanted)


@contextmanager
def if_enough(what: str, say: Callable[[str], None]) -> Iterator[None]:
    """Skip the rest of the block, and say why, if its battles are too sparse to rate."""
    try:
        yield
    except TooSparse as error:
        say(f"Cannot tell {what}. {error}")


def _official(names: list[str], leave_out: LeaveOut) -> Tables:
    """Those of VisIT-Bench's own files that can be had. One message covers the rest, and is the same on any machine."""
    found, why = {}, ""
    for name in names:
        try:
            found[name] = public_battles(name)
        except Unreachable:
            why = why or f"The download cannot be reached. `vlmbook data download {name}` says where to put a copy."
        except InputError as error:  # their publisher gives no hash, so a proxy's error page can pass for one
            why = str(error)
    if absent := [ARENAS[name].removeprefix("VisIT-Bench, ") for name in names if name not in found]:
        leave_out(f"VisIT-Bench's own battles ({' and '.join(absent)})", why)
    return found


def _shipped(load: Callable[..., pd.DataFrame], name: str, texts: bool, leave_out: LeaveOut) -> pd.DataFrame:
    """A table that ships with vlmbook, with its texts if those are asked for and can be had."""
    try:
        return load(name, texts=texts)
    except Unreachable as error:
        leave_out(f"the texts of {name}", str(error))
        return load(name)


def _shared_pairs(votes: pd.DataFrame, judged: pd.DataFrame) -> int:
    return len(by_pair(votes)[PAIR].drop_duplicates().merge(by_pair(judged)[PAIR].drop_duplicates()))


def _titled(table: pd.DataFrame, title: str) -> pd.DataFrame:
    table.attrs.setdefault("title", title)
    return table
