"""From what a user gives, be it a spec, a network or any object that embeds, to a model that the studies can call."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from vlmbook.data import drawn
from vlmbook.data.files import PathLike
from vlmbook.errors import InputError, listed
from vlmbook.models import specs
from vlmbook.models.conversations import Chat
from vlmbook.models.generative import GenerativeModel
from vlmbook.models.model import LanguageModel, Model
from vlmbook.models.multiple_choice import MultipleChoice
from vlmbook.models.recipe import Recipe
from vlmbook.models.runner import Runner

if TYPE_CHECKING:
    from torch import nn
    from transformers import BaseImageProcessor, ProcessorMixin

    from vlmbook.models.adapters.base import Transform
    from vlmbook.models.adapters.openclip import Tokenize

# A clear lead in contrastive loss. On two SigLIPs the wrong mean costs 0.9 and 4.5 nats, and the wrong activation
# under 0.1, which these few pictures cannot tell from their own quirks.
_CLEAR_NATS, _CLEAR_ERRORS = 0.25, 3
_FIRST_SCALES = (1 / 0.07, 10)  # where open_clip starts the logit scale. Published models end near 100

log = logging.getLogger("vlmbook")


def load_model(
    spec: "str | Model | nn.Module",
    device: str = "auto",
    precision: str = "auto",
    *,
    name: str | None = None,
    source: str | None = None,
    classes: Sequence[str] | None = None,
    preprocess: "Transform | None" = None,
    tokenizer: "Tokenize | None" = None,
    processor: "ProcessorMixin | BaseImageProcessor | None" = None,
    rule: str | None = None,
    blind_share: float | None = None,
    tiling: bool | None = None,
) -> Model:
    """A vision-language model, an image classifier or an image encoder.

    `spec` is a registry name, `open_clip:ARCH/TAG`, `open_clip:ARCH[@PARENT_TAG]/CHECKPOINT`, `hf:REPO_OR_FOLDER`,
    `timm:NAME` or `timm:ARCH/CHECKPOINT`, with `NAME=` in front to rename it. It may also be a network in memory:
    open_clip's with its `tokenizer`, transformers' with its `processor`, timm's, or any other with its `preprocess`.
    `source` names the pre-training data, and `classes` a classifier's outputs.
    `rule`, `blind_share` and `tiling` are for a generative model: see docs/generative.md.

    Weights are checked the first time that they are seen. After that they load only when the store lacks something.
    """
    generates = (rule, blind_share, tiling) != (None, None, None)
    if not isinstance(spec, str | Model):
        from vlmbook.models.in_memory import snapshot

        recipe = snapshot(spec, preprocess, tokenizer, processor, has_classes=classes is not None, generates=generates)
    elif preprocess is None and tokenizer is None and processor is None:
        recipe = as_trained(spec, device, precision) if isinstance(spec, str) else spec.runner.recipe
    else:
        raise InputError("preprocess=, tokenizer= and processor= go with a network in memory. Leave them out.")
    if generates and (recipe.kind != "generative" or isinstance(spec, Model)):
        raise InputError(
            f"{recipe.name} takes no rule=, blind_share= or tiling=. They go with the spec of a generative model."
        )

    recipe = replace(recipe, name=name or recipe.name, source=source or recipe.source)
    if classes is not None:
        recipe = _with_classes(recipe, classes)
    if isinstance(spec, Model):
        return _reloaded(spec, recipe, device, precision)
    if recipe.kind == "generative":
        from vlmbook.models.adapters.generative import configured

        recipe = configured(recipe, tiling)
    runner = _checked_runner(recipe, device, precision)
    return GenerativeModel(runner, rule, blind_share).noted() if recipe.kind == "generative" else Model(runner)


def as_trained(spec: str, device: str, precision: str) -> Recipe:
    """A spec's recipe. Weights do not show their activation or preprocessing, so a lone checkpoint is tried under each.

    The trial's rows are stored like any others, so a second load reaches the same choice without the weights.
    """
    named, ways = specs.resolve(spec), specs.candidates(spec)
    if len(ways) < 2:
        return named
    recipes = {way: replace(specs.resolve(way), name=named.name) for way in ways}
    captions, losses, matched = drawn.captioned(), {}, 0.0
    for way, recipe in recipes.items():
        model = Model(Runner.checked(recipe, device, precision))
        logits = model.logit_scale * model.embed_images(captions) @ model.embed_texts(captions.values()).T
        losses[way] = (np.logaddexp.reduce(logits, 0) + np.logaddexp.reduce(logits, 1)) / 2 - logits.diagonal()
        matched = max(matched, np.mean(logits.argmax(1) == np.arange(len(logits))))
    if matched < 0.25 and np.isclose(model.logit_scale, _FIRST_SCALES, rtol=0.02).any():
        log.warning(f"{named.name} looks untrained, so it is built as named: {next(iter(ways.values()))}.")
        return named
    best, *others = sorted(losses, key=lambda way: losses[way].mean())
    leads = np.array([losses[way] - losses[best] for way in others])
    needed = np.maximum(_CLEAR_NATS, _CLEAR_ERRORS * leads.std(axis=1, ddof=1) / len(captions) ** 0.5)
    if matched < 0.25 or (leads.mean(axis=1) < needed).any():
        raise InputError(
            f"Nothing beside {named.location} says how it was trained, and a trial on {len(captions)} pictures did not "
            "tell. Put the run's params.txt beside it, or name its parent: after the @, the tag that it was tuned "
            "from, or `default` if open_clip built it without one."
            + "".join(f"\n  {way}  ({described})" for way, described in ways.items())
        )
    log.warning(
        f"Nothing beside {named.location} says how it was trained. It is run as {best} ({ways[best]}), which fits "
        f"{len(captions)} pictures to their captions clearly best."
    )
    return recipes[best]


def model_on(runner: Runner, like: Model | None = None) -> Model:
    """The model that a runner serves. A generative one scores captions as `like` does."""
    if runner.recipe.kind != "generative":
        return Model(runner)
    if not isinstance(like, GenerativeModel):
        return GenerativeModel(runner).noted()
    model = GenerativeModel(runner, like.rule, like.blind_share if like.rule == "debiased" else None).noted()
    return model if like.sees else model.blind


def _reloaded(model: Model, recipe: Recipe, device: str, precision: str) -> Model:
    device = model.runner.device if device == "auto" else device
    precision = model.precision if precision == "auto" else precision
    if Runner(recipe, device, precision) == model.runner:
        return model
    return model_on(_checked_runner(recipe, device, precision), like=model)


def _checked_runner(recipe: Recipe, device: str, precision: str) -> Runner:
    runner = Runner.checked(recipe, device, precision)
    if recipe.classes and len(recipe.classes) != runner.facts.width:
        raise InputError(
            f"{recipe.name} has {runner.facts.width:,} outputs, but {len(recipe.classes):,} classes are named for it "
            f"({listed(recipe.classes)}). Name each output once, in order."
        )
    return runner


def _with_classes(recipe: Recipe, classes: Sequence[str]) -> Recipe:
    if recipe.kind != "classifier":
        raise InputError(f"{recipe.name} is not a classifier, so it has no classes to name. Leave classes= out.")
    if isinstance(classes, str | dict | set):
        raise InputError(f"classes= is a {type(classes).__name__}. Give a list of names, in the order of the outputs.")
    return replace(recipe, classes=tuple(map(str, classes)))


def load_language_model(repository: str, device: str = "auto", precision: str = "float32") -> LanguageModel:
    """A causal language model, from the hub or a folder. Half precision blurs close perplexities, hence the default."""
    recipe = specs.pretrained(repository.removeprefix("hf:"), family="language")
    return LanguageModel(Runner.checked(recipe, device, precision))


def load_sentence_encoder(repository: str, device: str = "auto", precision: str = "float32") -> Model:
    """A text encoder with mean pooling, such as MiniLM. Of a model's methods it has `embed_texts`."""
    recipe = specs.pretrained(repository.removeprefix("hf:"), family="sentence")
    return Model(Runner.checked(recipe, device, precision))


def as_model(model: object) -> Model:
    """A model from `load_model` as it is; anything else with `embed_images` and `embed_texts`, wrapped to match.

    Such an object may also have `name`, `source`, `logit_scale` and `truncated`. Its rows are not stored.
    """
    if isinstance(model, Chat):
        return cast(Model, MultipleChoice(model))
    if hasattr(model, "kind") or hasattr(model, "score_pairs"):
        return cast(Model, model)
    if not (hasattr(model, "embed_images") and hasattr(model, "embed_texts")):
        raise InputError(
            f"{type(model).__name__} objects cannot embed images and texts. Give it to vb.load_model first."
        )
    return cast(Model, _Embedder(model))


def score_and_flag(model: Model, paths: Sequence[PathLike], texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Any model's score for each pair, and whether the text was truncated, if the model can tell."""
    if isinstance(model, Model):
        return model.score_and_flag(paths, texts)
    inner = model.inner if isinstance(model, _Embedder) else model
    cut = inner.truncated(texts) if hasattr(inner, "truncated") else np.zeros(len(texts))
    return model.score_pairs(paths, texts), np.asarray(cut, bool)


class _Embedder:
    kind = "dual"

    def __init__(self, inner: Any) -> None:
        self.inner = inner
        self.name = getattr(inner, "name", type(inner).__name__)
        self.source = getattr(inner, "source", "unknown")
        self.logit_scale = float(getattr(inner, "logit_scale", 100.0))

    def embed_images(self, paths: Iterable[PathLike], *, border: int = 0) -> np.ndarray:
        if border:
            raise InputError(f"{self.name} cannot crop a border. Use a protocol without one, or vb.load_model.")
        return _unit(self.inner.embed_images(list(paths)))

    def embed_texts(self, texts: Iterable[str]) -> np.ndarray:
        return _unit(self.inner.embed_texts(list(texts)))

    def score_pairs(self, paths: Iterable[PathLike], texts: Iterable[str]) -> np.ndarray:
        (image, images), (text, distinct) = (pd.factorize(np.array(list(each), object)) for each in (paths, texts))
        return np.einsum("ij,ij->i", self.embed_images(images)[image], self.embed_texts(distinct)[text])


def _unit(rows: ArrayLike) -> np.ndarray:
    array = np.asarray(rows, np.float32)
    return array / np.linalg.norm(array, axis=1, keepdims=True).clip(min=1e-12)
