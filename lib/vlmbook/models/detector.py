"""Find objects in images with any of transformers' detectors."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from vlmbook import data
from vlmbook.data import provenance
from vlmbook.models import specs
from vlmbook.progress import progress


def detect_objects(
    paths: Iterable[Path],
    model: str = "facebook/detr-resnet-50",
    *,
    threshold: float = 0.9,
    side: int | None = None,
    device: str = "auto",
) -> pd.DataFrame:
    """A row for each detection: `image`, `object` and `confidence`. `attrs["images"]` counts the images looked at.

    `side` scales each image's shorter side to that many pixels, in place of the detector's own size.
    """
    import torch
    from transformers import AutoModelForObjectDetection

    from vlmbook.engine.hardware import Runtime
    from vlmbook.models.adapters.pretrained import image_processor, network

    recipe, runtime = specs.pretrained(model, family="detector"), Runtime.of(device, "float32")
    provenance.note_model(model, revision=recipe.revision, precision="float32")
    processor = image_processor(recipe)
    detector = network(AutoModelForObjectDetection, recipe, runtime).to(runtime.device).eval()
    size = {"size": {"shortest_edge": side, "longest_edge": side * 5 // 3}} if side else {}
    distinct, rows = list(dict.fromkeys(map(Path, paths))), []
    for path in progress(distinct, desc=model, unit="image"):
        with torch.inference_mode():
            outputs = detector(
                **processor(images=[data.open_image(path)], return_tensors="pt", **size).to(runtime.device)
            )
        (found,) = processor.post_process_object_detection(outputs, threshold=threshold)
        names = [detector.config.id2label[label] for label in found["labels"].tolist()]
        rows += [(path.name, *each) for each in zip(names, found["scores"].tolist(), strict=True)]
    detections = pd.DataFrame(rows, columns=["image", "object", "confidence"])
    detections.attrs["images"] = len(distinct)
    return detections
