"""Supervised image classifiers, from timm and from transformers. Their rows are logits, from the stock pass."""

from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from vlmbook.engine.hardware import Runtime
from vlmbook.errors import InputError
from vlmbook.models import hub
from vlmbook.models.adapters import checkpoints, pretrained
from vlmbook.models.adapters.base import Adapter, Pixels
from vlmbook.models.specs import Recipe

_TIMM_WEIGHTS = ["model.safetensors", "pytorch_model.bin"]


class TimmClassifier(Adapter):
    @staticmethod
    def load(recipe: Recipe, runtime: Runtime) -> tuple[Any, ...]:
        import timm

        folder = Path(recipe.location)
        if not recipe.is_local:
            folder = hub.first_file(recipe.location, _TIMM_WEIGHTS, recipe.revision).parent
        checkpoints.in_folder(folder, _TIMM_WEIGHTS)
        try:
            model = timm.create_model(f"local-dir:{folder}", pretrained=True)
        except RuntimeError as error:
            raise InputError(f"Cannot load {recipe.name}: {str(error)[:300]}. Check its config.json.") from error
        return model, timm.data.create_transform(**timm.data.resolve_model_data_config(model))

    def attach(self, model: Any, *others: Any) -> None:
        self.pixels, self.width = Pixels(others[0], self.runtime), model.num_classes
        self.encode_images = lambda prepared: model(self.pixels.batch(prepared))

    def prepare_image(self, image: Image.Image) -> np.ndarray:
        return self.pixels.prepare(image)


class TransformersClassifier(pretrained.Pretrained):
    @staticmethod
    def load(recipe: Recipe, runtime: Runtime) -> tuple[Any, ...]:
        from transformers import AutoModelForImageClassification

        return pretrained.network(AutoModelForImageClassification, recipe, runtime), pretrained.image_processor(recipe)

    def attach(self, model: Any, *others: Any) -> None:
        self.processor, self.width = others[0], model.config.num_labels
        self.encode_images = lambda prepared: model(**self.image_inputs(prepared)).logits
