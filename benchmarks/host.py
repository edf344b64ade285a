"""The host's part of the GPU's jobs, with the forward pass taken out: all that a GPU could be kept waiting for."""

import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import open_clip
import torch
from tests import tiny

import vlmbook as vb
from benchmarks import images, timing
from vlmbook.engine import layers
from vlmbook.engine.hardware import Runtime
from vlmbook.engine.packing import Tree, ended_at
from vlmbook.models.adapters.openclip import WordTokenizer


def run(quick: bool = False) -> list[timing.Row]:
    compass = (50, 3610) if quick else (5000, 361_000)
    return [*prompts(20 if quick else 1000), jpeg_files(1100 if quick else 3000), compass_job(*compass)]


def prompts(classes: int) -> list[timing.Row]:
    texts, tokenizer = timing.imagenet_prompts(classes), open_clip.get_tokenizer("ViT-B-32")
    with timing.scratch() as folder:
        model = without_forward_pass(folder, width=512)
        first = timing.cold(lambda: len(model.embed_texts(texts)))
        start = time.process_time()
        rounds = [timing.cold(lambda: len(model.embed_texts(texts))) for _ in range(5)]
        on_cores = (time.process_time() - start) / len(rounds) / len(texts)
    median = sorted(rounds, key=lambda each: each.seconds)[2]
    note = f"{len(texts) / median.seconds:,.0f} a second, and {len(texts) / first.seconds:,.0f} in a first call"
    path = {
        "work": f"{len(texts):,} ImageNet prompts to rows in the store, with no forward pass",
        "ours": median.seconds,
    }
    path |= {"target": "200,000 a second", "peak": median.peak, "note": f"{note}; {1e6 * on_cores:.1f} CPU-µs each"}

    fresh = WordTokenizer(open_clip.get_tokenizer("ViT-B-32"))
    ours, theirs = timing.timed(lambda: fresh(texts)[0]), timing.timed(lambda: tokenizer(texts).numpy())
    padded = np.pad(ours.value.clip(min=0), [(0, 0), (0, tokenizer.context_length - ours.value.shape[1])])
    tokens = {"work": "tokenizing them", "peer": "open_clip", "ours": ours.seconds, "theirs": theirs.seconds}
    return [path, tokens | {"note": "the same tokens" if np.array_equal(padded, theirs.value) else "DIFFERENT tokens"}]


def jpeg_files(count: int) -> timing.Row:
    with timing.scratch() as folder:
        model, paths = without_forward_pass(folder, width=512), timing.random_photos(folder, count)
        row, _, _ = images.against_data_loader(model, lambda pixels: torch.zeros(len(pixels), 512), paths)
    return row | {"work": f"{count:,} JPEG files to rows in the store, with no forward pass"}


def compass_job(count: int, trials: int) -> timing.Row:
    """With rows as wide as ViT-g-14's. The store that it writes takes 7 GB."""
    texts = timing.trial_texts(trials)
    with timing.scratch() as folder:
        model, photos = without_forward_pass(folder, width=1024), timing.random_photos(folder, count)
        paths = [photos[index * count // len(texts)] for index in range(len(texts))]
        decoding = timing.timed(lambda: len(model.embed_images(photos)))
        scoring = timing.timed(lambda: len(model.score_pairs(paths, texts)))
    row = {"work": f"{count:,} images and {trials:,} trials to scores, with no forward pass", "peak": scoring.peak}
    note = f"{decoding.seconds:.0f} s for the images; {len(texts) / scoring.seconds:,.0f} captions a second"
    return row | {"ours": decoding.seconds + scoring.seconds, "note": note}


class _InstantGpu(Runtime):
    def download(self, tensor: torch.Tensor) -> Callable[[], np.ndarray]:
        return tensor.numpy


def without_forward_pass(folder: Path, width: int) -> vb.Model:
    """It takes a GPU's route and builds a GPU's batches, then gives rows that are ready, as if copied back."""
    vision = tiny.CLIP_CONFIG["vision_cfg"] | {"image_size": 224, "patch_size": 32}
    tiny.open_clip_folder(folder / "model", config=tiny.CLIP_CONFIG | {"embed_dim": width, "vision_cfg": vision})
    model = vb.load_model(f"hf:{folder / 'model'}", "cpu", "float32")
    adapter = model.runner.adapter
    adapter.runtime = _InstantGpu(torch.device("cuda"), torch.float16)
    adapter.tokens_in_batch = adapter.runtime.batch_tokens
    ready = torch.randn(adapter.tokens_in_batch, width)

    def encode(rows: np.ndarray) -> torch.Tensor:
        tree = Tree.of(ended_at(rows, rows.argmax(axis=1)))
        tree.runs(layers.RUN)
        return ready[: len(tree.ends)]

    adapter.encode_tokens, adapter.encode_images = encode, lambda prepared: ready[: len(np.stack(prepared))]
    return model
