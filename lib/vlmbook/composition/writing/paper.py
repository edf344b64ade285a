"""The paper's design: a caption from a random walk, and negatives spread over its primitives."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, combinations_with_replacement, islice, zip_longest
from random import Random

import numpy as np
import pandas as pd

from vlmbook.composition.graphs import SceneGraph
from vlmbook.composition.tables import LEVELS, NEGATIVES, SKILLS, TIE, checked, flattened
from vlmbook.composition.writing import chat as chat_writer
from vlmbook.composition.writing.captions import Caption, write, write_alone
from vlmbook.composition.writing.lexicon import Lexicon
from vlmbook.composition.writing.scenes import Primitive, Replacements, Scene
from vlmbook.errors import InputError
from vlmbook.models import LanguageModel, Model
from vlmbook.models.conversations import Chat
from vlmbook.progress import progress

SKILL_ATTEMPTS = 10  # for four negatives
PRIMITIVE_ATTEMPTS = 3  # for each primitive of an integration trial
_BATCH = 250  # graphs whose chat calls and word embeddings are asked for together

Row = tuple[object, ...]  # a value for each of `COLUMNS`
_Options = dict[int, tuple[float, np.ndarray]]
Tally = Counter[tuple[str, str]]  # how many were left out, by what they were and why


@dataclass(frozen=True)
class WalkWriter:
    """Writes trials for `graphs`. Those of an image depend on its own graph and the seed alone."""

    graphs: Sequence[SceneGraph]
    lexicon: Lexicon
    seed: int
    tally: Tally
    encoder: Model | None = None
    chat: Chat | None = None
    candidates: int = NEGATIVES

    def skill_rows(self, levels: Sequence[str], complexities: Sequence[int], per_image: int | None) -> Iterator[Row]:
        for plan in self._plans(levels, complexities, per_image):
            yield from _skill_rows(plan, self.candidates, self.tally)

    def integration_rows(self, levels: Sequence[str], sizes: Sequence[int], per_image: int | None) -> Iterator[Row]:
        for plan in self._plans(levels, sizes, per_image):
            yield from _integration_rows(plan, self.tally)

    def _plans(self, levels: Sequence[str], complexities: Sequence[int], per_image: int | None) -> Iterator["_Plan"]:
        refused: Counter[str] = Counter()
        starts = range(0, len(self.graphs), _BATCH)
        for start in progress(starts, desc="writing trials", unit_scale=_BATCH, unit="graph"):
            scenes = (Scene(graph, self.lexicon) for graph in self.graphs[start : start + _BATCH])
            plans: Iterable[_Plan] = chain.from_iterable(
                _plans(Replacements(scene, refused), self.seed, levels, complexities, per_image, self.tally)
                for scene in scenes
            )
            if self.chat is not None:
                plans = _rewritten(list(plans), self.chat, self.tally)
            if self.encoder is not None:
                plans = _with_vectors(list(plans), self.encoder)
            yield from plans
        self.tally.update({("replacement", why): count for why, count in refused.items()})


@dataclass
class _Plan:
    """One caption, and what may replace each of its primitives."""

    seed: str
    level: str
    primitives: list[Primitive]
    caption: Caption
    replacements: Replacements
    vectors: dict[str, np.ndarray] | None = None

    def draw(self, primitive: Primitive, taken: Sequence[str], rng: Random) -> str | None:
        """One attempt at a replacement."""
        pool = self.replacements[primitive]
        pool = [word for word in pool if word not in taken] if taken else pool
        if not pool:
            return None
        word = rng.choice(pool)
        if self.vectors and word != self.replacements.lexicon.converses.get(primitive.word):
            threshold = 0.9 if len(self.primitives) >= 6 else 0.95
            if self.vectors[word] @ self.vectors[primitive.word] > threshold:
                self.replacements.refused["too similar to the original"] += 1
                return None
        return word

    def row(self, setting: str, skill: str, part: int, caption: str, negatives: list[str]) -> Row:
        graph, kinds = self.replacements.scene.graph, [primitive.skill for primitive in self.primitives]
        keys = graph.image, self.level, len(kinds), setting, skill, part
        return *keys, *map(kinds.count, SKILLS), caption, negatives, graph.path and str(graph.path)


def _skill_negatives(plan: _Plan, skill: str, wanted: int, rng: Random) -> list[str]:
    """A primitive's chance of being drawn halves each time it is used, which spreads the negatives over the caption."""
    primitives = [p for p in plan.primitives if p.skill == skill and plan.replacements[p]]
    used: list[list[str]] = [[] for _ in primitives]
    negatives: list[str] = []
    for attempt in range(SKILL_ATTEMPTS * wanted // NEGATIVES if primitives else 0):
        if len(negatives) == wanted or (attempt == SKILL_ATTEMPTS and len(negatives) < NEGATIVES):
            break
        place = rng.choices(range(len(primitives)), [0.5 ** len(words) for words in used])[0]
        if word := plan.draw(primitives[place], used[place], rng):
            used[place].append(word)
            negatives.append(plan.caption.replacing(primitives[place], word))
    return negatives


def _skill_rows(plan: _Plan, candidates: int, tally: Tally) -> Iterator[Row]:
    for skill in LEVELS[plan.level]:
        negatives = _skill_negatives(plan, skill, candidates, Random(f"{plan.seed}/{skill}"))
        if len(negatives) >= NEGATIVES:
            yield plan.row("skill", skill, 0, plan.caption.text, negatives)
        else:
            tally[f"{skill} trial", f"no four distinct negatives in {SKILL_ATTEMPTS} attempts"] += 1


def _integration_rows(plan: _Plan, tally: Tally) -> Iterator[Row]:
    rng, words = Random(f"{plan.seed}/integration"), dict[Primitive, str]()
    for primitive in plan.primitives:
        taken = [word for other, word in words.items() if other.skill == primitive.skill == "object"]
        taken = [] if set(plan.replacements[primitive]) <= set(taken) else taken
        draws = (plan.draw(primitive, taken, rng) for _ in range(PRIMITIVE_ATTEMPTS))
        if (word := next(filter(None, draws), None)) is None:
            tally["integration trial", f"no replacement for one {primitive.skill}"] += 1
            return
        words[primitive] = word
    negatives = [plan.caption.replacing(primitive, word) for primitive, word in words.items()]
    yield plan.row("composed", "all", 0, plan.caption.text, negatives)
    for part, (primitive, word) in enumerate(words.items(), 1):
        alone = write_alone(plan.replacements.scene, primitive)
        yield plan.row("decomposed", primitive.skill, part, alone.text, [alone.replacing(primitive, word)])


def _plans(
    replacements: Replacements,
    seed: int,
    levels: Sequence[str],
    complexities: Sequence[int],
    per_image: int | None,
    tally: Tally,
) -> list[_Plan]:
    scene = replacements.scene
    tally["attribute or relation", "does not fit in a sentence"] += scene.unsayable
    stem = f"{seed}/{scene.graph.image}"

    def of_level(level: str) -> Iterator[_Plan]:
        for complexity in shuffled(sorted(set(complexities)), f"{stem}/{level}"):
            key = f"{stem}/{level}/{complexity}"
            if primitives := scene.sample(level, complexity, Random(key)):
                yield _Plan(key, level, primitives, write(scene, primitives), replacements)
            else:
                tally["caption", "the walk found too few primitives for the level and complexity"] += 1

    def shuffled(values: list, key: str) -> list:
        return Random(key).sample(values, len(values))

    in_turn = chain.from_iterable(zip_longest(*map(of_level, shuffled(sorted(levels), stem))))
    chosen = islice(filter(None, in_turn), per_image)
    return sorted(chosen, key=lambda plan: (levels.index(plan.level), len(plan.primitives)))


def _rewritten(plans: list[_Plan], chat: Chat, tally: Tally) -> list[_Plan]:
    kept = []
    captions = chat_writer.reword(chat, [(plan.replacements.scene, plan.primitives) for plan in plans])
    for plan, caption in zip(plans, captions, strict=True):
        if isinstance(caption, str):
            tally["caption", caption] += 1
        else:
            plan.caption = caption
            kept.append(plan)
    wanted = dict.fromkeys((plan.replacements, primitive) for plan in kept for primitive in plan.primitives)
    suggestions = chat_writer.suggest(chat, [(replacements.scene, primitive) for replacements, primitive in wanted])
    for (replacements, primitive), words in zip(wanted, suggestions, strict=True):
        replacements.suggested[primitive] = words
        tally["primitive", "the chat model suggested no usable replacement"] += not words
    return kept


def _with_vectors(plans: list[_Plan], encoder: Model) -> list[_Plan]:
    words = sorted({word for plan in plans for p in plan.primitives for word in (p.word, *plan.replacements[p])})
    vectors = dict(zip(words, encoder.embed_texts(words), strict=True)) if words else {}
    for plan in plans:
        plan.vectors = vectors
    return plans


def balance(language_model: LanguageModel, trials: pd.DataFrame) -> pd.DataFrame:
    """Skill trials on which a language model can do no better than chance.

    Give trials with spare negatives, as from `skill_trials(graphs, candidates=12)`. Each keeps the four nearest in
    perplexity that put its caption at a set rank, and in each skill the five ranks are equally common. Trials left over
    are discarded: mostly those whose caption, like "a man wearing a shirt", is more fluent than any negative.
    """
    report = list(getattr(trials, "attrs", {}).get("discarded", []))
    trials = checked(trials, ["skill", "caption", "negatives"], ["skill"])
    texts, owners = flattened(trials)
    surprise = np.split(np.log(language_model.perplexity(texts)), np.flatnonzero(np.diff(owners)) + 1)
    options = [_options(each[1:] - each[0]) for each in surprise]

    chosen: dict[int, np.ndarray] = {}
    for skill, rows in trials.groupby("skill", sort=False).indices.items():
        kept = _spread({row: options[row] for row in rows})
        report.append((f"{skill} trial", "left over in balancing for perplexity", len(rows) - len(kept)))
        chosen |= kept
    if not chosen:
        raise InputError("No trial can be balanced. Give more of them, made with skill_trials(graphs, candidates=12).")
    rows_kept = sorted(chosen)
    negatives = [[trials.negatives.iloc[row][place] for place in sorted(chosen[row])] for row in rows_kept]
    balanced = trials.iloc[rows_kept].assign(negatives=negatives).reset_index(drop=True)
    balanced.attrs["discarded"] = [entry for entry in report if entry[-1]]
    return balanced


def _options(gaps: np.ndarray) -> _Options:
    """For each rank that the caption can take, the nearest negatives that put it there, and how far off they are."""
    nearest = np.argsort(np.abs(gaps), kind="stable")
    ahead, behind = nearest[gaps[nearest] < -TIE], nearest[gaps[nearest] > TIE]
    ranks = range(max(0, NEGATIVES - len(behind)), min(NEGATIVES, len(ahead)) + 1)
    picks = {rank: np.r_[ahead[:rank], behind[: NEGATIVES - rank]] for rank in ranks}
    return {rank: (float(np.abs(gaps[pick]).sum()), pick) for rank, pick in picks.items()}


def _spread(options: dict[int, _Options]) -> dict[int, np.ndarray]:
    """The same number of trials at each rank, and as many as can be."""
    ranks = range(NEGATIVES + 1)
    quota = min(  # Hall's condition: every run of ranks needs enough trials that can take one of them
        sum(any(low <= rank <= high for rank in each) for each in options.values()) // (high - low + 1)
        for low, high in combinations_with_replacement(ranks, 2)
    )
    chosen: dict[int, np.ndarray] = {}
    for rank in reversed(ranks):  # those with the fewest ranks still open to them go first, then the closest fits
        able = [(-min(each), each[rank][0], row) for row, each in options.items() if rank in each and row not in chosen]
        chosen |= {row: options[row][rank][1] for *_, row in sorted(able)[:quota]}
    return chosen
