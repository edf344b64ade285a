"""The paper's design: a caption from a random walk, and negatives spread over its primitives.

As in the paper, a chat model may word the captions and suggest the replacements. Nothing that it says is trusted.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, combinations_with_replacement, islice
from random import Random

import numpy as np
import pandas as pd

from vlmbook.composition.graphs import SceneGraph
from vlmbook.composition.tables import LEVELS, NEGATIVES, TIE, checked, flattened
from vlmbook.composition.writing import captions
from vlmbook.composition.writing.captions import Caption, Row, Token, write, write_alone
from vlmbook.composition.writing.lexicon import Lexicon
from vlmbook.composition.writing.scenes import Primitive, Replacements, Scene, Tally, inflected
from vlmbook.errors import InputError
from vlmbook.models import LanguageModel, Model
from vlmbook.models.conversations import Chat
from vlmbook.progress import progress

SKILL_ATTEMPTS = 10  # for four negatives
PRIMITIVE_ATTEMPTS = 3  # for each primitive of an integration trial
_BATCH = 250  # graphs whose chat calls and word embeddings are asked for together

# Words that add no primitive.
GLUE = "a, an, the, some, there, is, are, and, also, both, while, as, well, that, which, who, can, be, seen"

CAPTION_PROMPT = """\
Reword this description of a picture as one natural English sentence.

Description: {draft}

Use each of these phrases exactly as written, and as often as it is listed: {phrases}.
Keep each adjective before its noun, and each relation between its two nouns.
The only other words you may use are: {glue}.
Reply with the sentence alone."""
REPLACEMENT_PROMPT = """\
Sentence: {sentence}

List ten {kind} that could take the place of "{word}" in this sentence. Each must make it describe a clearly \
different picture that could still exist. Give no synonym, and nothing broader or narrower than "{word}".
Reply with the ten alone, separated by commas."""
_KINDS = {"object": "nouns", "attribute": "adjectives", "relation": "prepositions or -ing verb phrases"}

_Options = dict[int, tuple[float, np.ndarray]]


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
                self.replacements.tally["replacement", "too similar to the original"] += 1
                return None
        return word

    def negatives(self, skill: str, wanted: int) -> list[str]:
        """A primitive's chance of being drawn halves each time it is used, which spreads them over the caption."""
        primitives = [p for p in self.primitives if p.skill == skill and self.replacements[p]]
        used: list[list[str]] = [[] for _ in primitives]
        rng, negatives = Random(f"{self.seed}/{skill}"), list[str]()
        for attempt in range(SKILL_ATTEMPTS * wanted // NEGATIVES if primitives else 0):
            if len(negatives) == wanted or (attempt == SKILL_ATTEMPTS and len(negatives) < NEGATIVES):
                break
            place = rng.choices(range(len(primitives)), [0.5 ** len(words) for words in used])[0]
            if word := self.draw(primitives[place], used[place], rng):
                used[place].append(word)
                negatives.append(self.caption.replacing(primitives[place], word))
        return negatives


@dataclass
class PaperWriter:
    """Writes trials for `graphs`. Those of an image depend on its own graph and the seed alone."""

    graphs: Sequence[SceneGraph]
    lexicon: Lexicon
    seed: int
    tally: Tally
    candidates: int
    encoder: Model | None
    writer: Chat | None
    _read: set[str] = field(default_factory=set)  # the images whose graphs have been counted in `tally`

    def skill_rows(self, levels: Sequence[str], per_image: float | None) -> Iterator[Row]:
        for plan in self._plans(self.graphs, levels, per_image):
            graph = plan.replacements.scene.graph
            for skill in LEVELS[plan.level]:
                if len(negatives := plan.negatives(skill, self.candidates)) >= NEGATIVES:
                    yield captions.row(graph, plan.primitives, ("skill", skill, 0), plan.caption.text, negatives)
                else:
                    self.tally[f"{skill} trial", f"no four distinct negatives in {SKILL_ATTEMPTS} attempts"] += 1

    def integration_rows(self, graphs: Sequence[SceneGraph], levels: Sequence[str], most: int | None) -> Iterator[Row]:
        for plan in self._plans(graphs, levels, most):
            scene, rng, words = plan.replacements.scene, Random(f"{plan.seed}/integration"), dict[Primitive, str]()
            for primitive in plan.primitives:
                taken = [word for other, word in words.items() if other.skill == primitive.skill == "object"]
                taken = [] if set(plan.replacements[primitive]) <= set(taken) else taken
                draws = (plan.draw(primitive, taken, rng) for _ in range(PRIMITIVE_ATTEMPTS))
                if (word := next(filter(None, draws), None)) is None:
                    self.tally["integration trial", f"no replacement for one {primitive.skill}"] += 1
                    break
                words[primitive] = word
            else:
                yield from captions.integration_rows(scene.graph, plan.caption, words, partial(write_alone, scene))

    def _plans(self, graphs: Sequence[SceneGraph], levels: Sequence[str], most: float | None) -> Iterator[_Plan]:
        for start in progress(range(0, len(graphs), _BATCH), desc="writing trials", unit_scale=_BATCH, unit="graph"):
            each = (self._plans_of(graph, levels, most) for graph in graphs[start : start + _BATCH])
            plans: Iterable[_Plan] = chain.from_iterable(each)
            if self.writer is not None:
                plans = self._rewritten(list(plans), self.writer)
            if self.encoder is not None:
                plans = _with_vectors(list(plans), self.encoder)
            yield from plans

    def _plans_of(self, graph: SceneGraph, levels: Sequence[str], most: float | None) -> list[_Plan]:
        def plan(level: str, size: int, key: str) -> _Plan | None:
            if primitives := scene.sample(level, size, Random(key)):
                return _Plan(key, level, primitives, write(scene, primitives), replacements)
            self.tally["caption", "the walk found too few primitives for the level and complexity"] += 1
            return None

        scene, stem = Scene(graph, self.lexicon), f"{self.seed}/{graph.image}"
        replacements = Replacements(scene, self.tally)
        if graph.image not in self._read:
            self.tally["attribute or relation", "does not fit in a sentence"] += scene.unsayable
            self._read.add(graph.image)
        plans = captions.in_turn(stem, Random(stem).sample(sorted(levels), len(levels)), plan)
        chosen = islice(plans, None if most is None else int(most))
        return sorted(chosen, key=lambda each: (levels.index(each.level), len(each.primitives)))

    def _rewritten(self, plans: list[_Plan], writer: Chat) -> list[_Plan]:
        """The plans whose captions the model worded faithfully, with its replacements in place of the word lists'."""
        kept = []
        for plan, reply in zip(plans, writer.complete(list(map(_caption_prompt, plans))), strict=True):
            caption = parse_caption(reply, plan.primitives) if isinstance(reply, str) else "no reply from the model"
            if isinstance(caption, str):
                self.tally["caption", caption] += 1
            else:
                kept.append(replace(plan, caption=caption))
        wanted = dict.fromkeys((plan.replacements, primitive) for plan in kept for primitive in plan.primitives)
        prompts = [
            REPLACEMENT_PROMPT.format(sentence=write_alone(each.scene, p).text, kind=_KINDS[p.skill], word=p.word)
            for each, p in wanted
        ]
        for (each, primitive), reply in zip(wanted, writer.complete(prompts), strict=True):
            each.suggested[primitive] = _fitting(reply, each.scene, primitive) if isinstance(reply, str) else []
            self.tally["primitive", "the chat model suggested no usable replacement"] += not each.suggested[primitive]
        return kept


def _caption_prompt(plan: _Plan) -> str:
    phrases = ", ".join(f'"{primitive.word}"' for primitive in plan.primitives)
    return CAPTION_PROMPT.format(draft=plan.caption.text, phrases=phrases, glue=GLUE)


def parse_caption(reply: str, primitives: Sequence[Primitive]) -> Caption | str:
    """Find each primitive in a sentence, once and attached to its own noun, with nothing but glue between them."""
    phrases = sorted({primitive.word for primitive in primitives}, key=len, reverse=True)
    pattern = rf"(?<![\w'-])(?:{'|'.join(map(re.escape, phrases))})(?![\w'-])|[\w'-]+|\S"
    unplaced, tokens, noun = list(primitives), list[Token](), None
    for found in reversed(re.findall(pattern, reply.strip().strip('"').rstrip("."), re.IGNORECASE)):
        named = [p for p in unplaced if p.word == found.lower()]
        attached = [p for p in named if noun == {"attribute": p.owner, "relation": p.target}.get(p.skill, "")]
        if meant := attached or [p for p in named if p.skill == "object"]:
            noun = None if meant[0].skill == "relation" else meant[0].owner
            if any(p.skill == "relation" and p.owner == noun for p in unplaced):
                return "the chat model's caption moves or omits a relation"
            unplaced.remove(meant[0])
            tokens.append(meant[0])
        elif found.lower() in GLUE.split(", ") or found == ",":
            tokens.append(found)
        else:
            return f"the chat model's caption {'moves' if named else 'adds'} a primitive"
    return "the chat model's caption omits a primitive" if unplaced else Caption([*reversed(tokens), "."])


def _fitting(reply: str, scene: Scene, primitive: Primitive) -> list[str]:
    """The words of a reply that fit the primitive's place in a sentence."""
    items = (item.strip(" \t\r\"'.*-)[]0123456789") for item in re.split(r"[,\n]", reply.lower()))
    words = [item for item in items if re.fullmatch(r"[a-z][a-z-]{0,24}( [a-z-]{1,24}){0,3}", item)]
    lexicon = scene.lexicon
    if primitive.skill == "object":
        like = scene.nouns[primitive.owner]
        return [form for word in words if (form := inflected(lexicon, lexicon.noun(word).lemma, like))]
    if primitive.skill == "attribute":
        return [word for word in words if lexicon.adjective_rank(word) is not None]
    return [phrase for word in words if (phrase := lexicon.predicate(word))]


def _with_vectors(plans: list[_Plan], encoder: Model) -> list[_Plan]:
    words = sorted({word for plan in plans for p in plan.primitives for word in (p.word, *plan.replacements[p])})
    vectors = dict(zip(words, encoder.embed_texts(words), strict=True)) if words else {}
    return [replace(plan, vectors=vectors) for plan in plans]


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
