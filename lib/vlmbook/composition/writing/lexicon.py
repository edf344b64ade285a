"""What words mean: which can stand in for one another, and which overlap too much to make a caption false."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from itertools import permutations
from pathlib import Path
from typing import Any, NamedTuple

from vlmbook.composition.tables import COUNTS, NEGATIVES, SKILLS
from vlmbook.data.files import PathLike, existing_file
from vlmbook.data.manifests import read_yaml
from vlmbook.errors import InputError, unknown

WORDS = Path(__file__).with_name("words")
UNKNOWN_GROUP = "things"  # replaces an object that no list knows
ANIMATE = ("person", "animal")


class Noun(NamedTuple):
    text: str
    lemma: str
    number: str  # "singular", "plural", "mass" (no article) or "definite" (always "the")


class Menu(NamedTuple):
    """Words of which a picture seldom makes two true. With no `owners` or `targets`, it suits any noun."""

    name: str
    spellings: dict[str, str]  # a graph's word, and the menu's word for it
    owners: frozenset[str]
    targets: frozenset[str]
    predicates: frozenset[str]  # that suit every one of its objects


class Senses:
    """The groups of one kind of word, and which of its words imply which."""

    def __init__(self, groups: dict[str, str], broader: dict[str, str], same: Iterable[str] = ()) -> None:
        self.groups = {name: [entry.split("/")[0] for entry in split(words)] for name, words in groups.items()}
        self.homes: dict[str, list[str]] = defaultdict(list)
        self._near: dict[str, set[str]] = defaultdict(set)
        self._parents: dict[str, set[str]] = defaultdict(set)
        self._implied: dict[str, frozenset[str]] = {}
        for name, words in groups.items():
            for entry in split(words):
                self._know(entry, name)
        for entry in same:
            self._know(entry, None)
        for entry, narrower in broader.items():
            children = [word for item in split(narrower) for word in self._expand(item)]
            self._know(entry, next(iter(self.homes.get(children[0], [])), None))
            for child in children:
                self._parents[child].add(entry.split("/")[0])

    def _know(self, entry: str, group: str | None) -> None:
        words = entry.split("/")
        for word in words:
            self._near[word].update(words)
            self.homes[word] += [group] if group else []

    def _expand(self, item: str) -> list[str]:
        if item.startswith("@") and item[1:] not in self.groups:
            raise unknown("group of words", item[1:], self.groups)
        return self.groups[item[1:]] if item.startswith("@") else [item]

    def implied(self, word: str) -> frozenset[str]:
        """The word, its synonyms and all that is broader. A phrase implies its tail: "dark blue" is "blue"."""
        if word not in self._implied:
            found, pending = set(), tails(word)
            while pending:
                if (step := pending.pop()) not in found:
                    near = self._near.get(step, {step})
                    found |= near
                    pending += [tail for each in near for up in self._parents.get(each, ()) for tail in tails(up)]
            self._implied[word] = frozenset(found)
        return self._implied[word]

    def overlap(self, a: str, b: str) -> bool:
        return a in self.implied(b) or b in self.implied(a)


class Lexicon:
    """The built-in word lists, with those of a user's YAML file added."""

    def __init__(self, extra: dict[str, Any]) -> None:
        objects, attributes, relations = (_merged(read_yaml(WORDS / f"{n}.yml"), extra.get(n, {})) for n in COUNTS)
        families = objects["groups"]
        self.family_of = {group: family for family, groups in families.items() for group in groups}
        self.objects = Senses({g: words for f in families.values() for g, words in f.items()}, objects["broader"])
        self.attributes = Senses(attributes["groups"], attributes["broader"])
        self.relations = Senses(relations["groups"], relations["broader"], relations["same"])
        self.parts = {whole: split(parts) for whole, parts in objects["parts"].items()}
        self.suits: dict[str, list[str]] = attributes["suits"]
        if others := {group for groups in self.suits.values() for group in groups} - set(self.attributes.groups):
            raise unknown("group of attributes", others.pop(), self.attributes.groups)
        self.converses: dict[str, str] = relations["converses"] | {b: a for a, b in relations["converses"].items()}

        self._numbers = {word: number for number in ("mass", "plural", "definite") for word in split(objects[number])}
        self._singulars = {self.plural(word): word for word in self.objects.homes if word not in self._numbers}
        self._unsayable = {"attribute": split(attributes["unsayable"]), "relation": split(relations["unsayable"])}
        self._prepositions, self._rewritten = set(split(relations["prepositions"])), relations["rewritten"]
        self._verbs = {phrase.split()[0] for phrase in self.relations.homes}
        self._adjective_order = {group: place for place, group in enumerate(self.attributes.groups)}
        # Each is asked the same few thousand words millions of times.
        for method in ("noun", "plural", "group", "predicate", "adjective_rank"):
            setattr(self, method, cache(getattr(self, method)))
        self._read_menus(read_yaml(WORDS / "menus.yml"), _own_menus(extra))

    def _read_menus(self, lists: dict[str, Any], own: dict[str, Any]) -> None:
        """The natural design's menus, the user's first, and the words that its captions leave out."""
        self.menus: dict[str, list[Menu]] = {}
        for skill, kind in zip(SKILLS, COUNTS, strict=True):
            first = own.get(kind, {})
            self.menus[skill] = [self._menu(name, menu, lists) for name, menu in (first | lists[kind] | first).items()]
        self.near = {pair for line in lists["near"] for pair in permutations(split(line), 2)}
        self.likely: dict[str, set[str]] = defaultdict(set)
        for causes, words in lists["likely"].items():
            for cause in causes.split("/"):
                self.likely[cause].update(split(words))
        style = lists["style"]
        self.details, self.backdrops = self._nouns(style["details"]), self._nouns(style["backdrops"])
        self.garments, self.settings = self._nouns(style["garments"]), self._nouns(style["settings"])
        self.spellings: dict[str, str] = style["spellings"]
        awkward, homes = set(split(style["awkward"])), self.attributes.homes
        self.awkward = awkward | {word for word in homes if any(f"@{group}" in awkward for group in homes[word])}

    def _menu(self, name: str, menu: Mapping[str, str], lists: dict[str, Any]) -> Menu:
        same, spellings = {line.partition("/")[0]: line.split("/") for line in lists["same"]}, dict[str, str]()
        for entry in split(menu["words"]):
            words = entry.split("/")
            for word in words:
                spellings |= dict.fromkeys(same.get(word, [word]), words[0])
        predicates = frozenset(split(lists["style"]["neutral"]) + split(menu.get("after", "")))
        return Menu(name, spellings, self._nouns(menu.get("of", "")), self._nouns(menu.get("to", "")), predicates)

    def _nouns(self, listed: str) -> frozenset[str]:
        """The listed nouns, with every word of each "@group" or "@family"."""
        items, known = frozenset(split(listed)), self.objects.homes
        return items | {word for word in known if items & {f"@{self.group(word)}", f"@{self.family(word)}"}}

    def among(self, noun: Noun, words: frozenset[str]) -> bool:
        """Whether a noun is one of `words`, or a kind of one: a "polo shirt" is a "shirt", and a "hot dog" no "dog"."""
        for tail in tails(noun.lemma):
            if tail in words or tail in self.objects.homes:
                return tail in words
        return False

    def noun(self, name: str) -> Noun:
        words = _without(name.split(), ("a", "an", "the"), ()) or name.split()
        text = " ".join(words)
        for tail in tails(" ".join(words[: words.index("of", 1)]) if "of" in words[1:] else text):
            if tail in self._numbers:
                return Noun(text, text, self._numbers[tail])
            if tail in self.objects.homes:
                return Noun(text, text, "singular")
            if tail in self._singulars:
                before, _, after = text.rpartition(tail)
                return Noun(text, before + self._singulars[tail] + after, "plural")
        singular = bool(text) and not text.endswith(("ss", "us", "is")) and english().singular_noun(text)
        return Noun(text, singular, "plural") if singular and singular != text else Noun(text, text, "singular")

    def plural(self, lemma: str) -> str:
        return lemma if self._numbers.get(lemma) == "plural" else english().plural_noun(lemma)

    def group(self, lemma: str) -> str:
        known = (self.objects.homes.get(tail) for tail in tails(lemma))
        return next(filter(None, known), [UNKNOWN_GROUP])[0]

    def family(self, lemma: str) -> str:
        return self.family_of[self.group(lemma)]

    def adjective_rank(self, word: str) -> int | None:
        """Where an attribute stands among those before a noun. None if it cannot stand there ("looking down")."""
        first, *rest = word.split()
        if word in self._unsayable["attribute"] or (rest and (first.endswith("ing") or first in self._prepositions)):
            return None
        groups = next(filter(None, map(self.attributes.homes.get, tails(word))), None)
        if groups is None:
            return self._adjective_order["outlines"] if word.endswith(("ed", "ing")) else len(self._adjective_order)
        return self._adjective_order["colours" if "colours" in groups else groups[0]]

    def predicate(self, text: str) -> str | None:
        """A relation as it reads between two nouns: "wears a" is "wearing". None if it cannot stand there."""
        words = _without(text.split(), ("is", "are", "was", "were"), ("a", "an", "the"))
        if not words or words[0] in self._unsayable["relation"]:
            return None
        first = self._rewritten.get(words[0], words[0])
        if first not in self._prepositions | self._verbs and not first.endswith("ing") and first.isalpha():
            participle = english().present_participle(first)
            if participle in self._verbs or first.endswith("s"):
                first = participle
        words[0] = first
        fits = words[-1] in self._prepositions or len(words) == 1 or (len(words) == 2 and first.endswith("ing"))
        return " ".join(words) if fits or " ".join(words) in self.relations.homes else None


def load_lexicon(path: PathLike | None = None) -> Lexicon:
    if path is None:
        return _built_in()
    extra = read_yaml(existing_file(path))
    try:
        if others := extra.keys() - {*COUNTS, "menus"}:
            raise unknown("section", others.pop(), [*COUNTS, "menus"])
        return Lexicon(extra)
    except InputError as error:
        raise InputError(f"{path} is not a word list. {error}") from None
    except (AttributeError, TypeError, IndexError) as error:
        raise InputError(f"{path} is not a word list. Lay it out as the files in {WORDS} are.") from error


def _own_menus(extra: dict[str, Any]) -> dict[str, dict[str, dict[str, str]]]:
    """The user's menus or, if the file has none, each of its groups that has enough words for one."""
    if "menus" not in extra:
        families, *others = (extra.get(kind, {}).get("groups", {}) for kind in COUNTS)
        groups = [{name: words for family in families.values() for name, words in family.items()}, *others]
        return {
            kind: {f"own {name}": {"words": words} for name, words in own.items() if len(split(words)) > NEGATIVES}
            for kind, own in zip(COUNTS, groups, strict=True)
        }
    for kind, named in (menus := extra["menus"]).items():
        if kind not in COUNTS:
            raise unknown("kind of menu", kind, COUNTS)
        for name, menu in named.items():
            if len(split(menu.get("words", ""))) <= NEGATIVES:
                raise InputError(f"The menu {name!r} needs five or more `words`: a true one and four negatives.")
    return menus


@cache
def _built_in() -> Lexicon:
    return Lexicon({})


@cache
def english() -> Any:
    import inflect  # takes a second or more to import

    return inflect.engine()


def split(words: str | list[str]) -> list[str]:
    return [word for each in (words.split(",") if isinstance(words, str) else words) if (word := each.strip().lower())]


def tails(phrase: str) -> list[str]:
    words = phrase.split()
    return [" ".join(words[start:]) for start in range(len(words))]


def _without(words: list[str], leading: tuple[str, ...], trailing: tuple[str, ...]) -> list[str]:
    words = words[1:] if words and words[0] in leading else words
    return words[:-1] if words and words[-1] in trailing else words


def _merged(built_in: Any, extra: Any) -> Any:
    if isinstance(built_in, dict):
        return built_in | {key: _merged(built_in[key], new) if key in built_in else new for key, new in extra.items()}
    return split(built_in) + split(extra)
