"""Record WiSE-FT on a real pair: a ResNet-18 with a linear probe as its head, and a short fine-tune of that.

Both train on the PACS photos that notebook 10 sets aside, so neither has seen an image that it is tested on.
"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import timm
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from vlmbook import data, robustness

BACKBONE = "resnet18.a1_in1k"
SET_ASIDE = 20  # of each class, by notebook 10
EPOCHS, BATCH, LEARNING_RATE = 3, 20, 3e-4


def fit_head(network: nn.Module, pixels: Tensor, targets: Tensor) -> None:
    """Logistic regression on the frozen features."""
    with torch.no_grad():
        features = torch.cat([network.forward_head(network.forward_features(x), True) for x in pixels.split(BATCH)])
    head = network.get_classifier()
    optimizer = torch.optim.LBFGS(head.parameters(), max_iter=200, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimizer.zero_grad()
        value = cross_entropy(head(features), targets) + 1e-3 * head.weight.square().sum()
        value.backward()
        return value

    optimizer.step(loss)


def fine_tune(network: nn.Module, pixels: Tensor, targets: Tensor) -> None:
    optimizer = torch.optim.AdamW(network.parameters(), LEARNING_RATE)
    network.train()
    for _ in range(EPOCHS):
        for batch in torch.randperm(len(targets)).split(BATCH):
            optimizer.zero_grad()
            cross_entropy(network(pixels[batch]), targets[batch]).backward()
            optimizer.step()


def train_pair(folder: Path) -> None:
    torch.manual_seed(0)
    [photos] = robustness.load_experiment(["pacs_photo", "pacs_sketch"], train_per_class=SET_ASIDE).train
    network = timm.create_model(BACKBONE, pretrained=True, num_classes=len(photos.classes)).eval()
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(network))
    pixels = torch.stack([transform(data.open_image(path)) for path in photos.paths])
    labels = {"label_names": [category.label for category in photos.classes]}
    for name, train in {"probe": fit_head, "tuned": fine_tune}.items():
        train(network, pixels, torch.as_tensor(photos.targets))
        timm.models.save_for_hf(network, folder / name, labels, safe_serialization=True)


def measure(folder: Path) -> None:
    pair = f"probe=timm:{folder / 'probe'},fine-tuned=timm:{folder / 'tuned'}"
    datasets = "datasets={pacs_photo: 140, pacs_art_painting: 70, pacs_cartoon: 70, pacs_sketch: 70}"
    settings = [f"fine_tuned={pair}", datasets, "models=[]", "backbones=timm:" + BACKBONE, "precision=float32"]
    command = ["figures", "--only", "10", "--strict", "--output", str(folder / "figures"), "--set", *settings]
    subprocess.run([sys.executable, "-m", "vlmbook", *command], check=True)
    path = data.load_table(folder / "figures/10_zero_shot/fine_tuning.parquet")
    data.record(path, "fine_tuning_resnet18", kind="accuracies")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        train_pair(Path(scratch))
        measure(Path(scratch))
