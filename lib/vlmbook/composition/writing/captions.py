"""Put primitives into English: one list for the paper's design, and sentences for the natural one."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from vlmbook.composition.writing.lexicon import english
from vlmbook.composition.writing.outline import Outline
from vlmbook.composition.writing.scenes import Primitive, Scene

Token = str | Primitive
ARTICLES = ("a", "an", "A", "An")
LEADING_OBJECTS = 3  # A longer list of bare objects is split after its first two.
_SENTENCE_START = re.compile(r"(?:^|(?<=\. ))[a-z]")


class Caption:
    """A sentence that knows where each of its primitives stands, so that one can be replaced."""

    def __init__(self, tokens: Sequence[Token]) -> None:
        self._words = [token if isinstance(token, str) else token.word for token in tokens]
        self.places = {token: place for place, token in enumerate(tokens) if not isinstance(token, str)}
        for place in self.places.values():
            _agree(self._words, place)
        self.text = _join(self._words)

    def replacing(self, primitive: Primitive, word: str) -> str:
        """The same sentence with one primitive changed, and "a" or "an" to suit."""
        words, place = self._words.copy(), self.places[primitive]
        words[place] = word
        _agree(words, place)
        return _join(words)


def write(scene: Scene, primitives: Sequence[Primitive]) -> Caption:
    """Such as "There is a lamp and a man in a red coat holding a cup that is on a tray."

    A repeated relation is spelt out each time, so that a negative can change one of them and nothing else.
    """
    objects = {p.owner: p for p in primitives if p.skill == "object"}
    adjectives: dict[int, list[Primitive]] = defaultdict(list)
    relations: dict[int, list[Primitive]] = defaultdict(list)
    for primitive in primitives:
        if primitive.skill != "object":
            (adjectives if primitive.skill == "attribute" else relations)[primitive.owner].append(primitive)
    targets = {p.target for p in primitives}

    def phrase(place: int) -> list[Token]:
        noun = scene.nouns[place]
        tokens = noun_phrase(scene, objects[place], adjectives[place])
        # Prepositions come before participles, and a target with a clause of its own comes last.
        links = sorted(relations.get(place, ()), key=lambda link: (link.target in relations, _is_verb(link.word)))
        if links and place in targets and links[0].word.split()[0] not in ("with", "of", "for"):
            tokens.append("that are" if noun.number == "plural" else "that is")
        return tokens + listed([[link, *phrase(link.target)] for link in links])

    # Lone objects come first, where they cannot be read as the target of a relation.
    heads = sorted((place for place in objects if place not in targets), key=relations.__contains__)
    opening = "There are" if scene.nouns[heads[0]].number == "plural" else "There is"
    clauses = sum(place in relations for place in heads)
    return Caption([opening, *listed(list(map(phrase, heads)), last_comma=clauses > 1), "."])


@lru_cache(maxsize=256)  # one primitive recurs in many of a scene's captions
def write_alone(scene: Scene, primitive: Primitive) -> Caption:
    """The decomposed caption of one primitive, with just the objects that it needs."""
    places = [primitive.owner, primitive.target] if primitive.skill == "relation" else [primitive.owner]
    objects = [Primitive("object", scene.nouns[place].text, place) for place in places]
    return write(scene, objects if primitive.skill == "object" else [*objects, primitive])


def noun_phrase(scene: Scene, thing: Primitive, adjectives: list[Primitive]) -> list[Token]:
    rank, number = scene.lexicon.adjective_rank, scene.nouns[thing.owner].number
    tokens: list[Token] = ["a"] if number == "singular" else ["the"] if number == "definite" else []
    ordered = sorted(adjectives, key=lambda adjective: rank(adjective.word) or 0)
    for previous, adjective in zip([None, *ordered], ordered, strict=False):
        if previous and rank(previous.word) == rank(adjective.word):
            tokens.append("and")
        tokens.append(adjective)
    return [*tokens, thing]


def listed(items: list[list[Token]], last_comma: bool = False) -> list[Token]:
    tokens: list[Token] = []
    for place, item in enumerate(items):
        if place:
            tokens.append("," if place < len(items) - 1 else ", and" if last_comma else "and")
        tokens += item
    return tokens


def _is_verb(predicate: str) -> bool:
    return predicate.split()[0].endswith("ing")


def _agree(words: list[str], place: int) -> None:
    if place and words[place - 1] in ARTICLES:
        words[place - 1] = words[place - 1][0] + _article(words[place])[1:]


@lru_cache(maxsize=2**16)
def _article(word: str) -> str:
    first = word.split()[0]
    spelt_out = first in ("suv", "led") or (first.isalpha() and len(first) <= 3 and not set(first) & set("aeiouy"))
    return "an" if english().a(first[0] if spelt_out else first).startswith("an ") else "a"


def _join(words: list[str]) -> str:
    return " ".join(words).replace(" ,", ",").replace(" .", ".")


class Frame(NamedTuple):
    """The words that open a caption whose subject does nothing, and those around the objects that are merely there."""

    opening: str
    before_rest: str
    after_rest: str = ""


OPENINGS = ("a photo of", "a picture of", "this photo shows", "the image shows", "this is a photo of")
RESTS = (
    (", with", "also in view"),
    (". The picture also includes",),
    (". The scene also has",),
    (". You can also see",),
)
FRAMES = [Frame(opening, *rest) for opening in OPENINGS for rest in RESTS]


class Sentences(Caption):
    """A caption of one or more sentences, each of which starts with a capital."""

    def __init__(self, tokens: Sequence[Token]) -> None:
        super().__init__(tokens)
        self.text = _capitalised(self.text)

    def replacing(self, primitive: Primitive, word: str) -> str:
        return _capitalised(super().replacing(primitive, word))

    def position(self, primitive: Primitive) -> float:
        """Where a primitive stands among the caption's: 0 is first, 1 is last, and one that stands alone is at 0.5."""
        others = len(self.places) - 1
        return list(self.places).index(primitive) / others if others else 0.5


def write_sentences(
    outline: Outline, said: Sequence[Primitive], frame: Frame, order: Mapping[int, float] | None = None
) -> Sentences:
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
    phrases = _Phrases(outline, in_order)
    bare = [place for place in phrases.heads if not (phrases.links[place] or phrases.worn[place])]
    tokens: list[Token] = []
    for place in phrases.heads:
        if place not in bare:
            tokens += [".", *phrases.sentence(place, "there")] if tokens else phrases.sentence(place, frame.opening)
        elif place == bare[0]:
            rest = list(map(phrases.noun, bare))
            if not tokens:
                opening = len(rest) if len(rest) <= LEADING_OBJECTS else 2
                tokens, rest = [frame.opening, *listed(rest[:opening])], rest[opening:]
            if rest:
                tokens += filter(None, [frame.before_rest, *listed(rest), frame.after_rest])
    return Sentences([*tokens, "."])


class _Phrases:
    """What is said of each object."""

    def __init__(self, outline: Outline, said: Sequence[Primitive]) -> None:
        self.outline = outline
        self.objects = {each.owner: each for each in said if each.skill == "object"}
        self.adjectives: dict[int, list[Primitive]] = defaultdict(list)
        self.links: dict[int, list[Primitive]] = defaultdict(list)
        for each in said:
            if each.skill != "object":
                (self.adjectives if each.skill == "attribute" else self.links)[each.owner].append(each)
        targets = {each.target for each in said}
        self.worn: dict[int, list[int]] = defaultdict(list)
        self.heads: list[int] = []
        for place in (place for place in self.objects if place not in targets):
            wearer = outline.wearers.get(place, -1)
            (self.worn[wearer] if wearer in self.objects else self.heads).append(place)

    def noun(self, place: int) -> list[Token]:
        """Such as "a man in a red shirt with a hat"."""
        scene, vocabulary = self.outline.scene, self.outline.vocabulary
        tokens = noun_phrase(scene, self.objects[place], self.adjectives[place])
        if worn := self.worn[place]:
            garments = all(vocabulary.among(scene.nouns[each], vocabulary.garments) for each in worn)
            tokens += ["in" if garments else "with", *listed(list(map(self.noun, worn)))]
        return tokens

    def target(self, place: int) -> list[Token]:
        """One stands on "the grass", and leans against "the wall"."""
        tokens = self.noun(place)
        if self.outline.vocabulary.among(self.outline.scene.nouns[place], self.outline.vocabulary.settings):
            return ["the", *(tokens[1:] if tokens[0] in ("a", "the") else tokens)]
        return tokens

    def sentence(self, place: int, opening: str) -> list[Token]:
        """Such as "a man wearing a hat is riding a horse". Only a subject with no relation needs the opening."""
        verb = "are" if self.outline.scene.nouns[place].number == "plural" else "is"
        links = self.links[place]
        clauses: list[list[Token]] = [[link, *self.target(link.target)] for link in links]
        if clauses and links[-1].word.split()[0] not in ("with", "of", "for"):
            return [*self.noun(place), *listed(clauses[:-1]), verb, *clauses[-1]]
        return [f"there {verb} also" if opening == "there" else opening, *self.noun(place), *listed(clauses)]


def _capitalised(text: str) -> str:
    return _SENTENCE_START.sub(lambda letter: letter[0].upper(), text)
