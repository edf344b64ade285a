"""Trials: a true caption of an image, and negatives that each differ from it in one primitive."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from vlmbook import data
from vlmbook.composition.graph_files import scene_graphs
from vlmbook.composition.graphs import SceneGraph, SceneGraphs
from vlmbook.composition.tables import COLUMNS, DESIGNS, LEVELS, NEGATIVES
from vlmbook.composition.writing.lexicon import load_lexicon
from vlmbook.composition.writing.menus import load_vocabulary
from vlmbook.composition.writing.natural import Author
from vlmbook.composition.writing.paper import Tally, WalkWriter, balance
from vlmbook.data.files import PathLike
from vlmbook.errors import InputError, unknown
from vlmbook.models import Model, load_language_model, load_sentence_encoder
from vlmbook.models.conversations import Chat

COMPLEXITIES = range(2, 13)
BALANCED_AMONG = 300  # graphs, at the least
SPARE_NEGATIVES = 12  # for `balance` to choose from


def write_trials(
    dataset: PathLike | Sequence[SceneGraph],
    n: int | None = None,
    *,
    images: PathLike | None = None,
    skill_captions: float | None = 1,
    ladders: float = 0,
    integration_captions: int | None = 0,
    balanced_by: str | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Trials of every `setting`, for `n` graphs of a dataset's name, a path or a list. `options` are `skill_trials`'s.

    skill_captions: skill trials of each skill for each image, or None for all. The natural design balances its
        negatives among some hundreds of graphs, so for fewer it spreads their share of trials over the first 300.
    ladders: targets of each skill for each image. Each is asked about with the same swap, in captions that grow.
    integration_captions: captions for each image, each asked about whole (composed) and in parts (decomposed).
    balanced_by: a language model's name, with which to `balance` skill trials of the paper's design.
    """
    spares: dict[str, Any] = {"candidates": SPARE_NEGATIVES} if balanced_by else {}
    options |= {"version": _version(**options, **spares), "design": None}
    is_spread = options["version"] == DESIGNS["natural"] and n is not None and n > 0
    wanted = max(n or 0, BALANCED_AMONG) if is_spread else n
    graphs = dataset[: wanted or None] if isinstance(dataset, list) else scene_graphs(dataset, wanted, images=images)  # type: ignore[arg-type]
    share, tables = len(graphs[:n]) / max(len(graphs), 1), []
    if skill_captions != 0:
        skill = skill_trials(graphs, per_image=skill_captions and skill_captions * share, **options, **spares)
        tables.append(balance(load_language_model(balanced_by), skill) if balanced_by else skill)
    if ladders:
        tables.append(ladder_trials(graphs, options.get("seed", 0), ladders * share, options.get("lexicon")))
    if integration_captions != 0:
        tables.append(integration_trials(graphs[:n], per_image=integration_captions, **options))
    if not tables:
        raise InputError("No trials are asked for. Set skill_captions, ladders or integration_captions.")
    trials = pd.concat(tables, ignore_index=True)
    trials.attrs["discarded"] = [
        (f"{table.setting[0]} trials: {what}", *rest) for table in tables for what, *rest in table.attrs["discarded"]
    ]
    return trials


def skill_trials(
    graphs: Iterable[SceneGraph],
    seed: int = 0,
    *,
    design: str | None = None,
    levels: Sequence[str] = tuple(LEVELS),
    complexities: Sequence[int] = COMPLEXITIES,
    per_image: float | None = None,
    lexicon: PathLike | None = None,
    version: int | None = None,
    candidates: int = NEGATIVES,
    encoder: Model | str | None = None,
    writer: Chat | None = None,
) -> pd.DataFrame:
    """Trials of a caption against four distinct negatives, all of which replace a primitive of one skill.

    design: "natural", the default, writes `per_image` trials of each skill on average. Their negatives replace one
        primitive, and are balanced among the graphs so that wording does not give the answer away. "paper" gives an
        image a caption for each level and complexity, or `per_image` of them, with negatives spread over it.
    version: the design by the number that is stored with its trials, 1 for "paper" and 2 for "natural".
    lexicon: a YAML file of words to add to the built-in lists.

    These ask for the paper's design:
    candidates: draw up to this many negatives, for `balance` to choose four from.
    encoder: a sentence encoder or its name, with which to refuse replacements too similar to the original.
    writer: a chat model that words the captions and suggests the replacements.
    """
    if candidates < NEGATIVES:
        raise InputError(f"candidates={candidates} is too few. A skill trial has {NEGATIVES} negatives.")
    paper: dict[str, Any] = {"candidates": candidates, "encoder": encoder, "writer": writer}
    author = _author(graphs, seed, lexicon, design=design, version=version, **paper)
    count: Any = _count(per_image, whole=isinstance(author, WalkWriter))
    return _table(author.skill_rows(_levels(levels), data.as_list(complexities), count), author)


def integration_trials(
    graphs: Iterable[SceneGraph],
    seed: int = 0,
    *,
    levels: Sequence[str] = tuple(LEVELS),
    complexities: Sequence[int] = COMPLEXITIES,
    per_image: int | None = None,
    lexicon: PathLike | None = None,
    **options: Any,
) -> pd.DataFrame:
    """For each caption of N primitives, a composed trial with N negatives and N decomposed trials with one each.

    The decomposed trial whose `part` is i makes the same replacement as the composed trial's i-th negative.
    """
    author = _author(graphs, seed, lexicon, **options)
    count: Any = _count(per_image, whole=True)
    return _table(author.integration_rows(_levels(levels), data.as_list(complexities), count), author)


def ladder_trials(
    graphs: Iterable[SceneGraph], seed: int = 0, per_image: float | None = 1, lexicon: PathLike | None = None
) -> pd.DataFrame:
    """Series of natural trials with one photo, one target and its four replacements, in a caption that grows.

    `ladder` names each series, and `adds` the one count that rises along it. `position` is the target's place among
    the caption's primitives, from 0 to 1, which varies at random.
    """
    author = _author(graphs, seed, lexicon)
    assert isinstance(author, Author)
    return _table(author.ladder_rows(_count(per_image, whole=False)), author, ["position", "ladder", "adds"])


def discarded(trials: pd.DataFrame) -> pd.DataFrame:
    """What was left out while these trials were made: `what`, `why` and `count`."""
    return pd.DataFrame(trials.attrs.get("discarded", []), columns=["what", "why", "count"])


def _version(design: str | None = None, version: int | None = None, candidates: int = NEGATIVES, **more: object) -> int:
    if design not in (None, *DESIGNS) or version not in (None, *DESIGNS.values()):
        raise unknown("design", design or version, DESIGNS)
    needs_paper = candidates != NEGATIVES or more.get("encoder") is not None or more.get("writer") is not None
    asked = {DESIGNS.get(design or ""), version, DESIGNS["paper"] if needs_paper else None} - {None}
    if len(asked) > 1:
        raise InputError('Ask for one design. version=1, candidates=, encoder= and writer= go with design="paper".')
    return next(iter(asked), None) or DESIGNS["natural"]


def _author(given: Iterable[SceneGraph], seed: int, lexicon: PathLike | None, **options: Any) -> WalkWriter | Author:
    graphs = data.as_list(given)
    if not all(isinstance(graph, SceneGraph) for graph in graphs):
        raise InputError("Trials are made from scene graphs. Pass what composition.read_scene_graphs returns.")
    if twice := [image for image, count in Counter(graph.image for graph in graphs).items() if count > 1]:
        raise InputError(f"Two graphs have the image id {twice[0]!r}. Make trials for each dataset apart.")
    read = given if isinstance(given, SceneGraphs) else SceneGraphs()
    tally: Tally = Counter(("graph", reason) for reason in read.skipped.reason)
    tally["relation", "it refers to an object that is not listed"] = sum(read.dangling[each.image] for each in graphs)
    if _version(**options) == DESIGNS["natural"]:
        return Author(graphs, load_vocabulary(lexicon), seed, tally)
    encoder, candidates = options.get("encoder"), options.get("candidates", NEGATIVES)
    encoder = load_sentence_encoder(encoder) if isinstance(encoder, str) else encoder
    return WalkWriter(graphs, load_lexicon(lexicon), seed, tally, encoder, options.get("writer"), candidates)


def _levels(given: Sequence[str]) -> list[str]:
    levels = list(dict.fromkeys(data.as_list(given)))
    if others := set(levels) - set(LEVELS):
        raise unknown("level", others.pop(), LEVELS)
    return levels


def _count(per_image: float | None, whole: bool) -> float | None:
    if per_image is not None and not per_image > 0:
        raise InputError(f"{per_image} for each image gives no captions. Use 1 or more, or None for all.")
    if whole and per_image is not None and per_image != int(per_image):
        raise InputError(f"{per_image} for each image is a fraction, which only natural skill trials and ladders take.")
    return int(per_image) if whole and per_image else per_image


def _table(rows: Iterable[object], author: WalkWriter | Author, more: Sequence[str] = ()) -> pd.DataFrame:
    trials, design = (
        pd.DataFrame(list(rows), columns=[*COLUMNS, *more]),
        "natural" if isinstance(author, Author) else "paper",
    )
    report = [(what, why, count) for (what, why), count in sorted(author.tally.items()) if count]
    if trials.empty:
        reasons = "".join(f" {count:,} x {what}: {why}." for what, why, count in report)
        remedy = 'Add your words with lexicon=, or use design="paper".' if design == "natural" else "Use richer graphs."
        raise InputError(f"No trial came of {len(author.graphs):,} graphs.{reasons} {remedy}")
    trials = trials.assign(version=DESIGNS[design], dataset=author.graphs[0].dataset)
    trials.attrs["discarded"] = report
    return trials
