"""The natural design: salient captions whose four negatives replace one primitive, balanced among the graphs."""

import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import chain, islice
from random import Random

from vlmbook.composition.graphs import SceneGraph
from vlmbook.composition.tables import LEVELS, SKILLS
from vlmbook.composition.writing import captions
from vlmbook.composition.writing.captions import COMPLEXITIES, FRAMES, Caption, Row, level_of, write_sentences
from vlmbook.composition.writing.lexicon import Lexicon
from vlmbook.composition.writing.negatives import Capped, Company, Draw, Exchangeable, Slot, Slots, Swap
from vlmbook.composition.writing.outline import Outline
from vlmbook.composition.writing.scenes import Primitive, Replacements, Tally
from vlmbook.progress import progress

ROUNDS = 12  # the most times that one primitive is asked about
FEWEST_BALANCED = 20  # primitives that a balanced draw must ask about
MAX_OBJECTS = 6
RUNGS = 3
MOST_ADDED = {"object": 6, "attribute": 5, "relation": 4}  # along a ladder
_TOO_LITTLE = "the graph has too little for the levels and complexities"

Allowed = Callable[[Primitive], bool]


class NaturalWriter:
    """Writes trials whose negatives are balanced among `graphs`, so an image's depend on the others too."""

    def __init__(self, graphs: Sequence[SceneGraph], lexicon: Lexicon, seed: int, tally: Tally) -> None:
        self.seed, self.tally = seed, tally
        outlined = progress(graphs, desc="writing trials", unit="graph")
        self.outlines = {graph.image: Outline(graph, lexicon) for graph in outlined}
        slots = {image: list(Slots(outline, tally)) for image, outline in sorted(self.outlines.items())}
        company = Company(self.outlines, slots)
        self.slots = {image: list(map(company.with_cues, each)) for image, each in slots.items()}
        self._drawn = cache(self._draw)  # ladders ask about the skill trials' swaps

    def skill_rows(self, levels: Sequence[str], per_image: float | None) -> Iterator[Row]:
        skills = [skill for skill in SKILLS if any(skill in LEVELS[level] for level in levels)]
        for number, slot, words in self._swaps(skills, per_image):
            outline, skill = self.outlines[slot.image], slot.target.skill
            key, start = f"{self.seed}/{slot.image}/{skill}/{number}", outline.needs(slot.target)
            for level in Random(key).sample(list(LEVELS), len(LEVELS)):
                if level not in levels or skill not in LEVELS[level]:
                    continue
                rng, least = Random(f"{key}/{level}"), len(start) + sum(not count(start, k) for k in LEVELS[level])
                size = rng.choice([size for size in COMPLEXITIES if size >= least])
                if len(said := caption_plan(outline, start, slot.allows, level, size, rng)) in COMPLEXITIES:
                    caption = write_sentences(outline, said, rng.choice(FRAMES))
                    yield self._row(slot, words, caption, "skill", number)
                    break
            else:
                self.tally[f"{skill} trial", _TOO_LITTLE] += 1

    def ladder_rows(self, per_image: float | None) -> Iterator[Row]:
        """For each swap, a ladder that adds its own kind of primitive, and one that adds another kind.

        A row ends with the target's `position`, the name of its `ladder`, and the count that it `adds` to.
        """
        for number, slot, words in self._swaps(SKILLS, per_image):
            outline, skill = self.outlines[slot.image], slot.target.skill
            rng = Random(f"{self.seed}/{slot.image}/{skill}/{number}/ladder")
            plans = {kind: ladder_plan(outline, slot, kind, rng) for kind in SKILLS}
            others = [kind for kind in SKILLS if kind != skill and plans[kind]]
            for kind in [skill, *rng.sample(others, min(1, len(others)))]:
                self.tally[f"{skill} ladder", "the graph has nothing of its kind to add"] += not plans[kind]
                frame, order = rng.choice(FRAMES), {place: rng.random() for place in outline.objects}
                for said in plans[kind]:
                    caption = write_sentences(outline, said, frame, order)
                    row = self._row(slot, words, caption, "ladder", len(SKILLS) * number + SKILLS.index(kind))
                    yield *row, caption.position(slot.target), f"{slot.image}/{skill} {number}/{kind}s", f"{kind}s"

    def _row(self, slot: Slot, words: list[str], caption: Caption, setting: str, part: int) -> Row:
        graph, false = self.outlines[slot.image].scene.graph, [caption.replacing(slot.target, word) for word in words]
        return captions.row(graph, list(caption.places), (setting, slot.target.skill, part), caption.text, false)

    def integration_rows(self, graphs: Sequence[SceneGraph], levels: Sequence[str], most: int | None) -> Iterator[Row]:
        """A primitive is replaced by one of its menu's false words or, where it has none, by one of the word lists'."""
        for graph in graphs:
            outline, stem = self.outlines[graph.image], f"{self.seed}/{graph.image}/integration"
            listed, false = Replacements(outline.scene, Counter()), {s.source: s.false for s in self.slots[graph.image]}
            pools = {primitive: false.get(primitive) or listed[primitive] for primitive in outline.primitives}
            shuffled = [level for level in Random(stem).sample(list(LEVELS), len(LEVELS)) if level in levels]
            for rows in islice(captions.in_turn(stem, shuffled, partial(self._integration, outline, pools)), most):
                yield from rows

    def _integration(
        self, outline: Outline, pools: dict[Primitive, list[str]], level: str, size: int, key: str
    ) -> Iterator[Row] | None:
        def part(primitive: Primitive) -> Caption:
            return write_sentences(outline, captions.alone(outline.scene, primitive), FRAMES[0])

        rng = Random(key)
        said = caption_plan(outline, [], lambda new: all(map(pools.get, outline.needs(new))), level, size, rng)
        if len(said) != size:
            self.tally["caption", _TOO_LITTLE] += 1
            return None
        whole = write_sentences(outline, said, rng.choice(FRAMES))
        words = {primitive: rng.choice(pools[primitive]) for primitive in said}
        return captions.integration_rows(outline.scene.graph, whole, words, part)

    def _swaps(self, skills: Sequence[str], per_image: float | None) -> Iterator[tuple[int, Slot, list[str]]]:
        """Each image's swaps in turn, numbered within its skill. A smaller `per_image` gives the first of them."""
        most = None if per_image is None else max(1, round(per_image * len(self.outlines)))
        found: dict[tuple[str, str], list[Swap]] = {(image, skill): [] for image in self.outlines for skill in skills}
        for skill in skills:
            for slot, words in self._drawn(skill)[:most]:
                found[slot.image, skill].append((slot, words))
        return ((number, *swap) for swaps in found.values() for number, swap in enumerate(swaps))

    def _draw(self, skill: str) -> list[Swap]:
        """By the strictest rule that leaves enough to ask about."""
        slots = [slot for each in self.slots.values() for slot in each if slot.target.skill == skill]
        for rule in (Exchangeable, Capped, Draw):
            swaps = list(chain.from_iterable(islice(rule(slots, Random(f"{self.seed}/{skill}")).rounds(), ROUNDS)))
            if (asked := len({slot.key for slot, _ in swaps})) >= FEWEST_BALANCED:
                break
        if swaps and rule is Draw:
            warnings.warn(
                f"{len(self.outlines):,} graphs show too few {skill}s to balance their negatives, so wording alone may "
                "solve some of those trials. Use more graphs, or check with a blind baseline.",
                stacklevel=2,
            )
        self.tally[skill, "its word would be the answer too often, or has too few false rivals"] += len(slots) - asked
        return swaps


def caption_plan(
    outline: Outline, start: Sequence[Primitive], allowed: Allowed, level: str, size: int, rng: Random
) -> list[Primitive]:
    """At most `size` primitives of a level's kinds, the most salient first, or none if the graph lacks a kind."""
    kinds = LEVELS[level]
    waiting = {kind: list(filter(allowed, outline.candidates(kind, rng))) for kind in kinds}
    said = list(start)

    def add(kind: str) -> None:
        nonlocal said
        while waiting[kind]:
            grown = outline.extended(said, waiting[kind].pop(0))
            if grown and len(grown) <= size and count(grown, "object") <= MAX_OBJECTS:
                said = grown
                return

    for kind in reversed(kinds):
        if not count(said, kind):
            add(kind)
    if level_of(said) != level or len(said) > size:
        return []
    subject = max(waiting["object"], key=lambda each: outline.salience[each.owner], default=None)
    if subject and not any(each.owner == subject.owner for each in said):
        waiting["object"].insert(0, subject)
        add("object")
    while open_kinds := [kind for kind in kinds if waiting[kind]]:
        add(rng.choices(open_kinds, [1 if kind == "object" else 2 for kind in open_kinds])[0])
    return said


def ladder_plan(outline: Outline, slot: Slot, kind: str, rng: Random) -> list[list[Primitive]]:
    """Rungs that differ only in their primitives of one kind, from none added to all. None, if none can be added."""
    start = said = outline.needs(slot.target)
    for candidate in filter(slot.allows, outline.candidates(kind, rng)):
        grown = outline.extended(said, candidate)
        if grown and count(grown, kind) - count(start, kind) <= MOST_ADDED[kind]:
            said = grown
    added = [each for each in said if each.skill == kind and each not in start]
    base = [each for each in said if each not in added]
    steps = sorted({len(added) * rung // (RUNGS - 1) for rung in range(RUNGS)})
    return [base + added[:step] for step in steps] if added else []


def count(said: Sequence[Primitive], kind: str) -> int:
    return sum(each.skill == kind for each in said)
