"""Put primitives into English, as one list for the paper's design or as sentences, and make trials of the result."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain, zip_longest
from random import Random
from typing import TypeVar

from vlmbook.composition.graphs import SceneGraph
from vlmbook.composition.tables import POOLED, SKILLS
from vlmbook.composition.writing.lexicon import english
from vlmbook.composition.writing.outline import Outline
from vlmbook.composition.writing.scenes import Primitive, Scene

Token = str | Primitive
Row = tuple[object, ...]  # a value for each of `COLUMNS`
Frame = tuple[str, str, str]  # what opens a caption, and the words before and after the objects that are merely there
Plan = TypeVar("Plan")

COMPLEXITIES = range(2, 13)
ARTICLES = ("a", "an", "A", "An")
LEADING_OBJECTS = 3  # A longer list of bare objects is split after its first two.
OPENINGS = ("a photo of", "a picture of", "this photo shows", "the image shows", "this is a photo of")
RESTS = (", with", ". The picture also includes", ". The scene also has", ". You can also see")
FRAMES = [(opening, rest, "also in view" if rest == ", with" else "") for opening in OPENINGS for rest in RESTS]
_SENTENCE_START = re.compile(r"(?:^|(?<=\. ))[a-z]")


class Caption:
    """A text that knows where each of its primitives stands, so that one can be replaced."""

    def __init__(self, tokens: Sequence[Token], capitals: bool = False) -> None:
        self._words, self._capitals = [token if isinstance(token, str) else token.word for token in tokens], capitals
        self.places = {token: place for place, token in enumerate(tokens) if not isinstance(token, str)}
        for place in self.places.values():
            _agree(self._words, place)
        self.text = self._joined(self._words)

    def replacing(self, primitive: Primitive, word: str) -> str:
        """The same text with one primitive changed, and "a" or "an" to suit."""
        words, place = self._words.copy(), self.places[primitive]
        words[place] = word
        _agree(words, place)
        return self._joined(words)

    def position(self, primitive: Primitive) -> float:
        """Where a primitive stands among the caption's: 0 is first, 1 is last, and one that stands alone is at 0.5."""
        others = len(self.places) - 1
        return list(self.places).index(primitive) / others if others else 0.5

    def _joined(self, words: list[str]) -> str:
        text = " ".join(words).replace(" ,", ",").replace(" .", ".")
        return _SENTENCE_START.sub(lambda letter: letter[0].upper(), text) if self._capitals else text


def _agree(words: list[str], place: int) -> None:
    if place and words[place - 1] in ARTICLES:
        words[place - 1] = words[place - 1][0] + _article(words[place])[1:]


@lru_cache(maxsize=2**16)
def _article(word: str) -> str:
    first = word.split()[0]
    spelt_out = first in ("suv", "led") or (first.isalpha() and len(first) <= 3 and not set(first) & set("aeiouy"))
    return "an" if english().a(first[0] if spelt_out else first).startswith("an ") else "a"


def write(scene: Scene, primitives: Sequence[Primitive]) -> Caption:
    """Such as "There is a lamp and a man in a red coat holding a cup that is on a tray."

    A repeated relation is spelt out each time, so that a negative can change one of them and nothing else.
    """
    said = _Phrases(scene, primitives)

    def phrase(place: int) -> list[Token]:
        tokens = said.noun(place)
        # Prepositions come before participles, and a target with a clause of its own comes last.
        links = sorted(said.links[place], key=lambda link: (bool(said.links[link.target]), _is_verb(link.word)))
        if links and place in said.targets and _takes_verb(links[0]):
            tokens.append(f"that {said.verb(place)}")
        return tokens + _listed([[link, *phrase(link.target)] for link in links])

    # Lone objects come first, where they cannot be read as the target of a relation.
    heads = sorted(said.heads, key=lambda place: bool(said.links[place]))
    clauses = sum(bool(said.links[place]) for place in heads)
    return Caption([f"There {said.verb(heads[0])}", *_listed(list(map(phrase, heads)), last_comma=clauses > 1), "."])


@lru_cache(maxsize=256)  # one primitive recurs in many of a scene's captions
def write_alone(scene: Scene, primitive: Primitive) -> Caption:
    """The decomposed caption of one primitive, with just the objects that it needs."""
    return write(scene, alone(scene, primitive))


def alone(scene: Scene, primitive: Primitive) -> list[Primitive]:
    objects = [Primitive("object", scene.nouns[place].text, place) for place in primitive.places]
    return objects if primitive.skill == "object" else [*objects, primitive]


def write_sentences(
    outline: Outline, said: Sequence[Primitive], frame: Frame, order: Mapping[int, float] | None = None
) -> Caption:
    """A sentence for each subject that does or wears something, and one list of the other objects.

    `order` ranks the objects. By default those that do something lead, then those that wear something, and the most
    salient first. No word depends on what a primitive says, so the wording favours no replacement.
    """
    if order is None:
        doers = {each.owner for each in said if each.skill == "relation"}
        wearers = {outline.wearers.get(each.owner) for each in said}
        leading = sorted(outline.objects, key=lambda at: (at not in doers, at not in wearers, -outline.salience[at]))
        order = {place: rank for rank, place in enumerate(leading)}
    in_order = sorted(said, key=lambda each: order[each.target if each.skill == "relation" else each.owner])
    phrases, (opening, before_rest, after_rest) = _Phrases(outline.scene, in_order, outline.wearers), frame
    bare = [place for place in phrases.heads if not (phrases.links[place] or phrases.worn[place])]
    tokens: list[Token] = []
    for place in phrases.heads:
        if place not in bare:
            tokens += [".", *phrases.sentence(place)] if tokens else phrases.sentence(place, opening)
        elif place == bare[0]:
            rest = list(map(phrases.noun, bare))
            if not tokens:
                first = len(rest) if len(rest) <= LEADING_OBJECTS else 2
                tokens, rest = [opening, *_listed(rest[:first])], rest[first:]
            if rest:
                tokens += filter(None, [before_rest, *_listed(rest), after_rest])
    return Caption([*tokens, "."], capitals=True)


class _Phrases:
    """What is said of each object. The `heads` are those that are neither worn nor the target of a relation."""

    def __init__(self, scene: Scene, said: Sequence[Primitive], wearers: Mapping[int, int] | None = None) -> None:
        self.nouns, self.lexicon = scene.nouns, scene.lexicon
        self.objects = {each.owner: each for each in said if each.skill == "object"}
        self.adjectives: dict[int, list[Primitive]] = defaultdict(list)
        self.links: dict[int, list[Primitive]] = defaultdict(list)
        for each in said:
            if each.skill != "object":
                (self.adjectives if each.skill == "attribute" else self.links)[each.owner].append(each)
        self.targets = {each.target for each in said}
        self.worn: dict[int, list[int]] = defaultdict(list)
        self.heads: list[int] = []
        for place in (place for place in self.objects if place not in self.targets):
            wearer = wearers.get(place, -1) if wearers else -1
            (self.worn[wearer] if wearer in self.objects else self.heads).append(place)

    def noun(self, place: int) -> list[Token]:
        """Such as "a man in a red and white shirt"."""
        rank, number = self.lexicon.adjective_rank, self.nouns[place].number
        tokens: list[Token] = ["a"] if number == "singular" else ["the"] if number == "definite" else []
        ordered = sorted(self.adjectives[place], key=lambda adjective: rank(adjective.word) or 0)
        for previous, adjective in zip([None, *ordered], ordered, strict=False):
            tokens += ["and", adjective] if previous and rank(previous.word) == rank(adjective.word) else [adjective]
        tokens.append(self.objects[place])
        if worn := self.worn[place]:
            garments = all(self.lexicon.among(self.nouns[each], self.lexicon.garments) for each in worn)
            tokens += ["in" if garments else "with", *_listed(list(map(self.noun, worn)))]
        return tokens

    def verb(self, place: int) -> str:
        return "are" if self.nouns[place].number == "plural" else "is"

    def target(self, place: int) -> list[Token]:
        """One stands on "the grass", and leans against "the wall"."""
        tokens = self.noun(place)
        if self.lexicon.among(self.nouns[place], self.lexicon.settings):
            return ["the", *(tokens[1:] if tokens[0] in ("a", "the") else tokens)]
        return tokens

    def sentence(self, place: int, opening: str = "") -> list[Token]:
        """Such as "a man wearing a hat is riding a horse". Only a subject with no relation needs an opening."""
        links = self.links[place]
        clauses: list[list[Token]] = [[link, *self.target(link.target)] for link in links]
        if links and _takes_verb(links[-1]):
            return [*self.noun(place), *_listed(clauses[:-1]), self.verb(place), *clauses[-1]]
        return [opening or f"there {self.verb(place)} also", *self.noun(place), *_listed(clauses)]


def _listed(items: list[list[Token]], last_comma: bool = False) -> list[Token]:
    tokens: list[Token] = []
    for place, item in enumerate(items):
        if place:
            tokens.append("," if place < len(items) - 1 else ", and" if last_comma else "and")
        tokens += item
    return tokens


def _is_verb(predicate: str) -> bool:
    return predicate.split()[0].endswith("ing")


def _takes_verb(relation: Primitive) -> bool:
    return relation.word.split()[0] not in ("with", "of", "for")


def in_turn(stem: str, levels: Sequence[str], plan: Callable[[str, int, str], Plan | None]) -> Iterator[Plan]:
    """What `plan` makes of each level, complexity and seed. Levels take turns, at complexities in a random order."""

    def of_level(level: str) -> Iterator[Plan]:
        sizes = Random(f"{stem}/{level}").sample(COMPLEXITIES, len(COMPLEXITIES))
        return filter(None, (plan(level, size, f"{stem}/{level}/{size}") for size in sizes))

    return filter(None, chain.from_iterable(zip_longest(*map(of_level, levels))))


def level_of(said: Sequence[Primitive]) -> str:
    kinds = {each.skill for each in said}
    return "".join([kind[0].upper() for kind in SKILLS if kind in kinds])


def row(graph: SceneGraph, said: Sequence[Primitive], keys: tuple[str, str, int], text: str, false: list[str]) -> Row:
    """A trial on a caption that says these primitives. `keys` are its setting, skill and part."""
    counts, path = map([each.skill for each in said].count, SKILLS), graph.path and str(graph.path)
    return graph.image, level_of(said), len(said), *keys, *counts, text, false, path


def integration_rows(
    graph: SceneGraph, whole: Caption, words: dict[Primitive, str], part: Callable[[Primitive], Caption]
) -> Iterator[Row]:
    """A composed trial with a negative for each primitive's word, then a decomposed one with each of those swaps."""
    said, negatives = list(words), [whole.replacing(primitive, word) for primitive, word in words.items()]
    yield row(graph, said, ("composed", POOLED, 0), whole.text, negatives)
    for number, (primitive, word) in enumerate(words.items(), 1):
        short = part(primitive)
        yield row(graph, said, ("decomposed", primitive.skill, number), short.text, [short.replacing(primitive, word)])
