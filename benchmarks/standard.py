"""Retrieval at COCO's size against CLIP_benchmark, and two checks that `make bench` leaves out.

python -m benchmarks.standard memory              100,000 images by 500,000 captions
python -m benchmarks.standard agreement PYTHON    real weights, with an interpreter that has CLIP_benchmark
"""

import json
import resource
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import vlmbook as vb
from vlmbook import robustness, standard

SMALL_CLIP = {
    "embed_dim": 512,
    "vision_cfg": {"image_size": 64, "layers": 2, "width": 128, "patch_size": 16},
    "text_cfg": {"context_length": 77, "vocab_size": 49408, "width": 128, "heads": 2, "layers": 2},
}
THEIR_NAMES = {"image_to_text": "text_retrieval_recall", "text_to_image": "image_retrieval_recall"}


def run(quick: bool = False) -> list[dict]:
    import open_clip
    from tests.tiny import open_clip_folder

    from benchmarks import standard_peer, timing

    count = 50 if quick else 5000
    with timing.scratch() as folder:
        file, rng = folder / "captions.csv", np.random.default_rng(0)
        words = np.array(sorted({word for name in open_clip.IMAGENET_CLASSNAMES for word in name.split()}))
        photos = np.repeat([photo.name for photo in timing.random_photos(folder, count)], 5)
        texts = [f"A {' '.join(rng.choice(words, rng.integers(6, 11)))}." for _ in photos]
        pd.DataFrame({"image": photos, "caption": texts}).to_csv(file, index=False)
        first, second = (open_clip_folder(folder / name, seed, SMALL_CLIP) for seed, name in enumerate("ab"))

        def ours(*checkpoints: Path) -> tuple[pd.DataFrame, bool]:
            captions = standard.read_captions(file)
            models = [vb.load_model(f"{path.name}=hf:{path}", "cpu", "float32") for path in checkpoints]
            scores = pd.concat([standard.retrieval(model, captions) for model in models])
            if len(models) > 1:
                vb.compare(scores, "b", "a")
            return scores, "adapter" in vars(models[0].runner)

        def theirs() -> dict[str, float]:
            model, _, transform = open_clip.create_model_and_transforms(f"local-dir:{first}")
            tokenizer = open_clip.get_tokenizer(f"local-dir:{first}")
            captions = pd.read_csv(file).assign(path=lambda rows: f"{folder}/" + rows.image)
            return standard_peer.retrieval(model.eval(), transform, tokenizer, captions)

        alone, both, peer = (
            timing.cold(lambda: ours(first)),
            timing.timed(lambda: ours(first, second)),
            timing.timed(theirs),
        )
    gap = max(abs(recall - peer.value[name]) for name, recall in recalls(alone.value[0]).items())
    work = f"retrieval: {count:,} photos, {5 * count:,} captions, a CLIP of two layers"
    return [
        {"work": work, "peer": "CLIP_benchmark", "target": "3x", "ours": alone.seconds, "theirs": peer.seconds}
        | {"peak": alone.peak, "note": f"recalls differ by at most {gap:.5f}"},
        {"work": "a second model, compared with the first", "peer": "CLIP_benchmark on that model", "target": "1x"}
        | {"ours": both.seconds, "theirs": peer.seconds, "peak": both.peak}
        | {"note": f"the first model's weights were {'LOADED' if both.value[1] else 'not loaded'}"},
    ]


def recalls(scores: pd.DataFrame) -> dict[str, float]:
    ranks = scores.groupby("direction")["rank"]
    return {f"{THEIR_NAMES[name]}@{k}": rows.le(k).mean() for name, rows in ranks for k in (1, 5, 10)}


class Noise:
    """Narrow embeddings: ranking needs as much memory for wide ones, and far more time."""

    rng = np.random.default_rng(0)

    def embed_images(self, items: list[str]) -> np.ndarray:
        return self.rng.standard_normal((len(items), 16), np.float32)

    embed_texts = embed_images


def memory() -> None:
    images = [f"{number // 5}.jpg" for number in range(500_000)]
    captions = pd.DataFrame({"image": images, "path": images, "caption": [f"caption {i}" for i in range(500_000)]})
    scores = standard.retrieval(Noise(), captions)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20)
    print(f"{len(scores):,} queries; the whole process held at most {peak:.2f} GiB")


def agreement(python: str) -> None:
    def theirs(task: str, model: str, rows: pd.DataFrame) -> dict[str, float]:
        # -O skips the assertion by which its probe asks for a GPU.
        command = [python, "-O", Path(__file__).with_name("standard_peer.py"), task, model]
        done = subprocess.run(command, input=rows.to_json(), stdout=subprocess.PIPE, text=True, check=True)
        return json.loads(done.stdout.splitlines()[-1])

    captions = standard.read_captions("sugarcrepe")
    for repository in ("google/siglip2-base-patch16-224", "google/siglip-base-patch16-224"):
        found = recalls(standard.retrieval(vb.load_model(f"hf:{repository}", "cpu", "float32"), captions))
        print(repository, pd.DataFrame({"ours": found, "theirs": theirs("retrieval", repository, captions)}), sep="\n")

    domains = [robustness.load_dataset(f"pacs_{name}") for name in ("photo", "art_painting", "cartoon", "sketch")]
    train, test = replace(domains[0], name="pacs", examples=sum((each.examples for each in domains), ())).split(160)
    rows = pd.concat(
        [pd.DataFrame(part.examples).assign(split=name) for name, part in (("train", train), ("test", test))]
    )
    model = vb.load_model("timm:resnet18.a1_in1k", "cpu", "float32")
    rows["features"] = model.embed_images(list(rows.path)).tolist()
    found = [standard.linear_probe(model, train, test, seed=seed).score.mean() for seed in range(3)]
    print(
        "probes, three seeds: ours",
        np.round(found, 4),
        "theirs",
        theirs("probe", "resnet18.a1_in1k", rows.reset_index()),
    )


if __name__ == "__main__":
    {"memory": memory, "agreement": agreement}[sys.argv[1]](*sys.argv[2:])
