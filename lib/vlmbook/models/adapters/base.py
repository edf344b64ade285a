"""What an adapter offers, and the check that a tuned path must pass before it is used."""

import copy
import logging
import string
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from PIL import Image, ImageOps
from torch import Tensor, nn
from torch.nn import functional as F

from vlmbook.engine.hardware import Runtime
from vlmbook.engine.layers import UnknownArchitecture
from vlmbook.errors import InputError
from vlmbook.models.recipe import SETTINGS, Recipe, Settings

Prepared = np.ndarray | dict[str, np.ndarray]  # one image, ready to be batched
Encode = Callable[[Any], Tensor]  # takes a list of prepared images, or rows of tokens
Transform = Callable[[Image.Image], Tensor]
Parts = tuple[Any, ...]  # a library's network, then the other arguments of its adapter's `attach`

# They share prefixes, end at different lengths, and one is the start of another.
PROBE_TEXTS = ["a photo of a red cube", "a photo of a red cube, beside two small dogs.", "a sketch"]
# They have one length, so a tokenizer that knows no word cannot tell them apart.
UNLIKE_TEXTS = ["a red dog", "a big cat", "a wet hen"]
_TOLERANCE = {torch.float32: 1e-3, torch.float16: 0.03, torch.bfloat16: 0.15}
_NO_PUNCTUATION = str.maketrans("_", " ", string.punctuation.replace("_", ""))
_ZOOM = 0.875  # ImageNet's custom: 224 pixels of 256

log = logging.getLogger("vlmbook")


class Adapter:
    """Turns images and texts into a model's inputs, on the CPU, and batches of those into rows, on the device.

    `encode_images` takes a list of what `prepare_image` returns. `encode_tokens` takes rows of what `tokenize` returns.
    An adapter sets those that its model has.
    """

    width: int  # numbers in a row
    logit_scale = 1.0
    shares_prefixes = False
    weight_bytes = 0
    image_tokens = 200  # an image's cost, for sizing batches
    encode_images: Encode
    encode_tokens: Encode
    head_input: Encode  # pooled image features as they are, where `encode_images` gives logits or scales them
    attach: Callable[..., None]  # takes what `load` returns, and sets all the above

    def __init__(self, recipe: Recipe, runtime: Runtime) -> None:
        self.recipe, self.name, self.runtime = recipe, recipe.name, runtime
        self.settings = recipe.settings
        self.activations: set[str] = set()
        self.tokens_in_batch = runtime.batch_tokens
        self.tuned: set[str] = set()  # the towers that run the tuned path

    @staticmethod
    def load(recipe: Recipe, runtime: Runtime) -> Parts:
        raise NotImplementedError

    def prepare_image(self, image: Image.Image) -> Prepared:
        raise NotImplementedError

    def tokenize(self, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Rows of tokens, as `engine.packing` holds them, and whether each text was cut to fit."""
        raise NotImplementedError

    def look_at(self, prepared: Prepared) -> Tensor:
        """For a matching head: the states of one image, for `match`."""
        raise NotImplementedError

    def match(self, image: Tensor, tokens: np.ndarray) -> Tensor:
        raise NotImplementedError

    @property
    def images_in_batch(self) -> int:
        return max(1, min(self.runtime.batch_tokens // self.image_tokens, 512))

    def probe_images(self) -> list[Prepared]:
        return [self.prepare_image(probe_image())]

    def probe_tokens(self) -> np.ndarray:
        return self.tokenize(PROBE_TEXTS)[0]

    def cleaned(self, texts: Sequence[str]) -> list[str]:
        return [_cleaned(text, self.settings) for text in texts] if self.settings else list(texts)

    def is_changed_by(self, setting: str, value: bool | str) -> bool:
        """Whether a setting would alter the network, or what a probe is turned into."""
        topic, _ = SETTINGS[setting]
        if topic == "activation":  # only CLIP's families are loaded with the one for the other
            return self.recipe.kind == "dual" and bool(self.activations - {value})
        if not hasattr(self, "encode_images" if topic == "image" else "encode_tokens"):
            return False
        twin = copy.copy(self)
        twin.settings = self.settings | {setting: value}
        return not np.array_equal(self._probe_inputs(topic), twin._probe_inputs(topic))

    def _probe_inputs(self, topic: str) -> np.ndarray:
        if topic == "text":
            return self.tokenize(["A Photo of a Dog, asleep."])[0]
        [prepared] = self.probe_images()
        return prepared["pixel_values"] if isinstance(prepared, dict) else prepared

    def check_rows(self) -> None:
        """Unlike inputs must give unlike, finite rows. A model that fails would be scored at chance without a word."""
        if hasattr(self, "encode_images"):
            images = [self.prepare_image(probe_image(seed)) for seed in range(2)]
            self._check_distinct(self.encode_images(images), "images", "its weights and its image preprocessing")
        if hasattr(self, "encode_tokens"):
            tokens, _ = self.tokenize(UNLIKE_TEXTS)
            check_tokens(tokens.tolist(), self.name)
            self._check_distinct(self.encode_tokens(tokens), "texts", "its weights, and that the tokenizer is its own")

    def _check_distinct(self, rows: Tensor, inputs: str, suspects: str) -> None:
        rows = rows.float()
        if not rows.isfinite().all():
            other = "" if self.runtime.dtype == torch.float32 else ", or use precision='float32'"
            raise InputError(f"{self.name} gave values that are not finite for {inputs}. Check its weights{other}.")
        if (rows - rows[0]).abs().max() <= 1e-6 * rows.abs().max():
            raise InputError(f"{self.name} gives different {inputs} the same output. Check {suspects}.")

    def fastest(self, tower: str, stock: Encode, tune: Callable[[], Encode], probe: object) -> Encode:
        """The tuned pass if it can be built and agrees with the stock pass on the probe; else the stock pass."""
        if self.recipe.layers:  # they are read from the library's own modules
            return stock
        expected = stock(probe).float()
        if not expected.isfinite().all():  # `check_rows` says so
            return stock
        try:
            tuned = tune()
            distances = (tuned(probe).float() - expected).norm(dim=1)
            error = float((distances / expected.norm(dim=1).clamp(min=1e-3)).max())
            if not error < _TOLERANCE[self.runtime.dtype]:
                raise UnknownArchitecture(f"the tuned pass differs from it by {error:.1%}")
        except (UnknownArchitecture, AttributeError, TypeError, RuntimeError) as fault:
            reason = fault if isinstance(fault, UnknownArchitecture) else "its layers are not of a known kind"
            log.warning(f"{self.name}: the {tower} tower runs its library's stock pass, which is slower: {reason}.")
            return stock
        self.tuned.add(tower)
        return tuned


def check_tokens(sequences: Sequence[Sequence[int]], model: str) -> None:
    """Takes the tokens of `UNLIKE_TEXTS`. Without its files, transformers builds a tokenizer that knows no word."""
    if all(sequence == sequences[0] for sequence in sequences):
        raise InputError(
            f"The tokenizer of {model} gives different texts the same tokens, so its vocabulary is empty "
            "or is another model's. Save the tokenizer that it was trained with beside the weights."
        )


def probe_image(seed: int = 0) -> Image.Image:
    noise = np.random.default_rng(seed).integers(256, size=(12, 16, 3), dtype=np.uint8)
    return Image.fromarray(noise).resize((320, 240), Image.Resampling.BICUBIC)


def probe_pixels(preprocessor: Transform) -> np.ndarray:
    """What a torchvision transform, or one of transformers' processors, makes of the probe image."""
    made = getattr(preprocessor, "image_processor", preprocessor)(probe_image())
    return np.asarray(made["pixel_values"] if isinstance(made, Mapping) else made)


def unit(rows: Tensor) -> Tensor:
    return F.normalize(rows.float(), dim=-1)


def with_parts(module: nn.Module, **parts: nn.Module) -> nn.Module:
    """A module like this one, sharing its weights, with some children replaced. The original stays as it is."""
    twin = copy.copy(module)
    twin._modules = module._modules | parts
    return twin


def _cleaned(text: str, settings: Settings) -> str:
    if not settings.get("punctuation", True):
        text = " ".join(text.translate(_NO_PUNCTUATION).split())
    return text.lower() if settings.get("lowercase") else text


def reframed(image: Image.Image, how: bool | str, shape: tuple[int, ...], resample: Image.Resampling) -> Image.Image:
    """An image brought to `shape`, height first, in one of the ways of the "resize" setting."""
    from torchvision.transforms.functional import center_crop, resize

    height, width = shape
    if how == "squash":
        return image.resize((width, height), resample)
    if how == "pad":
        return ImageOps.pad(image, (width, height), resample)
    side = int(max(shape) / _ZOOM) if how == "zoom" else max(shape)
    return center_crop(resize(image, side, int(resample)), shape)


class Pixels:
    """A torchvision transform, split so that threads do Pillow's part and the device does the arithmetic."""

    def __init__(self, transform: Transform, runtime: Runtime) -> None:
        self.runtime = runtime
        self.steps = list(getattr(transform, "transforms", [transform]))
        self.norm: list[Tensor] = []
        if [type(step).__name__.removeprefix("Maybe") for step in self.steps[-2:]] == ["ToTensor", "Normalize"]:
            *self.steps, _, norm = self.steps
            self.norm = [255 * torch.as_tensor(x, device=runtime.device).view(-1, 1, 1) for x in (norm.mean, norm.std)]

    def prepare(self, image: Image.Image, settings: Settings) -> np.ndarray:
        steps = self.steps
        if "interpolation" in settings:
            steps = [_resizing_by(step, settings["interpolation"]) for step in steps]
        if "resize" in settings and self.norm:
            modes = [step.interpolation.value for step in steps if hasattr(step, "interpolation")]
            resample = Image.Resampling[modes[0].upper() if modes else "BICUBIC"]
            return np.asarray(reframed(image, settings["resize"], self._shape, resample))
        for step in steps:
            image = step(image)
        return np.asarray(image)

    @cached_property
    def _shape(self) -> tuple[int, ...]:
        return self.prepare(probe_image(), {}).shape[:2]

    def batch(self, prepared: Sequence[Prepared]) -> Tensor:
        pixels = self.runtime.upload(np.stack([np.asarray(each) for each in prepared]))
        if not self.norm:
            return pixels
        mean, std = self.norm
        return ((pixels.permute(0, 3, 1, 2) - mean) / std).to(self.runtime.dtype)


def _resizing_by(step: Transform, interpolation: bool | str) -> Transform:
    from torchvision.transforms import InterpolationMode

    if not hasattr(step, "interpolation"):
        return step
    twin = copy.copy(step)
    vars(twin)["interpolation"] = InterpolationMode(interpolation)
    return twin
