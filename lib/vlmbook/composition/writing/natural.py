"""The natural design: salient captions whose four negatives replace one primitive, balanced among the graphs."""

import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice, zip_longest
from random import Random

from vlmbook.composition.graphs import SceneGraph
from vlmbook.composition.tables import COUNTS, LEVELS, SKILLS
from vlmbook.composition.writing.captions import FRAMES, Sentences, write_sentences
from vlmbook.composition.writing.ledger import Capped, Draw, Exchangeable, Swap
from vlmbook.composition.writing.menus import Vocabulary
from vlmbook.composition.writing.outline import Outline
from vlmbook.composition.writing.paper import Tally
from vlmbook.composition.writing.scenes import Primitive, Replacements
from vlmbook.composition.writing.slots import Company, Slot, Slots
from vlmbook.progress import progress

ROUNDS = 12  # the most times that one primitive is asked about
FEWEST_BALANCED = 20  # primitives that a balanced draw must ask about
MAX_OBJECTS = 6
RUNGS = 3
MOST_ADDED = {"object": 6, "attribute": 5, "relation": 4}  # along a ladder
_TOO_LITTLE = "the graph has too little for the levels and complexities"

Row = dict[str, object]
Allowed = Callable[[Primitive], bool]


class Author:
    """Writes trials whose negatives are balanced among `graphs`, so an image's depend on the others too."""

    def __init__(self, graphs: Sequence[SceneGraph], vocabulary: Vocabulary, seed: int, tally: Tally) -> None:
        self.graphs, self.seed, self.tally = graphs, seed, tally
        outlined = progress(graphs, desc="writing trials", unit="graph")
        self.outlines = {graph.image: Outline(graph, vocabulary) for graph in outlined}
        slots = {image: list(Slots(outline, tally)) for image, outline in sorted(self.outlines.items())}
        company = Company(self.outlines, slots)
        self.slots = {image: list(map(company.with_cues, each)) for image, each in slots.items()}

    def skill_rows(self, levels: Sequence[str], complexities: Sequence[int], per_image: float | None) -> Iterator[Row]:
        skills = [skill for skill in SKILLS if any(skill in LEVELS[level] for level in levels)]
        for number, swap in self._swaps(skills, per_image):
            slot, outline = swap.slot, self.outlines[swap.slot.image]
            key = f"{self.seed}/{slot.image}/{slot.target.skill}/{number}"
            for level in Random(key).sample(list(LEVELS), len(LEVELS)):
                if level not in levels or slot.target.skill not in LEVELS[level]:
                    continue
                rng, start = Random(f"{key}/{level}"), outline.needs(slot.target)
                least = len(start) + sum(not count(start, kind) for kind in LEVELS[level])
                sizes = [size for size in sorted(complexities) if size >= least]
                said = caption_plan(outline, start, slot.allows, level, rng.choice(sizes), rng) if sizes else None
                if said and len(said) in complexities:
                    caption = write_sentences(outline, said, rng.choice(FRAMES))
                    yield _swapped(outline, said, caption, swap) | {"setting": "skill", "part": number}
                    break
            else:
                self.tally[f"{slot.target.skill} trial", _TOO_LITTLE] += 1

    def ladder_rows(self, per_image: float | None) -> Iterator[Row]:
        """For each swap, a ladder that adds its own kind of primitive, and one that adds another kind."""
        for number, swap in self._swaps(SKILLS, per_image):
            slot, outline, skill = swap.slot, self.outlines[swap.slot.image], swap.slot.target.skill
            rng = Random(f"{self.seed}/{slot.image}/{skill}/{number}/ladder")
            plans = {kind: ladder_plan(outline, slot, kind, rng) for kind in SKILLS}
            others = [kind for kind in SKILLS if kind != skill and plans[kind]]
            for kind in [skill, *rng.sample(others, min(1, len(others)))]:
                self.tally[f"{skill} ladder", "the graph has nothing of its kind to add"] += not plans[kind]
                frame, order = rng.choice(FRAMES), {place: rng.random() for place in outline.objects}
                names = {"ladder": f"{slot.image}/{skill} {number}/{kind}s", "adds": f"{kind}s"}
                keys = {"setting": "ladder", "part": len(SKILLS) * number + SKILLS.index(kind)}
                for said in plans[kind]:
                    yield _swapped(outline, said, write_sentences(outline, said, frame, order), swap) | keys | names

    def integration_rows(self, levels: Sequence[str], sizes: Sequence[int], per_image: int | None) -> Iterator[Row]:
        for graph in self.graphs:
            outline, stem = self.outlines[graph.image], f"{self.seed}/{graph.image}/integration"
            pools = _pools(outline, self.slots[graph.image])
            shuffled = [level for level in Random(stem).sample(list(LEVELS), len(LEVELS)) if level in levels]
            each_level = [self._plans(outline, pools, level, sizes, stem) for level in shuffled]
            in_turn = filter(None, chain.from_iterable(zip_longest(*each_level)))
            for said, rng in islice(in_turn, per_image):
                yield from _integration(outline, said, pools, rng)

    def _plans(
        self, outline: Outline, pools: dict[Primitive, list[str]], level: str, complexities: Sequence[int], stem: str
    ) -> Iterator[tuple[list[Primitive], Random]]:
        def replaceable(primitive: Primitive) -> bool:
            return all(pools[each] for each in outline.needs(primitive))

        sizes = sorted(set(complexities))
        for size in Random(f"{stem}/{level}").sample(sizes, len(sizes)):
            rng = Random(f"{stem}/{level}/{size}")
            said = caption_plan(outline, [], replaceable, level, size, rng)
            if said and len(said) == size:
                yield said, rng
            else:
                self.tally["caption", _TOO_LITTLE] += 1

    def _swaps(self, skills: Sequence[str], per_image: float | None) -> list[tuple[int, Swap]]:
        """Each image's swaps in turn, numbered within its skill. A smaller `per_image` gives the first of them."""
        most = None if per_image is None else max(1, round(per_image * len(self.graphs)))
        found: dict[str, list[tuple[int, Swap]]] = {graph.image: [] for graph in self.graphs}
        for skill in skills:
            slots = [slot for each in self.slots.values() for slot in each if slot.target.skill == skill]
            swaps = list(chain.from_iterable(self._rounds(slots, skill)))
            never_asked = len(slots) - len({swap.slot.key for swap in swaps})
            self.tally[skill, "its word would be the answer too often, or has too few false rivals"] += never_asked
            numbers: Counter[str] = Counter()
            for swap in swaps[:most]:
                found[swap.slot.image].append((numbers[swap.slot.image], swap))
                numbers[swap.slot.image] += 1
        return list(chain.from_iterable(found.values()))

    def _rounds(self, slots: Sequence[Slot], skill: str) -> list[list[Swap]]:
        for draw in (Exchangeable, Capped, Draw):
            rounds = list(islice(draw(slots, Random(f"{self.seed}/{skill}")).rounds(), ROUNDS))
            if len({swap.slot.key for swaps in rounds for swap in swaps}) >= FEWEST_BALANCED:
                break
        if rounds and draw is Draw:
            warnings.warn(
                f"{len(self.outlines):,} graphs show too few {skill}s to balance their negatives, so wording alone may "
                "solve some of those trials. Use more graphs, or check with a blind baseline.",
                stacklevel=2,
            )
        return rounds


def _row(outline: Outline, said: Sequence[Primitive], caption: str, negatives: list[str]) -> Row:
    graph = outline.scene.graph
    counts = {name: count(said, kind) for name, kind in zip(COUNTS, SKILLS, strict=True)}
    keys = {"image": graph.image, "level": level_of(said), "complexity": len(said)}
    return keys | counts | {"caption": caption, "negatives": negatives, "path": graph.path and str(graph.path)}


def _swapped(outline: Outline, said: Sequence[Primitive], caption: Sentences, swap: Swap) -> Row:
    target = swap.slot.target
    negatives = [caption.replacing(target, word) for word in swap.words]
    return _row(outline, said, caption.text, negatives) | {"skill": target.skill, "position": caption.position(target)}


def _pools(outline: Outline, slots: Sequence[Slot]) -> dict[Primitive, list[str]]:
    """What may replace each primitive: its menu's false words or, where it has no menu, those of the word lists."""
    listed = Replacements(outline.scene, Counter())
    menus = {slot.source: slot.false for slot in slots}
    primitives = [*outline.objects.values(), *outline.attributes, *outline.relations]
    return {primitive: menus.get(primitive) or listed[primitive] for primitive in primitives}


def _integration(
    outline: Outline, said: Sequence[Primitive], pools: dict[Primitive, list[str]], rng: Random
) -> Iterator[Row]:
    frame = rng.choice(FRAMES)
    words = {primitive: rng.choice(pools[primitive]) for primitive in said}
    whole = write_sentences(outline, said, frame)
    negatives = [whole.replacing(primitive, word) for primitive, word in words.items()]
    yield _row(outline, said, whole.text, negatives) | {"setting": "composed", "skill": "all", "part": 0}
    for part, (primitive, word) in enumerate(words.items(), 1):
        objects = [outline.objects[place] for place in (primitive.owner, primitive.target) if place >= 0]
        alone = write_sentences(outline, list(dict.fromkeys([*objects, primitive])), FRAMES[0])
        keys = {"setting": "decomposed", "skill": primitive.skill, "part": part}
        yield _row(outline, said, alone.text, [alone.replacing(primitive, word)]) | keys


def caption_plan(
    outline: Outline, start: Sequence[Primitive], allowed: Allowed, level: str, size: int, rng: Random
) -> list[Primitive] | None:
    """At most `size` primitives of a level's kinds, the most salient first. None if the graph lacks a kind."""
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
        return None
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


def level_of(said: Sequence[Primitive]) -> str:
    return "".join(kind[0].upper() for kind in SKILLS if count(said, kind))
