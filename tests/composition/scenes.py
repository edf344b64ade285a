"""Made-up scenes in each file format, and scorers whose behaviour is known."""

import json
import random
import zlib
from functools import partial
from os.path import commonprefix

import numpy as np
import pandas as pd
from PIL import Image

from vlmbook.composition import skill_trials, write_trials

papers_skill = partial(skill_trials, design="paper")


def papers_integration(graphs, per_image=None, **options):
    return write_trials(graphs, skill_captions=0, integration_captions=per_image, design="paper", **options)


KITCHEN = {
    "objects": {
        "m": ("man", ["tall", "smiling"]),
        "a": ("apron", ["orange", "striped"]),
        "c": ("cup", ["white", "small"]),
        "t": ("table", ["wooden"]),
        "p": ("apples", ["green"]),
        "d": ("dog", ["brown"]),
        "w": ("water", []),
    },
    "relations": [("m", "wears", "a"), ("m", "holding", "c"), ("p", "on", "t"), ("d", "under", "t"), ("w", "in", "c")],
}
NAMES = ["man", "woman", "dog", "horse", "hat", "shirt", "cup", "bench", "car", "tree", "kite", "shoes", "grass", "sky"]
ATTRIBUTES = ["red", "blue", "green", "white", "large", "small", "wooden", "striped", "old", "wet", "sitting"]
PREDICATES = ["on", "next to", "holding", "behind", "under", "to the left of", "wearing", "looking at"]


def random_scene(seed, objects=9):
    rng = random.Random(seed)
    things = {f"k{i}": (rng.choice(NAMES), rng.sample(ATTRIBUTES, rng.randint(0, 2))) for i in range(objects)}
    pairs = [rng.sample(sorted(things), 2) for _ in range(objects)]
    return {"objects": things, "relations": [(a, rng.choice(PREDICATES), b) for a, b in pairs]}


def as_gqa(scenes):
    return {
        image: {
            "objects": {
                key: {
                    "name": name,
                    "attributes": attributes,
                    "relations": [{"name": p, "object": b} for a, p, b in scene["relations"] if a == key],
                }
                for key, (name, attributes) in scene["objects"].items()
            }
        }
        for image, scene in scenes.items()
    }


def as_visual_genome(scenes, seed=0):
    """The four files, by name, with new ids and everything in a new order."""
    rng = random.Random(seed)
    files = {name: [] for name in ("scene_graphs", "objects", "attributes", "relationships")}
    for image, scene in scenes.items():
        keys = rng.sample(sorted(scene["objects"]), len(scene["objects"]))
        ids = dict(zip(keys, rng.sample(range(10**6), len(keys)), strict=True))
        bare = {key: {"object_id": ids[key], "names": [scene["objects"][key][0]]} for key in keys}
        full = [bare[key] | {"attributes": scene["objects"][key][1][::-1]} for key in keys]
        triples = rng.sample(scene["relations"], len(scene["relations"]))
        by_id = [{"predicate": p, "subject_id": ids[a], "object_id": ids[b]} for a, p, b in triples]
        embedded = [{"predicate": p.upper(), "subject": bare[a], "object": bare[b]} for a, p, b in triples * 2]
        files["scene_graphs"].append({"image_id": image, "objects": full, "relationships": by_id})
        files["objects"].append({"image_id": image, "objects": list(bare.values())})
        files["attributes"].append({"image_id": image, "attributes": full})
        files["relationships"].append({"image_id": image, "relationships": embedded})
    return files


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content), encoding="utf-8")
    return path


def pictures(folder, ids):
    folder.mkdir(parents=True, exist_ok=True)
    for shade, image in enumerate(ids):
        Image.new("RGB", (32, 32), (shade * 9 % 256, 80, 160)).save(folder / f"{image}.png")
    return folder


def difference(caption, negative):
    """The text before the change, the caption's words, the negative's words, and the text after."""
    a, b = (text.replace(",", " ,").replace(".", " .").split() for text in (caption, negative))
    start = len(commonprefix([a, b]))
    end = len(commonprefix([a[start:][::-1], b[start:][::-1]]))
    return [" ".join(part) for part in (a[:start], a[start : len(a) - end], b[start : len(b) - end], a[len(a) - end :])]


def noise(text):
    return zlib.crc32(text.encode()) / 2**32


class Scorer:
    """A model that scores each text by a rule, and reads only its first `context` characters."""

    def __init__(self, rule=noise, name="rule", context=10_000):
        self.rule, self.name, self.context = rule, name, context

    def score_pairs(self, paths, texts):
        assert len(paths) == len(texts)
        return np.array([self.rule(text[: self.context]) for text in texts])

    def truncated(self, texts):
        return np.array([len(text) > self.context for text in texts])

    def perplexity(self, texts):
        return np.array([self.rule(text) for text in texts])


def planted_load(seed, slopes=(0, 0, 0), images=120, each=6, skill="object", model="planted"):
    """Hits whose chance is linear in the counts. Images differ in ease and in size, so errors must be clustered."""
    rng = np.random.default_rng(seed)
    image = np.repeat(np.arange(images), each)
    counts = rng.integers(1, 4, (images, 3))[image] + rng.integers(0, 2, (len(image), 3))
    chance = 0.5 + (counts - 2.5) @ np.array(slopes) + rng.choice([-0.3, 0.3], images)[image]
    table = pd.DataFrame(counts, columns=["objects", "attributes", "relations"])
    return table.assign(model=model, image=image, level="OAR", skill=skill, correct=rng.random(len(image)) < chance)


def planted_gap(seed, composed=0.3, decomposed=0.45, images=150, complexities=(3, 4, 5)):
    """Integration results with these mean successes. Each image has a gap of its own."""
    rng = np.random.default_rng(seed)
    tilt, tables = rng.choice([-0.2, 0.2], images), []
    for n in complexities:
        chances = np.c_[composed - tilt, np.tile((decomposed + tilt[:, None]) ** (1 / n), n)]
        image, part = np.divmod(np.arange(chances.size), n + 1)
        table = pd.DataFrame({"image": image, "complexity": n, "part": part, "choices": np.where(part, 2, n + 1)})
        hits = rng.random(chances.size) < chances.ravel()
        tables.append(table.assign(setting=np.where(part, "decomposed", "composed"), correct=hits))
    return pd.concat(tables, ignore_index=True).assign(model="planted", level="OAR")
