"""What is worth saying about a picture, and which of it goes together in a caption."""

from collections.abc import Iterable, Sequence
from random import Random

from vlmbook.composition.graphs import SceneGraph
from vlmbook.composition.writing.lexicon import ANIMATE, Lexicon
from vlmbook.composition.writing.scenes import Primitive, Scene

MAX_ADJECTIVES = 2  # before one noun
MAX_SUBJECTS = 2
MAX_LINKS = 2  # from one person or animal
MAX_WORN = 2  # of one person's clothes
# How readily a person names a thing of each family.
PROMINENCE = {"person": 5, "animal": 6, "ride": 4, "food": 3, "furniture": 3, "item": 2, "ground": 2, "place": 2}
MOVABLE = ("ride", "item", "food", "furniture", "fixture")


class Outline:
    """A graph's salient objects, and the attributes and relations that read well with them."""

    def __init__(self, graph: SceneGraph, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        self.scene = scene = Scene(graph, lexicon)
        self.families = [lexicon.family(noun.lemma) for noun in scene.nouns]
        self.drawn = set(self.families) == {"shape"}  # A drawn scene's graph is complete, and all of it is salient.
        links = dict.fromkeys(link for each in scene.links for link in each)
        self.wearers = self._wearers(links)
        places = [place for place in range(len(scene.nouns)) if self._worth_naming(place)]
        self.objects = {place: Primitive("object", scene.nouns[place].text, place) for place in places}
        self.attributes = [self._respelt(each) for at in places for each in scene.attributes[at] if self._suits(each)]
        self.relations = [self._respelt(link) for link in links if self._reads_well(link)]
        self.primitives = [*self.objects.values(), *self.attributes, *self.relations]
        self.salience = {place: self._salience(place) for place in places}

    def _wearers(self, links: Iterable[Primitive]) -> dict[int, int]:
        """Who has each piece of clothing on: as the graph says or, if it lists just one person, that one."""
        clothes = [place for place, family in enumerate(self.families) if family == "clothing"]
        people = [place for place, family in enumerate(self.families) if family == "person"]
        related = {end for link in links for end in (link.owner, link.target)}
        wearers = {place: people[0] for place in clothes if place not in related and len(people) == 1}
        for link in links:
            if link.word in ("wearing", "in") and link.owner in people and link.target in clothes:
                wearers[link.target] = link.owner
        return wearers

    def _worth_naming(self, place: int) -> bool:
        noun, details = self.scene.nouns[place], self.lexicon.details
        if self.drawn:
            return True
        if self.families[place] == "clothing":  # "boots" are worth naming, and "a boot" is not
            return place in self.wearers and noun.text not in details and self._worth_naming(self.wearers[place])
        return bool(noun.text) and noun.text not in details and not self.lexicon.among(noun, details)

    def _suits(self, attribute: Primitive) -> bool:
        word = attribute.word
        participle = word.endswith("ing") and word not in ("smiling", "laughing")
        skin = self.families[attribute.owner] == "person" and "colours" in self.lexicon.attributes.homes.get(word, ())
        return not (word in self.lexicon.awkward or participle or skin)

    def _respelt(self, primitive: Primitive) -> Primitive:
        return primitive._replace(word=self.lexicon.spellings.get(primitive.word, primitive.word))

    def _reads_well(self, link: Primitive) -> bool:
        if link.owner not in self.objects or link.target not in self.objects:
            return False
        subject, target = self.families[link.owner], self.families[link.target]
        if link.target in self.wearers or self.is_backdrop(link.owner):  # clothes are said as "a man in a coat"
            return False
        if link.word.startswith("playing") and self.scene.nouns[link.owner].lemma == "player":
            return False
        if link.word == "wearing":
            return subject in ANIMATE and target == "item" and not self.is_backdrop(link.target)
        if subject in ANIMATE or self.drawn:
            return True
        one_thing = subject in MOVABLE and self.scene.nouns[link.owner].number == "singular"
        return one_thing and target not in ANIMATE and not link.word.startswith("standing")

    def is_backdrop(self, place: int) -> bool:
        return self.lexicon.among(self.scene.nouns[place], self.lexicon.backdrops)

    def _salience(self, place: int) -> float:
        """Higher for what a person would name first: living things, what the graph says most about, and large boxes."""
        facts = len(self.scene.links[place]) + len(self.scene.attributes[place])
        areas = [(box.right - box.left) * (box.bottom - box.top) if box else 0 for box in self.scene.graph.boxes]
        size = (areas[place] / max(areas)) ** 0.5 if any(areas) else 0
        vague = self.scene.nouns[place].lemma == "person"
        return PROMINENCE.get(self.families[place], 1) + min(facts, 6) / 2 + 3 * size - vague

    def needs(self, primitive: Primitive) -> list[Primitive]:
        """The primitive, after the objects without which it cannot be said."""
        wearers = [self.wearers[place] for place in primitive.places if place in self.wearers]
        objects = [self.objects[place] for place in dict.fromkeys(wearers + primitive.places)]
        return [*(objects[:-1] if primitive.skill == "object" else objects), primitive]

    def extended(self, said: Sequence[Primitive], primitive: Primitive) -> list[Primitive] | None:
        """What is said, with one more primitive and what it needs. None if the caption would not read clearly."""
        grown = list(said)
        for each in self.needs(primitive):
            if each.skill == "object" and any(other.skill == "object" and other.owner == each.owner for other in grown):
                continue
            if not self._fits(grown, each):
                return None
            grown.append(each)
        return grown if len(grown) > len(said) else None

    def _fits(self, said: Sequence[Primitive], new: Primitive) -> bool:
        alike = [each for each in said if each.skill == new.skill]
        if new.skill == "object":
            wearer = self.wearers.get(new.owner)
            worn = sum(wearer is not None and self.wearers.get(each.owner) == wearer for each in alike)
            nouns, overlap = self.scene.nouns, self.lexicon.objects.overlap  # "a man" and "a person" may be one
            return worn < MAX_WORN and not any(overlap(nouns[new.owner].lemma, nouns[old.owner].lemma) for old in alike)
        siblings = [each for each in alike if each.owner == new.owner]
        if new.skill == "attribute":
            rank, overlap = self.lexicon.adjective_rank, self.lexicon.attributes.overlap
            clashes = (rank(each.word) == rank(new.word) or overlap(each.word, new.word) for each in siblings)
            return len(siblings) < MAX_ADJECTIVES and not any(clashes)
        # No object is a target twice, or both a subject and a target, and no subject repeats a predicate.
        targets, subjects = {each.target for each in alike}, {each.owner for each in alike}
        if new.target in targets | subjects or new.owner in targets or new.owner == new.target:
            return False
        if new.owner not in subjects and len(subjects) == MAX_SUBJECTS:
            return False
        most = MAX_LINKS if self.drawn or self.families[new.owner] in ANIMATE else 1
        return len(siblings) < most and all(each.word != new.word for each in siblings)

    def candidates(self, skill: str, rng: Random) -> list[Primitive]:
        """The primitives of one kind, in a random order that favours the salient."""
        if skill == "object":
            found = [each for place, each in self.objects.items() if not self.is_backdrop(place)]
        elif skill == "attribute":
            found = [each for each in self.attributes if each.owner in self.wearers or not self.is_backdrop(each.owner)]
        else:
            found = self.relations
        return sorted(found, key=lambda each: -self.salience[each.owner] - 3 * rng.random())
