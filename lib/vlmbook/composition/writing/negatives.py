"""The natural design's negatives: which words are false in a primitive's place, and a draw that gives none away."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from random import Random
from typing import NamedTuple

from vlmbook.composition.graphs import Box
from vlmbook.composition.tables import NEGATIVES
from vlmbook.composition.writing.lexicon import UNKNOWN_GROUP, Menu
from vlmbook.composition.writing.outline import Outline
from vlmbook.composition.writing.scenes import Primitive, Replacements, Tally

BY_BOXES = "by boxes"  # the menu of spatial relations
# An object that has one of these has several colours, of which its graph names few.
PATTERNS = {"striped", "plaid", "checkered", "patterned", "floral", "dotted"}
MOTLEY = {"colorful", "multicolored", "rainbow colored", *PATTERNS}
# In a crowd, someone is usually doing each of these.
EVERYDAY = {"standing on", "walking on", "playing on", "next to", "behind", "looking at", "holding"}
MOST_ODDS = 2  # how many times as often a thing may stand beside the truth as beside its rivals
CHOICES = NEGATIVES + 1
MAX_DEBT = NEGATIVES
MAX_CREDIT = 2 * NEGATIVES
WARM_UP = 4  # rounds that only settle the accounts
# These two were set so that GPT-2 is at chance on Tri-HE's relations. Counts this sparse flatter the truth's share.
ELSEWHERE = 0.3  # what a word's use outside the menu adds to its count
MOST_SHARE = 0.28


class Slot(NamedTuple):
    """A primitive that a trial can ask about, with the words of its menu that are false of the picture."""

    image: str
    source: Primitive  # as the graph has it
    target: Primitive  # in the menu's word
    menu: Menu
    false: list[str]
    cues: frozenset[int] = frozenset()  # the places of objects that would give the target away

    @property
    def key(self) -> tuple[str, Primitive]:
        return self.image, self.source

    def allows(self, other: Primitive) -> bool:
        """Whether a caption may say `other` too, and read as well with each replacement as with the target."""
        if other == self.source or other.owner in self.cues or other.target in self.cues:
            return False
        if self.target.skill != "object" or self.target.owner not in (other.owner, other.target):
            return True
        return other.target == self.target.owner and other.word in self.menu.predicates


Swap = tuple[Slot, list[str]]  # a slot with its four negatives


class Slots:
    """The slots of one picture. `tally` counts the primitives that give none, by the reason."""

    def __init__(self, outline: Outline, tally: Tally) -> None:
        self.outline, self.tally = outline, tally
        self.scene, self.lexicon = outline.scene, outline.lexicon
        self.replacements = Replacements(self.scene, Counter())
        kinds = {kind for noun in self.scene.nouns for kind in self.lexicon.objects.implied(noun.lemma)}
        self.likely = {word for kind in kinds for word in self.lexicon.likely.get(kind, ())}

    def __iter__(self) -> Iterator[Slot]:
        asked = set()
        for source in self.outline.primitives:
            menu = self._menu(source)
            if menu is None:
                self.tally[source.skill, "no menu has its word in that place"] += 1
                continue
            target = source._replace(word=menu.spellings[source.word])
            nouns = tuple(self.scene.nouns[place].lemma for place in source.places)
            question = (source.skill, target.word, nouns[source.skill == "object" :])
            if question in asked:
                continue
            asked.add(question)
            if self._ambiguous(source, menu):
                self.tally[source.skill, "the picture has others that the same words could mean"] += 1
            else:
                yield Slot(self.scene.graph.image, source, target, menu, self._false(source, target.word, menu))

    def _menu(self, source: Primitive) -> Menu | None:
        owner = self.outline.wearers.get(source.owner, source.owner) if source.skill == "object" else source.owner
        boxes = self.scene.graph.boxes
        for menu in self.lexicon.menus[source.skill]:
            if source.word not in menu.spellings:
                continue
            suited = self._suits(owner, menu.owners) and self._suits(source.target, menu.targets)
            if suited and (menu.name != BY_BOXES or (boxes and boxes[source.owner] and boxes[source.target])):
                return menu
        return None

    def _suits(self, place: int, nouns: frozenset[str]) -> bool:
        return not nouns or self.lexicon.among(self.scene.nouns[place], nouns)

    def _ambiguous(self, source: Primitive, menu: Menu) -> bool:
        """Whether a negative may be true of another object that the graph says too little about."""
        if source.skill == "object":
            return False
        owners = self.replacements.could_be(source.owner)
        if source.skill == "attribute":
            motley = not self.outline.drawn and not MOTLEY.isdisjoint(self.scene.graph.objects[source.owner].attributes)
            return motley or len(owners) > 1
        return menu.name == BY_BOXES and len(owners) * len(self.replacements.could_be(source.target)) > 1

    def _crowded(self, relation: Primitive) -> bool:
        """Whether others like the subject may be doing something else there."""
        subjects, targets = (len(self.replacements.could_be(place)) for place in (relation.owner, relation.target))
        return subjects > 1 and (targets > 1 or self.outline.families[relation.target] == "ground")

    def _false(self, source: Primitive, truth: str, menu: Menu) -> list[str]:
        words = list(dict.fromkeys(menu.spellings.values()))
        if source.skill == "relation":
            stated = {menu.spellings.get(word, word) for word in self.replacements.between(source)}
            everyday = EVERYDAY if self._crowded(source) else set()
            words = [word for word in words if word not in stated | everyday]
        else:
            stated = {truth}
            self.replacements.suggested[source] = words
            words = [word for word in self.replacements[source] if word != truth]
        if menu.name == BY_BOXES:
            a, b = (self.scene.graph.boxes[place] for place in (source.owner, source.target))
            return [word for word in words if a and b and word in ruled_out(a, b)]
        if source.skill == "object":
            stated |= {menu.spellings.get(noun.lemma, noun.lemma) for noun in self.scene.nouns}
            words = [word for word in words if word not in self.likely and word not in stated]
        near = set() if self.outline.drawn else self.lexicon.near
        return [word for word in words if not any((word, true) in near for true in stated)]


def ruled_out(a: Box, b: Box) -> set[str]:
    """The words that are plainly false of `a` and `b`, as in "a is above b"."""
    gap = max(a.left - b.right, b.left - a.right, a.top - b.bottom, b.top - a.bottom, 0)
    size = max(a.right - a.left, a.bottom - a.top, b.right - b.left, b.bottom - b.top)
    rightwards = (a.left + a.right) - (b.left + b.right)
    downwards = (a.top + a.bottom) - (b.top + b.bottom)
    false = {
        "to the left of": rightwards >= 0,
        "to the right of": rightwards <= 0,
        "above": downwards >= 0,
        "below": downwards <= 0,
        "inside": gap > 0,
        "around": gap > 0,
        "next to": gap > size,
        "far from": gap < size / 2,
    }
    return {word for word, plainly in false.items() if plainly}


class Company:
    """What the graphs show beside each object that a trial can ask about."""

    def __init__(self, outlines: Mapping[str, Outline], slots: Mapping[str, Sequence[Slot]]) -> None:
        self.outlines = outlines
        self.pictures: Counter[str] = Counter()
        self.beside: dict[str, Counter[str]] = defaultdict(Counter)
        for image, outline in outlines.items():
            kinds = set().union(*_kinds(outline))
            for word in {slot.target.word for slot in slots[image] if slot.target.skill == "object"}:
                self.pictures[word] += 1
                self.beside[word].update(kinds)

    def with_cues(self, slot: Slot) -> Slot:
        """An object's slot, told which of the picture's other objects a caption must leave out."""
        if slot.target.skill != "object":
            return slot
        outline = self.outlines[slot.image]
        cues = {place for place, kinds in enumerate(_kinds(outline)) if self._keeps_company(kinds, slot)}
        cues.discard(max(outline.objects, key=outline.salience.__getitem__, default=-1))  # the main subject
        cues |= {place for place in outline.objects if _hints(outline, place, slot.target.word)}
        cues -= {each.owner for each in outline.needs(slot.target)}
        cues |= {garment for garment, wearer in outline.wearers.items() if wearer in cues}
        return slot._replace(cues=frozenset(cues))

    def _keeps_company(self, kinds: set[str], slot: Slot) -> bool:
        """Judged on the other pictures, since in this one everything stands beside the truth."""
        truth = slot.target.word
        for kind in kinds:
            with_truth = (self.beside[truth][kind] - 1) / max(self.pictures[truth] - 1, 1)
            rivals = sum(self.pictures[word] for word in slot.false)
            with_rivals = sum(self.beside[word][kind] for word in slot.false) / max(rivals, 1)
            if with_truth > MOST_ODDS * with_rivals:
                return True
        return False


def _kinds(outline: Outline) -> list[set[str]]:
    """Each object's name and its group, by which what is seen of the ocean also holds for the sea."""
    group = outline.lexicon.group
    return [{noun.lemma, group(noun.lemma)} - {UNKNOWN_GROUP} for noun in outline.scene.nouns]


def _hints(outline: Outline, place: int, word: str) -> bool:
    """Whether an object's name holds the word, as "skateboarder" does, or the word lists expect the word beside it."""
    name, likely = outline.scene.nouns[place].lemma, outline.lexicon.likely
    kinds = outline.lexicon.objects.implied(name)
    return word in name or any(word in likely.get(kind, ()) for kind in kinds)


class Draw:
    """Any four false words for each slot, with no account kept."""

    def __init__(self, slots: Sequence[Slot], rng: Random) -> None:
        self.slots = [slot for slot in slots if len(slot.false) >= NEGATIVES]
        self.rng = rng
        self.in_menu = Counter((slot.menu.name, slot.target.word) for slot in slots)
        self.debts: dict[object, float] = defaultdict(float)
        self.uses: Counter[tuple[str, Primitive]] = Counter()

    def rounds(self) -> Iterator[list[Swap]]:
        """Round after round of swaps, in each of which a slot is used once at most. The least used go first."""
        for _ in range(WARM_UP):
            self._round()
        while swaps := self._round():
            self.uses.update(slot.key for slot, _ in swaps)
            yield swaps

    def _round(self) -> list[Swap]:
        swaps: list[Swap] = []
        waiting = sorted(self._shuffled(self.slots), key=lambda slot: self.uses[slot.key])
        while True:
            refused = []
            for slot in waiting:
                if words := self.negatives(slot):
                    swaps.append((slot, self._shuffled(words)))
                else:
                    refused.append(slot)
            if len(refused) == len(waiting):
                return self._shuffled(swaps)
            waiting = refused

    def _shuffled(self, items: list) -> list:
        return self.rng.sample(items, len(items))

    def negatives(self, slot: Slot) -> list[str]:
        """Four words, or none if the slot has to wait."""
        return self.rng.sample(slot.false, NEGATIVES)


class Exchangeable(Draw):
    """In each menu, each word is the answer one time in five that it is offered.

    Being the answer puts a word four offers in debt, and being a negative pays one. A word in debt is not the answer
    again, which caps those that dominate. A word in credit is not offered again, nor is one that is never true there.
    """

    def negatives(self, slot: Slot) -> list[str]:
        menu, debts = slot.menu.name, self.debts
        offered = [word for word in slot.false if self.in_menu[menu, word] and debts[menu, word] > -MAX_CREDIT]
        if debts[menu, slot.target.word] >= MAX_DEBT or len(offered) < NEGATIVES:
            return []
        offered.sort(key=lambda word: -debts[menu, word] - NEGATIVES * self.rng.random())
        debts[menu, slot.target.word] += NEGATIVES
        for word in offered[:NEGATIVES]:
            debts[menu, word] -= 1
        return offered[:NEGATIVES]


class Capped(Draw):
    """For graphs whose menus seldom show five words: negatives are the commonest false ones, and guessers are held.

    One guesser picks the menu's commonest phrase, and one the phrase with the most and commonest words. The
    third picks each in proportion to how common it is, as a language model roughly does. A trial that favours a
    guesser waits until others have gone against it.
    """

    def __init__(self, slots: Sequence[Slot], rng: Random) -> None:
        super().__init__(slots, rng)
        self.overall = Counter(slot.target.word for slot in slots)
        self.single_words = Counter(word for slot in slots for word in slot.source.word.split())

    def negatives(self, slot: Slot) -> list[str]:
        menu, truth = slot.menu.name, slot.target.word

        def commonness(phrase: str) -> float:
            return self.in_menu[menu, phrase] + ELSEWHERE * (1 + math.log1p(self.overall[phrase]))

        def by_words(phrase: str) -> float:
            return sum(math.log1p(self.single_words[word]) for word in phrase.split())

        false = sorted(slot.false, key=lambda phrase: -math.log(commonness(phrase)) - self.rng.random())[:NEGATIVES]
        excesses = {
            "in the menu": CHOICES * all(self.in_menu[menu, truth] > self.in_menu[menu, each] for each in false) - 1,
            "by words": CHOICES * (by_words(truth) > max(map(by_words, false))) - 1,
            "in proportion": CHOICES * (commonness(truth) / sum(map(commonness, [truth, *false])) - MOST_SHARE),
        }
        if any(excess > 0 and self.debts[guesser] >= MAX_DEBT for guesser, excess in excesses.items()):
            return []
        for guesser, excess in excesses.items():
            self.debts[guesser] = max(self.debts[guesser] + excess, -MAX_CREDIT)
        return false
