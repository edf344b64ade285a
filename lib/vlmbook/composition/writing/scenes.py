"""A graph's primitives in a caption's words, and for each the plausible replacements that the graph makes false."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import accumulate
from random import Random
from typing import NamedTuple

from vlmbook.composition.graphs import SceneGraph
from vlmbook.composition.tables import LEVELS
from vlmbook.composition.writing.lexicon import ANIMATE, Lexicon, Noun, Senses, tails

STEPS = 10
MAX_ADJECTIVES = 3  # before one noun
ENOUGH = 5  # A primitive with fewer replacements in its own group borrows from the next.

Tally = Counter[tuple[str, str]]  # how many were left out, by what they were and why


class Primitive(NamedTuple):
    """An object, an attribute of the object `owner`, or a relation from `owner` to `target`."""

    skill: str
    word: str
    owner: int
    target: int = -1

    @property
    def places(self) -> list[int]:
        return [self.owner] if self.target < 0 else [self.owner, self.target]


class Scene:
    """A graph's primitives in the words that a caption would use."""

    def __init__(self, graph: SceneGraph, lexicon: Lexicon) -> None:
        self.graph, self.lexicon = graph, lexicon
        self.nouns = [lexicon.noun(thing.name) for thing in graph.objects]
        self.attributes = [
            [Primitive("attribute", word, i) for word in thing.attributes if self._describes(word, i)]
            for i, thing in enumerate(graph.objects)
        ]
        self.links: list[list[Primitive]] = [[] for _ in graph.objects]
        self.unsayable = sum(len(thing.attributes) for thing in graph.objects) - sum(map(len, self.attributes))
        for subject, predicate, target in graph.relations:
            if phrase := lexicon.predicate(predicate):
                for end in (subject, target):
                    self.links[end].append(Primitive("relation", phrase, subject, target))
            else:
                self.unsayable += 1

        # "A man and a person" would not say whether there are two, so a caption names just one of such a pair.
        named = defaultdict(list)
        for i, noun in enumerate(self.nouns):
            named[noun.lemma].append(i)
        self._nameless = set(named.pop("", ()))
        self._namesakes: dict[str, set[int]] = defaultdict(set)
        for lemma, places in named.items():
            for other in lexicon.objects.implied(lemma) & named.keys():
                self._namesakes[lemma].update(named[other])
                self._namesakes[other].update(places)

    def _describes(self, word: str, owner: int) -> bool:
        return self.lexicon.adjective_rank(word) is not None and word not in self.nouns[owner].text.split()

    def sample(self, level: str, complexity: int, rng: Random) -> list[Primitive] | None:
        """Primitives from one walk, with the complexity split at random among the three counts.

        A caption may leave a walked relation unsaid. Otherwise relations would always number one less than objects,
        and no regression could tell their effects apart.
        """
        kinds = LEVELS[level]
        objects, attributes, relations = [], [], []
        for place, relation in self._walk(kinds, min(STEPS + 1, complexity - len(kinds) + 1), rng):
            objects.append(Primitive("object", self.nouns[place].text, place))
            attributes.append(self._adjectives(place, rng) if "attribute" in kinds else [])
            relations.append([relation] if relation and "relation" in kinds else [])

        least_a, least_r = int("attribute" in kinds), int("relation" in kinds)
        most = zip(accumulate(map(len, attributes)), accumulate(map(len, relations)), strict=True)
        splits = [
            (o, complexity - o - r, r)
            for o, (most_a, most_r) in enumerate(most, 1)
            for r in range(least_r, most_r + 1)
            if least_a <= complexity - o - r <= most_a
        ]
        if not splits:
            return None
        o, a, r = rng.choices(splits, [max(a, 1) * max(r, 1) for _, a, r in splits])[0]  # graphs are mostly objects
        return objects[:o] + _some(attributes[:o], a, rng) + _some(relations[:o], r, rng)

    def _walk(self, kinds: tuple[str, ...], length: int, rng: Random) -> Iterator[tuple[int, Primitive | None]]:
        """Objects, each with the relation that led to it. A walk that has nowhere left to go starts afresh."""
        barred = set(self._nameless)
        frontier: list[tuple[int, Primitive]] = []
        parents: dict[int, int] = {}
        for _ in range(length):
            step = None
            while frontier and step is None:
                place, relation = frontier.pop(rng.randrange(len(frontier)))
                if place not in barred and _reads_clearly(parents, relation):
                    step, parents[relation.target] = relation, relation.owner
            if step is None:
                free = [place for place in range(len(self.nouns)) if place not in barred]
                if not free:
                    return
                place = rng.choices(free, [self._appeal(place, kinds) for place in free])[0]
            barred |= self._namesakes[self.nouns[place].lemma]
            frontier += [(link.target if link.owner == place else link.owner, link) for link in self.links[place]]
            yield place, step

    def _appeal(self, place: int, kinds: tuple[str, ...]) -> int:
        """Walks start mostly at objects that have what the level needs."""
        has = {"attribute": self.attributes[place], "relation": self.links[place]}
        return 1 + 10 * sum(bool(has.get(kind)) for kind in kinds)

    def _adjectives(self, place: int, rng: Random) -> list[Primitive]:
        chosen: list[Primitive] = []
        for each in rng.sample(self.attributes[place], len(self.attributes[place])):
            if len(chosen) < MAX_ADJECTIVES and not any(self._jar(each.word, other.word) for other in chosen):
                chosen.append(each)
        return chosen

    def _jar(self, a: str, b: str) -> bool:
        """Whether two adjectives read badly together, as in "a large big dog" or "a standing eating dog"."""
        return self.lexicon.attributes.overlap(a, b) or (a.endswith("ing") and b.endswith("ing"))


def _reads_clearly(parents: dict[int, int], relation: Primitive) -> bool:
    """Whether one sentence can still name each object once: nothing is the target of two relations,
    and of a subject's targets only one, which is put last, has a clause of its own."""
    if relation.target in parents:
        return False
    parents = parents | {relation.target: relation.owner}
    subjects = set(parents.values())
    nested = [parent for child, parent in parents.items() if child in subjects]
    return len(nested) == len(set(nested))


def _some(lists: list[list[Primitive]], count: int, rng: Random) -> list[Primitive]:
    return rng.sample([primitive for each in lists for primitive in each], count) if count else []


class Replacements:
    """What each primitive of one scene may become. `tally` counts the words that were ruled out."""

    def __init__(self, scene: Scene, tally: Tally) -> None:
        self.scene, self.lexicon, self.tally = scene, scene.lexicon, tally
        self.suggested: dict[Primitive, list[str]] = {}  # a chat model's candidates, which stand in for the lexicon's
        self._pools: dict[Primitive, list[str]] = {}
        lexicon, graph = scene.lexicon, scene.graph
        self._names = [{lexicon.noun(name).lemma for name in (t.name, *t.aliases)} for t in graph.objects]
        self._kinds = [{kind for name in names for kind in lexicon.objects.implied(name)} for names in self._names]
        self._present = set().union(*self._names)
        self._implied = set().union(*self._kinds)
        self._implied.update(*[lexicon.parts[whole] for whole in self._implied & lexicon.parts.keys()])
        self._alike: dict[str, set[int]] = {}
        self._between: dict[int, dict[int, set[str]]] = defaultdict(lambda: defaultdict(set))
        for subject, predicate, target in graph.relations:
            phrase = lexicon.predicate(predicate) or predicate
            self._between[subject][target].add(phrase)
            for each in lexicon.relations.implied(phrase) & lexicon.converses.keys():
                self._between[target][subject].add(lexicon.converses[each])

    def __getitem__(self, primitive: Primitive) -> list[str]:
        if primitive not in self._pools:
            self._pools[primitive] = self._pool(primitive)
        return self._pools[primitive]

    def _candidates(self, primitive: Primitive) -> Iterator[Iterable[str]]:
        """Batches of candidates, the most plausible first."""
        lexicon, noun = self.lexicon, self.scene.nouns[primitive.owner]
        family = lexicon.family(noun.lemma)
        if primitive in self.suggested:
            yield self.suggested[primitive]
        elif primitive.skill == "object":
            kin = [group for group, each in lexicon.family_of.items() if each == family]
            for group in dict.fromkeys([lexicon.group(noun.lemma), *kin]):
                yield filter(None, (inflected(lexicon, word, noun) for word in lexicon.objects.groups[group]))
        elif primitive.skill == "attribute":
            homes = next(filter(None, map(lexicon.attributes.homes.get, tails(primitive.word))), [])
            suited = lexicon.suits.get(family, lexicon.suits["item"])
            own = [group for group in suited if group in homes][:1] or homes[:1]
            yield from (lexicon.attributes.groups[group] for group in dict.fromkeys(own + suited))
        else:
            target = lexicon.family(self.scene.nouns[primitive.target].lemma)
            if family == target == "shape":
                yield lexicon.relations.groups["shape"]
                return
            if (opposite := lexicon.converses.get(primitive.word)) and opposite in lexicon.relations.homes:
                yield [opposite]
            if family in ANIMATE and target != "shape":
                yield lexicon.relations.groups.get(target, [])
            yield lexicon.relations.groups["things"]

    def _pool(self, primitive: Primitive) -> list[str]:
        senses: Senses = getattr(self.lexicon, f"{primitive.skill}s")
        stated, implied = self._facts(primitive, senses)
        original = self._sense(primitive, primitive.word)
        pool, seen = [], {primitive.word}
        for batch in self._candidates(primitive):
            for word in batch:
                if word in seen:
                    continue
                seen.add(word)
                sense = self._sense(primitive, word)
                if senses.overlap(sense, original):
                    self.tally["replacement", "a synonym, hypernym, hyponym or plural of the original"] += 1
                elif sense in implied or not stated.isdisjoint(senses.implied(sense)) or _verb(word) in stated:
                    self.tally["replacement", "may be true in the image's graph"] += 1
                else:
                    pool.append(word)
            if len(pool) >= ENOUGH:
                break
        return pool

    def _sense(self, primitive: Primitive, word: str) -> str:
        return self.lexicon.noun(word).lemma if primitive.skill == "object" else word

    def _facts(self, primitive: Primitive, senses: Senses) -> tuple[set[str], set[str]]:
        """What the graph states in this primitive's place, of any object that its name could mean, and what follows."""
        if primitive.skill == "object":
            return self._present, self._implied
        if primitive.skill == "attribute":
            things = [self.scene.graph.objects[place] for place in self.could_be(primitive.owner)]
            phrases = {phrase for thing in things for phrase in (*thing.attributes, *thing.name.split()[:-1])}
            stated = phrases | {word for phrase in phrases for word in phrase.replace("-", " ").split()}
        else:
            stated = self.between(primitive)
        implied = set().union(*map(senses.implied, stated))
        if primitive.skill == "relation":  # "standing in" the grass is also "standing on" it
            stated |= {_verb(phrase) for phrase in stated if _verb(phrase)}
        return stated, implied

    def between(self, relation: Primitive) -> set[str]:
        """Every predicate that the graph states between objects that a relation's two names could mean."""
        stated: set[str] = set()
        for owner in self.could_be(relation.owner):
            for target in self.could_be(relation.target) & self._between[owner].keys():
                stated |= self._between[owner][target]
        return stated

    def could_be(self, place: int) -> set[int]:
        """The objects that this one's name could mean."""
        lemma = self.scene.nouns[place].lemma
        if lemma not in self._alike:
            kinds = self.lexicon.objects.implied(lemma)
            self._alike[lemma] = {
                i for i, names in enumerate(self._names) if lemma in self._kinds[i] or not kinds.isdisjoint(names)
            }
        return self._alike[lemma]


def inflected(lexicon: Lexicon, lemma: str, like: Noun) -> str | None:
    """A noun in the form that fits where another stands, or None if it would need another article or verb."""
    number = lexicon.noun(lemma).number
    if like.number == "plural" and number == "singular":
        plural = lexicon.plural(lemma)
        return plural if lexicon.noun(plural) == (plural, lemma, "plural") else None  # not "glasses" or "sheep"
    return lemma if number == like.number or (like.number == "definite" and number != "plural") else None


def _verb(phrase: str) -> str:
    """A mark for phrases that begin with the same participle, or "" for a phrase that begins with none."""
    first = phrase.partition(" ")[0]
    return f"{first} ..." if first.endswith("ing") else ""
