"""What an adapter offers, and the check that a tuned path must pass before it is used."""

import copy
import logging
import string
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from PIL import Image, ImageOps
from torch import Tensor, nn
from torch.nn import functional as F

from vlmbook.engine.hardware import Runtime
from vlmbook.engine.layers import UnknownArchitecture
from vlmbook.errors import InputError
from vlmbook.models.recipe import OF_IMAGES, Recipe

Prepared = np.ndarray | dict[str, np.ndarray]  # one image, ready to be batched
Encode = Callable[[Any], Tensor]  # takes a list of prepared images, or rows of tokens
Transform = Callable[[Image.Image], Tensor]
Tokenize = Callable[[list[str]], Tensor]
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

    An adapter has those of the callables below that its model needs.
    """

    load: Callable[[Recipe, Runtime], Parts]  # a static method
    attach: Callable[..., None]  # takes what `load` returns, and sets all that follows
    prepare_image: Callable[..., Prepared]
    encode_images: Encode  # takes a list of what `prepare_image` returns
    head_input: Encode  # pooled image features as they are, where `encode_images` gives logits or scales them
    tokenize: Callable[..., tuple[np.ndarray, np.ndarray]]  # rows as `packing` holds them, and which were cut to fit
    encode_tokens: Encode  # takes such rows
    width: int  # numbers in a row
    logit_scale = 1.0
    shares_prefixes = False
    weight_bytes = 0
    image_tokens = 200  # an image's cost, for sizing batches

    def __init__(self, recipe: Recipe, runtime: Runtime) -> None:
        self.recipe, self.name, self.runtime = recipe, recipe.name, runtime
        self.settings = recipe.settings
        self.activations: set[str] = set()
        self.tokens_in_batch = runtime.batch_tokens
        self.tuned: set[str] = set()  # the towers that run the tuned path

    @property
    def images_in_batch(self) -> int:
        return max(1, min(self.runtime.batch_tokens // self.image_tokens, 512))

    def probe_images(self) -> list[Prepared]:
        return [self.prepare_image(probe_image())]

    def probe_tokens(self) -> np.ndarray:
        return self.tokenize(PROBE_TEXTS)[0]

    def cleaned(self, texts: Sequence[str]) -> list[str]:
        if not self.settings.get("punctuation", True):
            texts = [" ".join(text.translate(_NO_PUNCTUATION).split()) for text in texts]
        return [text.lower() for text in texts] if self.settings.get("lowercase") else list(texts)

    def is_changed_by(self, setting: str, value: bool | str) -> bool:
        """Whether a setting would alter the network, or what a probe is turned into."""
        if setting == "activation":  # only CLIP's families are loaded with the one for the other
            return self.recipe.kind == "dual" and bool(self.activations - {value})
        twin = copy.copy(self)
        twin.settings = self.settings | {setting: value}
        if setting in OF_IMAGES:
            return hasattr(self, "encode_images") and not np.array_equal(self._probe_pixels(), twin._probe_pixels())
        texts = ["A Photo of a Dog, asleep."]
        return hasattr(self, "encode_tokens") and not np.array_equal(self.tokenize(texts)[0], twin.tokenize(texts)[0])

    def _probe_pixels(self) -> np.ndarray:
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


class Transformed(Adapter):
    """Its images go through a torchvision transform. Threads do Pillow's part, and the device does the arithmetic."""

    def use_transform(self, transform: Transform) -> None:
        self._steps = list(getattr(transform, "transforms", [transform]))
        self._norm: list[Tensor] = []
        if [type(step).__name__.removeprefix("Maybe") for step in self._steps[-2:]] == ["ToTensor", "Normalize"]:
            *self._steps, _, norm = self._steps
            self._shape, device = probe_pixels(transform).shape[1:], self.runtime.device
            self._norm = [255 * torch.as_tensor(x, device=device).view(-1, 1, 1) for x in (norm.mean, norm.std)]

    def prepare_image(self, image: Image.Image) -> np.ndarray:
        steps = self._steps
        if "interpolation" in self.settings:
            steps = [_resizing_by(step, self.settings["interpolation"]) for step in steps]
        if "resize" in self.settings and self._norm:
            modes = [step.interpolation.value for step in steps if hasattr(step, "interpolation")]
            resample = Image.Resampling[modes[0].upper() if modes else "BICUBIC"]
            return np.asarray(reframed(image, self.settings["resize"], self._shape, resample))
        for step in steps:
            image = step(image)
        return np.atleast_3d(image)  # a grey one has one channel

    def pixels(self, prepared: Sequence[np.ndarray]) -> Tensor:
        pixels = self.runtime.upload(np.stack(prepared))
        if not self._norm:
            return pixels
        mean, std = self._norm
        return ((pixels.permute(0, 3, 1, 2) - mean) / std).to(self.runtime.dtype)


def _resizing_by(step: Transform, interpolation: bool | str) -> Transform:
    from torchvision.transforms import InterpolationMode

    if not hasattr(step, "interpolation"):
        return step
    twin = copy.copy(step)
    vars(twin)["interpolation"] = InterpolationMode(interpolation)
    return twin
