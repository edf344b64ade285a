"""A generative vision-language model as a scorer of captions and class names.

The store holds log-likelihoods, and a rule is arithmetic on them. So trying another rule repeats no work.
"""

import copy
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from vlmbook.data import provenance
from vlmbook.data.files import PathLike
from vlmbook.engine.store import text_keys
from vlmbook.errors import InputError, unknown
from vlmbook.models.model import Model, checked_texts, image_work, one_for_each, pair_work
from vlmbook.models.recipe import NO_IMAGE, Prompt, Work
from vlmbook.models.runner import Runner, stored_rows

RULES = ("sum", "mean", "debiased", "yes")
DEFAULT_RULE = "mean"  # docs/generative.md says what each is, and how the defaults were chosen
BLIND_SHARE = 0.5
NAME_BLIND_SHARE = 0.5

DESCRIBE = Prompt("Describe this image in one sentence.")
CONFIRM = Prompt('Does this figure show "{}"? Please answer yes or no.', "Yes")
NAME = Prompt("What is the main subject of this image? Answer with its name only.")


class Likelihoods(NamedTuple):
    """Of each text as an answer."""

    total: np.ndarray  # the sum of its tokens' log-probabilities
    tokens: np.ndarray
    end: np.ndarray  # the log-probability that the model then stops
    truncated: np.ndarray


class GenerativeModel(Model):
    """An image-text-to-text model from `load_model`. Its `kind` is "generative"."""

    def __init__(self, runner: Runner, rule: str | None = None, blind_share: float | None = None) -> None:
        super().__init__(runner)
        self.kind = "generative"
        self.rule = DEFAULT_RULE if rule is None else rule
        if self.rule not in RULES:
            raise unknown("rule", rule, RULES)
        if blind_share is not None and not (self.rule == "debiased" and 0 <= blind_share <= 1):
            raise InputError(f"blind_share is {blind_share}. It is a number from 0 to 1, for the rule 'debiased' only.")
        self.blind_share = (BLIND_SHARE if blind_share is None else blind_share) if self.rule == "debiased" else None
        self.tiling = bool(runner.recipe.options.get("tiling"))
        self.sees = True

    @property
    def protocol(self) -> str:
        """How captions are scored, in a few words for a table or a footer."""
        rule = f"debiased by {self.blind_share:g}" if self.rule == "debiased" else self.rule
        return f"likelihood ({rule})"

    def noted(self) -> "GenerativeModel":
        """This model, once its settings stand in the provenance of whatever is written next."""
        question = (CONFIRM if self.rule == "yes" else DESCRIBE).question
        settings = {
            "rule": self.protocol,
            "question": question,
            "class_names": f"{NAME.question} (debiased by {NAME_BLIND_SHARE:g})",
            "tiling": "on" if self.tiling else "off, if the model can do without",
        }
        provenance.note_model(self.name, revision=self.revision, precision=self.precision, **settings)
        return self

    def with_rule(self, rule: str, blind_share: float | None = None) -> "GenerativeModel":
        """The same weights and stored rows under another rule, which stands in its name."""
        other = GenerativeModel(self.runner, rule, blind_share)
        other.name = f"{self.runner.recipe.name}, {other.protocol}"
        return other.noted() if self.sees else other.blind

    @property
    def blind(self) -> "GenerativeModel":
        """The same model and rule with no image: what the words alone give away. It goes wherever this one does."""
        if not self.sees:
            return self
        other = copy.copy(self)
        other.name, other.sees = f"{self.name}, no image", False
        return other.noted()

    def score_and_flag(self, paths: Iterable[PathLike], texts: Iterable[str]) -> tuple[np.ndarray, np.ndarray]:
        """Each text's score for the image beside it under `rule`, and whether the text was truncated."""
        texts = checked_texts(texts)
        paths = one_for_each(paths, texts)
        return self._scores(paths if self.sees else None, texts)

    def score_texts(self, texts: Iterable[str]) -> np.ndarray:
        """Each text's score with no image. The rule "debiased" then ranks texts as "sum" does, and gives that."""
        return self._scores(None, checked_texts(texts))[0]

    def perplexity(self, texts: Iterable[str]) -> np.ndarray:
        """Each text's perplexity for each token, as a description of an image that is not shown."""
        blind = self.likelihoods(None, texts)
        return np.exp(-blind.total.astype(float) / blind.tokens)

    def truncated(self, texts: Iterable[str]) -> np.ndarray:
        """Whether each text is longer than the model's context, before an image takes its part of that."""
        return self.likelihoods(None, texts).truncated

    def likelihoods(
        self, paths: Iterable[PathLike] | None, texts: Iterable[str], prompt: Prompt = DESCRIBE
    ) -> Likelihoods:
        """The stored numbers that the rules are made of, for the image beside each text or, given None, for none."""
        texts = _with_words(texts)
        if paths is None:
            work = Work("answers", text_keys(texts), [(NO_IMAGE, text) for text in texts], prompt=prompt)
        else:
            work = pair_work("answers", paths, texts, prompt)
        [rows] = stored_rows([self.runner], work)
        total, tokens, end, cut = np.ascontiguousarray(rows.T)
        return Likelihoods(total, tokens.astype(int), end, cut > 0)

    def score_names(
        self, paths: Iterable[PathLike], names: Iterable[str], *, border: int = 0, template: str | None = None
    ) -> np.ndarray:
        """A logit for each image (rows) and class name (columns), from the name's likelihood as the whole answer.

        The end of the turn is part of the answer, so a name gains nothing by being the start of another. Half of its
        log-likelihood with no image is taken off, so a short or common name gains nothing by that.
        A `template`, such as "This is a sketch of a {}.", makes the answer a sentence that describes the image.
        """
        names = _with_words(names)
        if template is not None and "{}" not in template:
            raise InputError(f'The template {template!r} needs "{{}}" for the class name, as in "a photo of a {{}}".')
        prompt = NAME if template is None else Prompt(DESCRIBE.question, template)
        if not names:
            raise InputError("There are no class names to score. Give at least one.")
        distinct, column = np.unique(np.array(names, object), return_inverse=True)  # equal names tie exactly
        blind = self.likelihoods(None, distinct.tolist(), prompt)
        prior = blind.total + blind.end
        images = image_work(paths, border)
        if not self.sees:
            return np.tile(prior[column], (len(images.keys), 1))
        work = Work("choices", images.keys, images.items, border, prompt, tuple(distinct))
        [seen] = stored_rows([self.runner], work)
        return (seen - NAME_BLIND_SHARE * prior)[:, column]

    def _scores(self, paths: Iterable[PathLike] | None, texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
        self.noted()  # another model of this name may have been loaded since, under another rule
        seen = self.likelihoods(paths, texts, CONFIRM if self.rule == "yes" else DESCRIBE)
        self._report_truncation(seen.truncated)
        if self.rule == "mean":
            return seen.total / seen.tokens.astype(np.float32), seen.truncated
        if self.blind_share and paths is not None:
            return seen.total - self.blind_share * self.likelihoods(None, texts).total, seen.truncated
        return seen.total, seen.truncated


def _with_words(texts: Iterable[str]) -> list[str]:
    texts = checked_texts(texts)
    for index, text in enumerate(texts):
        if not text.strip():
            raise InputError(f"Text {index} is empty, so it has no likelihood. Fill it in or leave it out.")
    return texts
