"""Real architectures made small, with seeded random weights."""

import json

import numpy as np
from PIL import Image

CLIP_CONFIG = {
    "embed_dim": 24,
    "vision_cfg": {"image_size": 32, "layers": 2, "width": 32, "head_width": 16, "patch_size": 8},
    "text_cfg": {"context_length": 77, "vocab_size": 49408, "width": 32, "heads": 2, "layers": 2},
}


def shaken(model, seed=0):
    """Fresh models have zero biases and unit norms, which would hide a mistake in either."""
    import torch

    generator = torch.Generator().manual_seed(seed)
    with torch.no_grad():
        for parameter in model.parameters():
            parameter += 0.05 * torch.randn(parameter.shape, generator=generator)
    return model.eval()


def open_clip_folder(folder, seed=0, config=CLIP_CONFIG):
    """A small CLIP in the folder layout that open_clip publishes."""
    import open_clip
    import torch
    from safetensors.torch import save_file

    folder.mkdir(parents=True, exist_ok=True)
    (folder / "open_clip_config.json").write_text(json.dumps({"model_cfg": config}))
    torch.manual_seed(seed)
    model = shaken(open_clip.create_model(f"local-dir:{folder}", load_weights=False), seed)
    save_file({k: v.contiguous() for k, v in model.state_dict().items()}, folder / "open_clip_model.safetensors")
    return folder


def photos(folder, count, seed=0):
    """Smooth random JPEGs of different sizes."""
    folder.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(seed)
    paths = [folder / f"{index:04}.jpg" for index in range(count)]
    for path in paths:
        coarse = Image.fromarray(rng.integers(256, size=(4, 5, 3), dtype=np.uint8))
        coarse.resize(tuple(rng.integers(64, 130, size=2).tolist()), Image.Resampling.BICUBIC).save(path)
    return paths
