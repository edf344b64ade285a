"""The menus that replacements come from, and the words that a caption leaves out."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from itertools import permutations

from vlmbook.composition.writing.lexicon import WORDS, Lexicon, Noun, load_lexicon, split, tails
from vlmbook.data.files import PathLike
from vlmbook.data.manifests import read_yaml

BY_BOXES = "by boxes"


@dataclass(frozen=True, eq=False)
class Menu:
    """Words that can take one another's place. With no `owners` or `targets`, it suits any noun."""

    name: str
    spellings: dict[str, str]  # a graph's word, and the menu's word for it
    owners: frozenset[str]
    targets: frozenset[str]
    predicates: frozenset[str]  # that suit every one of its objects

    @property
    def words(self) -> list[str]:
        return list(dict.fromkeys(self.spellings.values()))


class Vocabulary:
    """The built-in menus, after those of the user's word list."""

    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        lists = read_yaml(WORDS / "menus.yml")
        for kind, menus in lexicon.own_menus.items():
            lists[kind] = menus | {name: menu for name, menu in lists[kind].items() if name not in menus}
        self._same = {line.partition("/")[0]: line.split("/") for line in lists["same"]}
        self._neutral = split(lists["style"]["neutral"])
        self.menus = {
            skill: [self._menu(name, menu) for name, menu in lists[f"{skill}s"].items()]
            for skill in ("object", "attribute", "relation")
        }
        self.near: dict[str, set[str]] = defaultdict(set)
        for line in lists["near"]:
            for word, other in permutations(split(line), 2):
                self.near[word].add(other)
        self.likely: dict[str, set[str]] = defaultdict(set)
        for causes, words in lists["likely"].items():
            for cause in causes.split("/"):
                self.likely[cause].update(split(words))
        style = lists["style"]
        self.details, self.backdrops = self._nouns(style["details"]), self._nouns(style["backdrops"])
        self.garments, self.settings = self._nouns(style["garments"]), self._nouns(style["settings"])
        self.awkward = self._adjectives(style["awkward"])
        self.spellings: dict[str, str] = style["spellings"]

    def _menu(self, name: str, menu: Mapping[str, str]) -> Menu:
        spellings: dict[str, str] = {}
        for entry in split(menu["words"]):
            words = entry.split("/")
            for word in words:
                spellings |= dict.fromkeys(self._same.get(word, [word]), words[0])
        owners, targets = self._nouns(menu.get("of", "")), self._nouns(menu.get("to", ""))
        return Menu(name, spellings, owners, targets, frozenset([*self._neutral, *split(menu.get("after", ""))]))

    def _nouns(self, listed: str) -> frozenset[str]:
        """The listed nouns, with every word of each "@group" or "@family"."""
        lexicon, items = self.lexicon, set(split(listed))
        known = lexicon.objects.homes
        groups = {word: {f"@{lexicon.group(word)}", f"@{lexicon.family(word)}"} for word in known}
        return frozenset(items | {word for word in known if groups[word] & items})

    def _adjectives(self, listed: str) -> frozenset[str]:
        items, homes = set(split(listed)), self.lexicon.attributes.homes
        return frozenset(items | {word for word in homes if any(f"@{group}" in items for group in homes[word])})

    def among(self, noun: Noun, words: frozenset[str]) -> bool:
        """Whether a noun is one of `words`, or a kind of one: a "polo shirt" is a "shirt", and a "hot dog" no "dog"."""
        for tail in tails(noun.lemma):
            if tail in words or tail in self.lexicon.objects.homes:
                return tail in words
        return False


def load_vocabulary(path: PathLike | None = None) -> Vocabulary:
    return _built_in() if path is None else Vocabulary(load_lexicon(path))


@cache
def _built_in() -> Vocabulary:
    return Vocabulary(load_lexicon())
