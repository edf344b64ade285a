"""Draw negatives so that no word, and no rule that counts words, gives the answer away."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple, TypeVar

from vlmbook.composition.tables import NEGATIVES
from vlmbook.composition.writing.scenes import Primitive
from vlmbook.composition.writing.slots import Slot

CHOICES = NEGATIVES + 1
MAX_DEBT = NEGATIVES
MAX_CREDIT = 2 * NEGATIVES
WARM_UP = 4  # rounds that only settle the accounts
# These two were set so that GPT-2 is at chance on Tri-HE's relations. Counts this sparse flatter the truth's share.
ELSEWHERE = 0.3  # what a word's use outside the menu adds to its count
MOST_SHARE = 0.28

Item = TypeVar("Item")


class Swap(NamedTuple):
    slot: Slot
    words: list[str]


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
            self.uses.update(swap.slot.key for swap in swaps)
            yield swaps

    def _round(self) -> list[Swap]:
        swaps: list[Swap] = []
        waiting = sorted(self._shuffled(self.slots), key=lambda slot: self.uses[slot.key])
        while True:
            refused = []
            for slot in waiting:
                if words := self.negatives(slot):
                    swaps.append(Swap(slot, self._shuffled(words)))
                else:
                    refused.append(slot)
            if len(refused) == len(waiting):
                return self._shuffled(swaps)
            waiting = refused

    def _shuffled(self, items: Sequence[Item]) -> list[Item]:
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
