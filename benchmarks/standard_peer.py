"""CLIP_benchmark's retrieval and probe on a table of files. It imports no vlmbook, so any environment serves."""

import json
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from types import SimpleNamespace

import pandas as pd
import torch
from PIL import Image
from torch.utils.data import DataLoader


@dataclass
class Files:
    rows: list[tuple[str, object]]
    transform: Callable

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: int) -> tuple[torch.Tensor, object]:
        path, target = self.rows[index]
        return self.transform(Image.open(path).convert("RGB")), target


def stacked(batch: list[tuple]) -> tuple[torch.Tensor, list]:
    return torch.stack([image for image, _ in batch]), [texts for _, texts in batch]


def retrieval(model: object, transform: Callable, tokenizer: Callable, captions: pd.DataFrame) -> dict[str, float]:
    """At its command line's batch size and number of workers."""
    from clip_benchmark.metrics.zeroshot_retrieval import evaluate

    files = Files(list(captions.groupby("path").caption.agg(list).items()), transform)
    loader = DataLoader(files, 64, num_workers=4, collate_fn=stacked, multiprocessing_context="fork")
    return evaluate(model, loader, tokenizer, "cpu", amp=False, recall_k_list=[1, 5, 10])


def siglip_retrieval(repository: str, captions: pd.DataFrame) -> dict[str, float]:
    """transformers' model, with the cleaning of text that open_clip gives SigLIP."""
    from open_clip.tokenizer import canonicalize_text
    from transformers import AutoModel, AutoProcessor

    model, processor = AutoModel.from_pretrained(repository).eval(), AutoProcessor.from_pretrained(repository)
    towers = SimpleNamespace(
        encode_image=lambda pixels: model.vision_model(pixels).pooler_output,
        encode_text=lambda tokens: model.text_model(tokens).pooler_output,
    )
    options = {"padding": "max_length", "max_length": 64, "truncation": True, "return_tensors": "pt"}
    return retrieval(
        towers,
        lambda image: processor.image_processor(image, return_tensors="pt").pixel_values[0],
        lambda texts: processor.tokenizer(list(map(canonicalize_text, texts)), **options).input_ids,
        captions,
    )


def probe(name: str, rows: pd.DataFrame) -> list[float]:
    """On given features, at its command line's defaults, with a fifth of the training images to validate on."""
    from clip_benchmark.metrics import linear_probe

    # It is written for a GPU, and its count of hits fails on current NumPy.
    torch.Tensor.cuda = torch.nn.Module.cuda = lambda self: self
    linear_probe.accuracy = lambda logits, target, topk: [
        logits.topk(k).indices.eq(target[:, None]).any(1).float().mean().item() for k in topk
    ]
    model = SimpleNamespace(encode_image=lambda features: features)
    splits = rows.split.mask((rows.split == "train") & (rows.index % 5 == 0), "val")
    train, val, test = (
        DataLoader([(torch.tensor(row.features), row.target) for row in rows[splits == split].itertuples()], 64)
        for split in ("train", "val", "test")
    )
    with tempfile.TemporaryDirectory() as folder:
        runs = [
            linear_probe.evaluate(model, train, test, -1, 64, 0, 0.1, 10, name, seed, folder, "cpu", val, amp=False)
            for seed in range(3)
        ]
    return [round(run["lp_acc1"], 4) for run in runs]


if __name__ == "__main__":
    task = {"retrieval": siglip_retrieval, "probe": probe}[sys.argv[1]]
    print(json.dumps(task(sys.argv[2], pd.read_json(sys.stdin))))
