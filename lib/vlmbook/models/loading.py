"""Every way to a model: from a spec, a network or any object that embeds, or by varying or mixing other models."""

import hashlib
import json
import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import starmap
from numbers import Real
from typing import Any, cast

import numpy as np
import pandas as pd

from vlmbook.data import drawn, provenance
from vlmbook.data.files import PathLike
from vlmbook.errors import InputError, listed, unknown
from vlmbook.models import specs
from vlmbook.models.conversations import Chat
from vlmbook.models.generative import GenerativeModel
from vlmbook.models.model import LanguageModel, Model, unit_rows
from vlmbook.models.multiple_choice import MultipleChoice
from vlmbook.models.recipe import CHANGES, OF_IMAGES, OF_TEXTS, Mixture, Recipe, Settings
from vlmbook.models.runner import Runner

# A clear lead in contrastive loss. On two SigLIPs the wrong mean costs 0.9 and 4.5 nats, and the wrong activation
# under 0.1, which these few pictures cannot tell from their own quirks.
_CLEAR_NATS, _CLEAR_ERRORS = 0.25, 3
_FIRST_SCALES = (1 / 0.07, 10)  # where open_clip starts the logit scale. Published models end near 100
_PRECISIONS = ("float32", "bfloat16", "float16")
_AS_WRITTEN: Settings = {"punctuation": True, "lowercase": False}

log = logging.getLogger("vlmbook")


def load_model(
    spec: str | Model | Callable,
    device: str = "auto",
    precision: str = "auto",
    *,
    name: str | None = None,
    source: str | None = None,
    classes: Sequence[str] | None = None,
    preprocess: Callable | None = None,
    tokenizer: Callable | None = None,
    processor: Callable | None = None,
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
        recipe = _as_trained(spec, device, precision) if isinstance(spec, str) else spec.runner.recipe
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
        return _model_on(_checked_runner(recipe, device, precision, like=spec), like=spec)
    runner = _checked_runner(_configured(recipe, tiling), device, precision)
    return GenerativeModel(runner, rule, blind_share).noted() if recipe.kind == "generative" else Model(runner)


def _as_trained(spec: str, device: str, precision: str) -> Recipe:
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


def _model_on(runner: Runner, like: object) -> Model:
    """The model that a runner serves. A generative one scores captions as `like` does."""
    if runner.recipe.kind != "generative":
        return Model(runner)
    if not isinstance(like, GenerativeModel):
        return GenerativeModel(runner).noted()
    model = GenerativeModel(runner, like.rule, like.blind_share).noted()
    return model if like.sees else model.blind


def _configured(recipe: Recipe, tiling: bool | None = None) -> Recipe:
    if recipe.kind != "generative":
        return recipe
    from vlmbook.models.adapters.generative import configured

    return configured(recipe, tiling)


def _checked_runner(recipe: Recipe, device: str, precision: str, like: object = None) -> Runner:
    """If `like` is a model, "auto" stands for its device and its precision."""
    if isinstance(like, Model):
        device = like.runner.device if device == "auto" else device
        precision = like.precision if precision == "auto" else precision
        if Runner(recipe, device, precision) == like.runner:
            return like.runner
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


def vary(model: Model, *, precision: str | None = None, name: str | None = None, **settings: bool | str) -> Model:
    """The same weights, run in another way. Stored rows that the change does not touch are reused.

    The settings are `lowercase`, `punctuation` (True keeps it), `attention_mask` (True hides SigLIP's padding),
    `resize` ("crop", "zoom", "squash" or "pad"), `interpolation` ("bicubic" or "bilinear") and `activation` ("gelu" or
    "quick_gelu"). One that would change nothing is an error.
    """
    if precision is not None and precision not in _PRECISIONS:
        raise unknown("precision", precision, _PRECISIONS)
    for setting, value in settings.items():
        if not (values := [each for known, each in CHANGES if known == setting]):
            raise unknown("setting", setting, [*OF_TEXTS, *OF_IMAGES, "activation", "precision"])
        if value not in values:
            raise InputError(f"{setting} cannot be {value!r}. Choose from: {', '.join(map(repr, values))}.")
        if (setting, value) not in _effective_changes(model):
            raise InputError(
                f"{setting}={value!r} changes nothing in {model.name}: it runs that way, or has no such setting. "
                "vlmbook.models.variants(model) lists the changes that apply."
            )
    labels = [CHANGES[change] for change in settings.items()] + ([precision] if precision else [])
    name = name or ", ".join([model.name, *labels])
    recipe = replace(model.runner.recipe, name=name, settings=model.runner.recipe.settings | settings)
    precision = precision or model.precision
    provenance.note_model(name, revision=recipe.revision, precision=precision, settings=json.dumps(recipe.settings))
    return _model_on(replace(model.runner, recipe=recipe, precision=precision), like=model)


def variants(model: Model) -> list[tuple[str, str, Model]]:
    """The model under each usual difference between two evaluations that changes it. Each loads when it is used.

    An item is a topic ("text", "image", "activation" or "precision"), a label, and the model.
    """
    effective = _effective_changes(model)
    choices: list[dict[str, Any]] = [{setting: value} for setting, value in effective]
    if all(change in effective for change in _AS_WRITTEN.items()):
        choices.append(_AS_WRITTEN)
    found = []
    for settings in choices:
        first, *_ = settings
        topic = "text" if first in OF_TEXTS else "image" if first in OF_IMAGES else first
        found.append((topic, " and ".join(CHANGES[change] for change in settings.items()), vary(model, **settings)))
    other = "bfloat16" if model.precision == "float32" else "float32"
    return [*found, ("precision", other, vary(model, precision=other))]


def _effective_changes(model: Model) -> list[tuple[str, bool | str]]:
    """Those that alter this model or its inputs."""
    key, count = json.dumps(list(CHANGES)), len(CHANGES)
    flags = model.runner.ask("variants", key, count, lambda adapter: list(starmap(adapter.is_changed_by, CHANGES)))
    return [change for change, flag in zip(CHANGES, flags, strict=True) if flag]


def interpolate(
    a: Model | str, b: Model | str, alpha: float, *, name: str = "", device: str = "auto", precision: str = "auto"
) -> Model:
    """A model whose weights are (1 - alpha) of `a`'s plus alpha of `b`'s: WiSE-FT (Wortsman et al., arXiv 2109.01903).

    `a` and `b` are models or specs of one architecture. The mixture has `a`'s preprocessing and, unless they are given,
    its device and precision.
    """
    if not isinstance(alpha, Real) or not 0 <= alpha <= 1:
        raise InputError(f"alpha is {alpha!r}. Give the second model's share of the weights, from 0 to 1.")
    first, second = _mixable(a, device), _mixable(b, device)
    _check_pair(first, second)
    alpha = round(float(alpha), 9)  # 0.1 * 3 is keyed as 0.3
    if alpha in (0, 1):  # an end of the path is that checkpoint, whose rows may be stored
        recipe = second if alpha else first
    else:
        members = [member.identity("facts", "float32") for member in (first, second)]
        revision = hashlib.sha256(json.dumps([members, alpha], sort_keys=True).encode()).hexdigest()
        mixture = Mixture(first, second, alpha)
        recipe = replace(first, revision=revision, location="", mixture=mixture, adapted=None, base=None, held=())
    name = name or f"{1 - alpha:.3g} {first.name} + {alpha:.3g} {second.name} (weights)"
    recipe = replace(recipe, name=name, source="Weight mixture", classes=first.classes or second.classes)
    return _model_on(_checked_runner(recipe, device, precision, like=a), like=a)


def _mixable(model: Model | str, device: str) -> Recipe:
    if not isinstance(model, Model | str):
        raise InputError(f"A {type(model).__name__} cannot be mixed as it is. Give it to vb.load_model first.")
    return model.runner.recipe if isinstance(model, Model) else _configured(_as_trained(model, device, "auto"))


def _check_pair(first: Recipe, second: Recipe) -> None:
    refusal = f"{first.name} and {second.name} cannot be mixed"
    if (first.family, first.kind) != (second.family, second.kind):
        raise InputError(
            f"{refusal}: they are different kinds of model, or from different libraries. "
            "Give a checkpoint and one that was fine-tuned from it."
        )
    if first.settings != second.settings:
        raise InputError(f"{refusal}: they were varied in different ways. Mix them first, then vary the mixture.")
    if first.classes and second.classes and first.classes != second.classes:
        raise InputError(
            f"{refusal}: the first's classes are {listed(first.classes)}, and the second's {listed(second.classes)}. "
            "Give both a head for the same classes, in the same order."
        )


def as_model(model: object) -> Model:
    """A model from `load_model` as it is; anything else with `embed_images` and `embed_texts`, wrapped to match.

    Such an object may also have `name`, `source`, `logit_scale` and `truncated`. Its rows are not stored.
    """
    if isinstance(model, Chat):
        return cast(Model, MultipleChoice(model))
    if hasattr(model, "kind") or hasattr(model, "score_pairs"):
        return cast(Model, model)
    if not (hasattr(model, "embed_images") and hasattr(model, "embed_texts")):
        raise InputError(f"A {type(model).__name__} cannot embed images and texts. Give it to vb.load_model first.")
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
        return self._rows(self.inner.embed_images, list(paths))

    def embed_texts(self, texts: Iterable[str]) -> np.ndarray:
        return self._rows(self.inner.embed_texts, list(texts))

    def _rows(self, embed: Callable, items: list) -> np.ndarray:
        rows = np.asarray(embed(items), np.float32)
        if rows.ndim != 2 or len(rows) != len(items):
            raise InputError(f"{self.name} must give one row for each of its {len(items):,} inputs, in order.")
        if not (finite := np.isfinite(rows).all(axis=1)).all():
            raise InputError(f"{self.name}'s embedding of {items[finite.argmin()]!r} is not finite. Try float32.")
        return unit_rows(rows)

    def score_pairs(self, paths: Iterable[PathLike], texts: Iterable[str]) -> np.ndarray:
        (image, images), (text, distinct) = (pd.factorize(np.array(list(each), object)) for each in (paths, texts))
        return np.einsum("ij,ij->i", self.embed_images(images)[image], self.embed_texts(distinct)[text])
