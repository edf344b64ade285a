"""From JPEG files to SigLIP2's embeddings, with its real weights."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from transformers import AutoImageProcessor, AutoModel, PreTrainedConfig, PreTrainedModel

import vlmbook as vb
from benchmarks import timing
from vlmbook import data
from vlmbook.data import files
from vlmbook.data.provenance import cores
from vlmbook.engine.hardware import choose_precision

REPOSITORY = "google/siglip2-base-patch16-224"
SAMPLE_SETS = ["imagenet_samples", "geirhos_edges", "geirhos_silhouettes", "geirhos_cue_conflict"]


def run(quick: bool = False) -> list[dict]:
    paths = list(data.fetch_all("imagenet_samples").values())[: 4 if quick else 48]
    rows = [] if quick else half_precision_accuracy()
    with timing.scratch():
        for precision in timing.cpu_precisions():
            rows += images(paths, precision, rounds=1 if quick else 5)
    return rows


def images(paths: list[Path], precision: str, rounds: int) -> list[dict]:
    model = vb.load_model("siglip2-base", "cpu", precision)
    work = f"{len(paths)} JPEG files, SigLIP2 base, {precision}"
    peers = [("transformers", precision, "1.1x")] + [("transformers' default", "float32", "3x")] * (
        precision != "float32"
    )
    rows = []
    for peer, dtype, target in peers:
        stock = AutoModel.from_pretrained(REPOSITORY, dtype=getattr(torch, dtype))
        loop = timing.at_best_batch(stock_pass(stock), paths[:16], [2, 4, 8, 16])
        ours, theirs = timing.in_turns(lambda: model.embed_images(paths), lambda loop=loop: loop(paths), rounds)
        with_pillow = timing.at_best_batch(stock_pass(stock, backend="pil"), paths[:1], [8])(paths)
        note = f"{timing.agreement(ours.value, with_pillow)} ({timing.agreement(ours.value, theirs.value)} to its "
        rows.append(
            {"work": work, "peer": peer, "target": target, "ours": ours.seconds, "theirs": theirs.seconds}
            | {"peak": ours.peak, "note": note + "default processor, which does not resize with Pillow)"}
        )
    dtype, some = getattr(torch, precision), paths[:16]
    ours, rate = median_share(lambda: model.embed_images(some), lambda: multiply_rate(dtype), rounds)
    floor = len(some) * operations(stock.config.vision_config) / rate
    ceiling = {"peer": "the machine's matrix-multiply rate", "target": "0.8x" if precision == "float32" else "0.7x"}
    times = {"ours": ours, "theirs": floor, "note": f"{rate / 1e9:.0f} GFLOP/s"}
    return [*rows, {"work": f"{len(some)} of those"} | ceiling | times]


def against_data_loader(
    model: vb.Model, encode: Callable[[torch.Tensor], torch.Tensor], paths: list[Path]
) -> tuple[timing.Row, np.ndarray, np.ndarray]:
    """A row, and each side's embeddings. The peer is open_clip's transform in a DataLoader on every core."""
    import open_clip

    transform = open_clip.image_transform(224, is_train=False)

    def pixels(batch: list[Path]) -> torch.Tensor:
        return torch.stack([transform(Image.open(path)) for path in batch])

    @torch.inference_mode()
    def loop(some: list[Path], size: int) -> np.ndarray:
        options = {"num_workers": cores(), "pin_memory": torch.cuda.is_available(), "multiprocessing_context": "fork"}
        loader = torch.utils.data.DataLoader(some, size, collate_fn=pixels, **options)
        return torch.cat([encode(batch) for batch in loader]).float().cpu().numpy()

    def embed() -> np.ndarray:
        files._remembered.cache_clear()  # as on first meeting these files
        return model.embed_images(paths)

    sample = paths[: len(paths) // 4]
    loop(sample[:64], 32)
    best = min([32, 64, 128], key=lambda size: timing.timed(lambda: loop(sample, size)).seconds)
    ours, theirs = timing.in_turns(embed, lambda: loop(paths, best), rounds=3)
    row = {"peer": "open_clip, a DataLoader on every core", "target": "1.5x", "ours": ours.seconds, "peak": ours.peak}
    note = f"{len(paths) / ours.seconds:,.0f} a second on {cores()} cores"
    return row | {"theirs": theirs.seconds, "note": note}, ours.value, theirs.value


def median_share(work: Callable[[], object], rate: Callable[[], float], rounds: int) -> tuple[float, float]:
    """The work's seconds and the rate just after it, from the middling round: a shared machine's rate drifts."""
    pairs = [(timing.cold(work).seconds, rate()) for _ in range(rounds)]
    return sorted(pairs, key=math.prod)[rounds // 2]


def stock_pass(stock: PreTrainedModel, **options: str) -> timing.Encode:
    processor = AutoImageProcessor.from_pretrained(REPOSITORY, **options)

    def encode(paths: Sequence[Path]) -> torch.Tensor:
        inputs = processor([Image.open(path).convert("RGB") for path in paths], return_tensors="pt")
        return stock.get_image_features(**inputs).pooler_output

    return encode


def operations(config: PreTrainedConfig) -> float:
    """Floating-point operations in the matrix products for one image."""
    tokens, width = (config.image_size // config.patch_size) ** 2, config.hidden_size
    layer = 4 * width**2 + 2 * width * config.intermediate_size + 2 * tokens * width
    patches, pooling = 3 * config.patch_size**2 * width, 2 * width**2
    return 2 * tokens * (config.num_hidden_layers * layer + patches + pooling)


@torch.inference_mode()
def multiply_rate(dtype: torch.dtype, size: int = 2048) -> float:
    """The best of torch's default kernel and oneDNN's plain and packed ones, each the median of eleven products."""
    a, b = torch.randn(2, size, size).to(dtype)
    kernels = [lambda: a @ b.T] + [
        partial(torch.ops.mkldnn._linear_pointwise, a, weight, None, "none", [], "")
        for weight in (b, torch.ops.mkldnn._reorder_linear_weight(b, size))
    ]
    return 2 * size**3 / min(sorted(timing.timed(kernel).seconds for _ in range(11))[5] for kernel in kernels)


def half_precision_accuracy() -> list[dict]:
    """What the half precision that "auto" picks does to zero-shot accuracy, over all the labelled sample images."""
    import pandas as pd

    from vlmbook import robustness

    half = choose_precision("auto", "auto")
    if half == "float32":
        return []
    sets = [robustness.load_dataset(name) for name in SAMPLE_SETS]
    paths = [path for dataset in sets for _, path, _ in dataset.examples]
    models = [vb.load_model("siglip2-base", precision=precision) for precision in (half, "float32")]
    ours, exact = (
        pd.concat(robustness.zero_shot(model, dataset, ["a photo of a {}"]).correct for dataset in sets)
        for model in models
    )
    cosine = timing.agreement(*(model.embed_images(paths) for model in models))
    note = f"accuracy moves by {100 * (ours.mean() - exact.mean()):+.2f} points; {cosine}"
    return [
        {"work": f"{len(ours)} labelled images, {half}", "peer": "float32", "target": "under 0.5 points", "note": note}
    ]
