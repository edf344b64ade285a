"""Models made from others: the same weights with a setting changed, and a mixture of two checkpoints' weights."""

import hashlib
import json
from contextlib import suppress
from dataclasses import replace
from numbers import Real
from typing import NamedTuple

import numpy as np

from vlmbook.data import provenance
from vlmbook.engine.store import text_keys
from vlmbook.errors import InputError, StorageError, listed, unknown
from vlmbook.models.loading import as_trained, model_on
from vlmbook.models.model import Model
from vlmbook.models.recipe import CHANGES, SETTINGS, Mixture, Recipe, Settings
from vlmbook.models.runner import Runner

_PRECISIONS = ("float32", "bfloat16", "float16")
_AS_WRITTEN: Settings = {"punctuation": True, "lowercase": False}


class Variant(NamedTuple):
    """A model with one thing changed. `topic` is "text", "image", "activation" or "precision"."""

    topic: str
    label: str
    model: Model


def vary(model: Model, *, precision: str | None = None, name: str | None = None, **settings: bool | str) -> Model:
    """The same weights, run in another way. Stored rows that the change does not touch are reused.

    The settings are `lowercase`, `punctuation` (True keeps it), `attention_mask` (True hides SigLIP's padding),
    `resize` ("crop", "zoom", "squash" or "pad"), `interpolation` ("bicubic" or "bilinear") and `activation` ("gelu" or
    "quick_gelu"). One that would change nothing is an error.
    """
    if precision is not None and precision not in _PRECISIONS:
        raise unknown("precision", precision, _PRECISIONS)
    for setting, value in settings.items():
        _check_setting(model, setting, value)
    runner = model.runner
    name = name or ", ".join([model.name, *_labels(settings), *([precision] if precision else [])])
    recipe = replace(runner.recipe, name=name, settings=runner.recipe.settings | settings)
    precision = precision or runner.precision
    provenance.note_model(name, revision=recipe.revision, precision=precision, settings=json.dumps(recipe.settings))
    return model_on(replace(runner, recipe=recipe, precision=precision), like=model)


def variants(model: Model) -> list[Variant]:
    """The model under each usual difference between two evaluations that changes it. Each loads when it is used."""
    effective = _effective_changes(model.runner)
    choices: list[Settings] = [{setting: value} for setting, value in effective]
    if all(change in effective for change in _AS_WRITTEN.items()):
        choices.append(_AS_WRITTEN)
    found = []
    for settings in choices:
        topic, _ = SETTINGS[next(iter(settings))]
        changed = vary(model, precision=None, name=None, **settings)
        found.append(Variant(topic, " and ".join(_labels(settings)), changed))
    other = "bfloat16" if model.precision == "float32" else "float32"
    return [*found, Variant("precision", other, vary(model, precision=other))]


def _labels(settings: Settings) -> list[str]:
    return [SETTINGS[setting][1][value] for setting, value in settings.items()]


def _check_setting(model: Model, setting: str, value: bool | str) -> None:
    if setting not in SETTINGS:
        raise unknown("setting", setting, [*SETTINGS, "precision"])
    _, values = SETTINGS[setting]
    if not isinstance(value, bool | str) or value not in values:
        raise InputError(f"{setting} cannot be {value!r}. Choose from: {', '.join(map(repr, values))}.")
    if (setting, value) not in _effective_changes(model.runner):
        raise InputError(
            f"{setting}={value!r} changes nothing in {model.name}: it runs that way already, or has no such setting. "
            "vlmbook.models.variants(model) lists the changes that apply."
        )


def _effective_changes(runner: Runner) -> list[tuple[str, bool | str]]:
    """Those that alter this model or its inputs. The answer is stored, so that a rerun loads no weights."""
    partition, key = runner.partition("variants"), text_keys([json.dumps(CHANGES)])
    flags = np.zeros((1, len(CHANGES)), np.float32)
    if not partition.read(key, flags).all():
        flags[0] = [runner.adapter.is_changed_by(setting, value) for setting, value in CHANGES]
        with suppress(StorageError):  # reported when there is real work to save
            partition.write(key, flags)
    return [change for change, flag in zip(CHANGES, flags[0], strict=True) if flag]


def interpolate(
    a: Model | str,
    b: Model | str,
    alpha: float,
    *,
    name: str | None = None,
    device: str | None = None,
    precision: str | None = None,
) -> Model:
    """A model whose weights are (1 - alpha) of `a`'s plus alpha of `b`'s: WiSE-FT (Wortsman et al., arXiv 2109.01903).

    `a` and `b` are models or specs of one architecture. The mixture has `a`'s preprocessing and, unless they are given,
    its device and precision.
    """
    if not isinstance(alpha, Real) or not 0 <= alpha <= 1:
        raise InputError(f"alpha is {alpha!r}. Give the second model's share of the weights, from 0 to 1.")
    first, second = (_recipe_of(model, device or "auto") for model in (a, b))
    mixture = Mixture(first, second, round(float(alpha), 9))  # 0.1 * 3 is keyed as 0.3
    _check_pair(first, second)
    if isinstance(a, Model):
        device, precision = device or a.runner.device, precision or a.precision
    recipe = _mixed_recipe(mixture)
    runner = Runner.checked(replace(recipe, name=name or recipe.name), device or "auto", precision or "auto")
    return model_on(runner, like=a if isinstance(a, Model) else None)


def _recipe_of(model: Model | str, device: str) -> Recipe:
    if isinstance(model, Model):
        return model.runner.recipe
    if not isinstance(model, str):
        raise InputError(f"A {type(model).__name__} cannot be mixed as it is. Give it to vb.load_model first.")
    return as_trained(model, device, "auto")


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


def _mixed_recipe(mixture: Mixture) -> Recipe:
    first, second, alpha = mixture
    if alpha in (0, 1):  # an end of the path is that checkpoint, whose rows may be stored
        recipe = second if alpha else first
    else:
        members = [member.identity("facts", "float32") for member in (first, second)]
        revision = hashlib.sha256(json.dumps([members, alpha], sort_keys=True).encode()).hexdigest()
        recipe = replace(first, revision=revision, location="", mixture=mixture, adapted=None, base=None, held=())
    name = f"{1 - alpha:.3g} {first.name} + {alpha:.3g} {second.name} (weights)"
    return replace(recipe, name=name, source="Weight mixture", classes=first.classes or second.classes)
