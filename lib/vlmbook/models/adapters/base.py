"""What an adapter offers, and the check that a tuned path must pass before it is used."""

import copy
import logging
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn
from torch.nn import functional as F

from vlmbook.engine.hardware import Runtime
from vlmbook.engine.layers import UnknownArchitecture
from vlmbook.models.specs import Recipe

Encode = Callable[[Any], Tensor]

# They share prefixes, end at different lengths, and one is the start of another.
PROBE_TEXTS = ["a photo of a red cube", "a photo of a red cube, beside two small dogs.", "a sketch"]

log = logging.getLogger("vlmbook")


class Adapter:
    """Turns images and texts into a model's inputs, on the CPU, and batches of those into rows, on the device.

    `encode_images` takes a list of what `prepare_image` returns. `encode_tokens` takes rows of what `tokenize` returns.
    """

    width: int  # numbers in a row
    logit_scale = 1.0
    shares_prefixes = False
    image_tokens = 200  # an image's cost, for sizing batches
    encode_images: Encode
    encode_tokens: Encode

    def __init__(self, name: str, runtime: Runtime) -> None:
        self.name, self.runtime = name, runtime
        self.tokens_in_batch = runtime.batch_tokens
        self.tuned: set[str] = set()  # the towers that run the tuned path

    @staticmethod
    def load(recipe: Recipe, runtime: Runtime) -> tuple[Any, ...]:
        """The library's own model, followed by the other arguments of `attach`."""
        raise NotImplementedError

    def attach(self, model: Any, *others: Any) -> None:
        raise NotImplementedError

    def prepare_image(self, image: Image.Image) -> Any:
        raise NotImplementedError

    def tokenize(self, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Rows of tokens, as `engine.packing` holds them, and whether each text was cut to fit."""
        raise NotImplementedError

    def look_at(self, prepared: Any) -> Tensor:
        """For a matching head: the states of one image, for `match`."""
        raise NotImplementedError

    def match(self, image: Tensor, tokens: np.ndarray) -> Tensor:
        raise NotImplementedError

    @property
    def images_in_batch(self) -> int:
        return max(1, min(self.runtime.batch_tokens // self.image_tokens, 512))

    def probe_images(self) -> list[Any]:
        return [self.prepare_image(probe_image())]

    def probe_tokens(self) -> np.ndarray:
        return self.tokenize(PROBE_TEXTS)[0]

    def fastest(self, tower: str, stock: Encode, tune: Callable[[], Encode], probe: Any) -> Encode:
        """The tuned pass if it can be built and agrees with the stock pass on the probe; else the stock pass."""
        expected = stock(probe).float()
        try:
            tuned = tune()
            error = float(((tuned(probe).float() - expected).norm(dim=1) / expected.norm(dim=1).clamp(min=1e-3)).max())
            if not error < {torch.float32: 1e-3, torch.float16: 0.03, torch.bfloat16: 0.15}[self.runtime.dtype]:
                raise UnknownArchitecture(f"the tuned pass differs from it by {error:.1%}")
        except (UnknownArchitecture, AttributeError, TypeError, RuntimeError) as reason:
            log.warning(f"{self.name}: the {tower} tower runs its library's stock pass, which is slower: {reason}.")
            return stock
        self.tuned.add(tower)
        return tuned


def probe_image() -> Image.Image:
    noise = np.random.default_rng(0).integers(256, size=(12, 16, 3), dtype=np.uint8)
    return Image.fromarray(noise).resize((320, 240), Image.Resampling.BICUBIC)


def unit(rows: Tensor) -> Tensor:
    return F.normalize(rows.float(), dim=-1)


def with_parts(module: nn.Module, **parts: nn.Module) -> Any:
    """A module like this one, sharing its weights, with some children replaced. The original stays as it is."""
    twin = copy.copy(module)
    twin._modules = module._modules | parts
    return twin


class Pixels:
    """A torchvision transform, split so that threads do Pillow's part and the device does the arithmetic."""

    def __init__(self, transform: Any, runtime: Runtime) -> None:
        self.runtime = runtime
        self.steps = list(getattr(transform, "transforms", [transform]))
        self.norm: list[Tensor] = []
        if [type(step).__name__.removeprefix("Maybe") for step in self.steps[-2:]] == ["ToTensor", "Normalize"]:
            *self.steps, _, norm = self.steps
            self.norm = [255 * torch.as_tensor(x, device=runtime.device).view(-1, 1, 1) for x in (norm.mean, norm.std)]

    def prepare(self, image: Image.Image) -> np.ndarray:
        for step in self.steps:
            image = step(image)
        return np.asarray(image)

    def batch(self, prepared: Sequence[np.ndarray]) -> Tensor:
        pixels = self.runtime.upload(np.stack(prepared))
        if not self.norm:
            return pixels
        mean, std = self.norm
        return ((pixels.permute(0, 3, 1, 2) - mean) / std).to(self.runtime.dtype)
