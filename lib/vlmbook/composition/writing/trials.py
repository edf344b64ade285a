"""Write trials from scene graphs, and write them again for results that were stored without their text."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import combinations
from typing import Any

import pandas as pd

from vlmbook import data
from vlmbook.composition.graph_files import SceneGraphs, scene_graphs
from vlmbook.composition.graphs import SceneGraph
from vlmbook.composition.tables import CAPTION, COLUMNS, DESIGNS, KEYS, LEVELS, NEGATIVES, checked, with_chosen
from vlmbook.composition.writing.captions import Row
from vlmbook.composition.writing.lexicon import load_lexicon
from vlmbook.composition.writing.natural import NaturalWriter
from vlmbook.composition.writing.paper import PaperWriter
from vlmbook.composition.writing.scenes import Tally
from vlmbook.data.files import PathLike
from vlmbook.data.results import digests
from vlmbook.errors import InputError, Unreachable, unknown
from vlmbook.models import Model, load_sentence_encoder
from vlmbook.models.conversations import Chat

BALANCED_AMONG = 300  # graphs, at the least
SPARE_NEGATIVES = 12  # for `balance` to choose from
TEXT = ["caption", "negatives", "path", "paraphrases", "chosen"]
_SMALL_DATASETS = ("drawn", "tri_he")  # Looking at a table should start no large download.


def write_trials(
    dataset: PathLike | Iterable[SceneGraph],
    n: int | None = None,
    *,
    images: PathLike | None = None,
    skill_captions: float | None = 1,
    ladders: float = 0,
    integration_captions: int | None = 0,
    design: str | None = None,
    version: int | None = None,
    levels: Sequence[str] = tuple(LEVELS),
    lexicon: PathLike | None = None,
    seed: int = 0,
    candidates: int = NEGATIVES,
    encoder: Model | str | None = None,
    writer: Chat | None = None,
) -> pd.DataFrame:
    """Trials for `n` graphs of a dataset's name, a path or a list.

    skill_captions: skill trials of each skill for each image, or None for all. The natural design balances its
        negatives among some hundreds of graphs, so for fewer it spreads their share of trials over the first 300.
    ladders: targets of each skill for each image. Each is asked about with the same swap, in natural captions that
        grow by the count in `adds`. `position` is its place among the caption's primitives, from 0 to 1.
    integration_captions: captions for each image, each asked about whole (composed) and in parts (decomposed). The
        decomposed trial whose `part` is i makes the same replacement as the composed trial's i-th negative.
    design: "natural", the default, or "paper". `version` names it by the number that its trials store, 2 or 1.
    lexicon: a YAML file of words to add to the built-in lists.

    These ask for the paper's design:
    candidates: draw up to this many negatives, for `balance` to choose four from.
    encoder: a sentence encoder or its name, with which to refuse replacements too similar to the original.
    writer: a chat model that words the captions and suggests the replacements.
    """
    design = _design(design, version, candidates != NEGATIVES or encoder is not None or writer is not None)
    levels = list(dict.fromkeys(data.as_list(levels)))
    if others := set(levels) - set(LEVELS):
        raise unknown("level", others.pop(), LEVELS)
    if candidates < NEGATIVES:
        raise InputError(f"candidates={candidates} is too few. A skill trial has {NEGATIVES} negatives.")
    counts = [count for count in (skill_captions, ladders or 0, integration_captions) if count != 0]
    if not counts or any(count < 0 for count in (*counts, n) if count):
        raise InputError("No trials are asked for. Set skill_captions, ladders or integration_captions above zero.")
    if (integration_captions or 0) % 1 or (design == "paper" and (skill_captions or 0) % 1):
        raise InputError("A number of captions is a fraction, which only natural skill trials and ladders take.")

    graphs, tally = _graphs(dataset, max(n, BALANCED_AMONG) if n and design == "natural" else n, images)
    shared, share = (graphs, load_lexicon(lexicon), seed, tally), len(graphs[:n]) / len(graphs)
    encoder = load_sentence_encoder(encoder) if isinstance(encoder, str) else encoder
    author = NaturalWriter(*shared) if design == "natural" else PaperWriter(*shared, candidates, encoder, writer)
    tables = []
    if skill_captions != 0:
        tables.append(_table(author.skill_rows(levels, skill_captions and skill_captions * share), design, tally))
    if ladders:
        natural = author if isinstance(author, NaturalWriter) else NaturalWriter(*shared)
        tables.append(_table(natural.ladder_rows(ladders * share), "natural", tally, "position", "ladder", "adds"))
    if integration_captions != 0:
        most = integration_captions and int(integration_captions)
        tables.append(_table(author.integration_rows(graphs[:n], levels, most), design, tally))
    trials = pd.concat(tables, ignore_index=True)
    trials["dataset"] = trials.image.map({graph.image: graph.dataset for graph in graphs})
    trials.attrs["discarded"] = [(what, why, count) for (what, why), count in sorted(tally.items()) if count]
    return trials


def skill_trials(
    graphs: Iterable[SceneGraph], seed: int = 0, *, per_image: float | None = None, **options: Any
) -> pd.DataFrame:
    """Trials of a caption against four distinct negatives, all of which replace a primitive of one skill.

    These are all that the graphs give, or `per_image` of each skill. `options` are those of `write_trials`.
    """
    return write_trials(graphs, skill_captions=per_image, seed=seed, **options)


def discarded(trials: pd.DataFrame) -> pd.DataFrame:
    """What was left out while these trials were made: `what`, `why` and `count`."""
    return pd.DataFrame(trials.attrs.get("discarded", []), columns=["what", "why", "count"])


def _design(design: str | None, version: int | None, needs_paper: bool) -> str:
    names = {number: name for name, number in DESIGNS.items()}
    if design not in (None, *DESIGNS) or version not in (None, *names):
        raise unknown("design", design or version, DESIGNS)
    asked = {name for name in (design, names.get(version or 0), "paper" * needs_paper) if name}
    if len(asked) > 1:
        raise InputError('Ask for one design. version=1, candidates=, encoder= and writer= go with design="paper".')
    return asked.pop() if asked else "natural"


def _graphs(given: PathLike | Iterable[SceneGraph], n: int | None, images: PathLike | None) -> tuple[list, Tally]:
    """The first `n`, and what was left out as they were read."""
    given = scene_graphs(given, n, images=images) if isinstance(given, str | os.PathLike) else given
    graphs = data.as_list(given)[:n]
    if not graphs or not all(isinstance(graph, SceneGraph) for graph in graphs):
        raise InputError("Trials are made from scene graphs. Pass what composition.read_scene_graphs returns.")
    if twice := [image for image, count in Counter(graph.image for graph in graphs).items() if count > 1]:
        raise InputError(f"Two graphs have the image id {twice[0]!r}. Make trials for each dataset apart.")
    tally = Counter(("graph", why) for why in given.skipped.reason) if isinstance(given, SceneGraphs) else Counter()
    tally["relation", "it refers to an object that is not listed"] = sum(graph.dangling for graph in graphs)
    return graphs, tally


def _table(rows: Iterable[Row], design: str, tally: Tally, *more: str) -> pd.DataFrame:
    trials = pd.DataFrame(list(rows), columns=[*COLUMNS, *more])
    if trials.empty:
        reasons = "".join(f" {count:,} x {what}: {why}." for (what, why), count in sorted(tally.items()) if count)
        remedy = 'Add your words with lexicon=, or use design="paper".' if design == "natural" else "Use richer graphs."
        raise InputError(f"No trial came of these graphs.{reasons} {remedy}")
    return trials.assign(version=DESIGNS[design])


def without_text(results: pd.DataFrame) -> pd.DataFrame:
    """Results as ids and numbers. `with_text` restores them."""
    return results.assign(digest=digests(results)).drop(columns=TEXT, errors="ignore")


def with_text(results: pd.DataFrame, trials: pd.DataFrame | None = None) -> pd.DataFrame:
    """Those rows of `without_text`'s table that were measured on these very trials, with their captions and paths.

    With no `trials`, every row is kept, and those on drawn scenes or Tri-HE have their trials written again.
    """
    if trials is None:
        bare = results.caption.isna() if "caption" in results else pd.Series(True, results.index)
        tables = [results[~bare]]
        for dataset, rows in results[bare].drop(columns=TEXT, errors="ignore").groupby("dataset", sort=False):
            with suppress(Unreachable):
                if (name := str(dataset).partition(",")[0]) in _SMALL_DATASETS:
                    found = with_text(rows, _written_again(rows, name))
                    tables, rows = [*tables, found], rows[~rows["item"].isin(found["item"])]
            tables.append(rows)
        return pd.concat([table for table in tables if len(table)], ignore_index=True)
    keys = [*trials.columns.intersection(KEYS), "digest"]
    texts = checked(trials, ["caption", "negatives"]).assign(digest=digests(trials)).filter([*keys, *TEXT[:-1]])
    found = results.merge(texts.drop_duplicates(keys), on=keys)
    return with_chosen(found) if "rival" in found else found


def _written_again(rows: pd.DataFrame, dataset: str) -> pd.DataFrame:
    """Trials among which the rows' own are, if they were written with the default seed and words."""
    graphs, tables = scene_graphs(dataset), []
    versions = rows.get("version", pd.Series(index=rows.index)).fillna(DESIGNS["paper"])
    for (version, setting), some in rows.groupby([versions, rows.setting.replace("decomposed", "composed")]):
        options: dict = {"version": int(version), "levels": some.level.unique()}
        captions = some.drop_duplicates(CAPTION).groupby("image").size()
        seen = [graph for graph in graphs if graph.image in captions.index]
        if setting == "composed":
            tables.append(write_trials(seen, skill_captions=0, integration_captions=captions.max(), **options))
        elif setting == "ladder":
            most = some.groupby("skill").ladder.nunique().max() / len(graphs)
            tables.append(write_trials(graphs, skill_captions=0, ladders=most))
        elif version == DESIGNS["natural"]:
            most = some.groupby("skill")["item"].nunique().max() / len(graphs)
            tables.append(skill_trials(graphs, per_image=1.5 * most, **options))  # some swaps give no trial
        else:  # `balance` may have kept any four of the spare negatives
            spare = skill_trials(seen, per_image=captions.max(), candidates=SPARE_NEGATIVES, **options)
            fours = spare.assign(negatives=[list(combinations(each, NEGATIVES)) for each in spare.negatives])
            fours = fours.explode("negatives")
            tables.append(fours[pd.Index(digests(fours)).isin(some.digest)])
    return pd.concat(tables, ignore_index=True)
