"""Record the composition study's tables. `--only photos` takes nearly two hours on two cores in float32."""

import argparse
import re
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

import vlmbook as vb
from vlmbook import composition, data
from vlmbook.composition.graphs import SceneGraph
from vlmbook.composition.writing.trials import SPARE_NEGATIVES
from vlmbook.models import load_language_model

MODEL, EARLIER, GENERATIVE = "siglip2-base", "siglip-base", "smolvlm-256m-untiled"
BLIND, SECOND_OPINION = "openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M-Instruct"
LEVELS = ["OA", "OR", "OAR"]
PAPER = {"design": "paper", "levels": LEVELS, "encoder": "sentence-transformers/all-MiniLM-L6-v2"}
PAPER_SIZES = {"tri_he": {"n": None, "skill_captions": 1}, "drawn": {"n": 50, "skill_captions": 3}}
PHOTO_SIZES = {"skill_captions": 12, "ladders": 0.5, "integration_captions": 4}
EARLIER_CAPTIONS = 0.5  # for each image. The trials of `make figures` are the first 0.2.


class WordFrequency:
    """A unigram language model of some graphs' words, with one added to every count."""

    name = "word frequency"

    def __init__(self, graphs: Iterable[SceneGraph]) -> None:
        self.counts: Counter[str] = Counter()
        for graph in graphs:
            phrases = [phrase for thing in graph.objects for phrase in (thing.name, *thing.attributes)]
            phrases += [relation.predicate for relation in graph.relations]
            self.counts.update(re.findall(r"\w+", " ".join(phrases).lower()))

    def perplexity(self, texts: Sequence[str]) -> np.ndarray:
        total = self.counts.total() + len(self.counts) + 1
        counts = ([1 + self.counts[word] for word in re.findall(r"\w+", text.lower())] or [1] for text in texts)
        return np.array([total / np.exp(np.log(each).mean()) for each in counts])


def record(tables: Iterable[pd.DataFrame], name: str, **about: object) -> None:
    """Ids and numbers. The columns that opening a table restores are left out."""
    numbers = composition.without_text(pd.concat(tables, ignore_index=True))
    numbers = numbers.drop(columns=["item", "score", "cluster", "chance"])
    digits = {"margin": 7, "beaten": 4, "position": 4, "perplexity": 3, "hardest": 3}
    data.record(numbers.round(digits), name, kind="trial results", seed=0, **about)


def paper() -> None:
    """The paper's design, and its negatives balanced by a language model."""
    tables = [
        composition.write_trials(name, integration_captions=1, **sizes, **PAPER) for name, sizes in PAPER_SIZES.items()
    ]
    model, sizes = vb.load_model(MODEL, precision="float32"), {"sizes": PAPER_SIZES}
    record([composition.score(model, trials) for trials in tables], "composition_results", **sizes)
    record([composition.score_blind(BLIND, trials) for trials in tables], "composition_blind", **sizes)

    spare = composition.write_trials("tri_he", candidates=SPARE_NEGATIVES, **PAPER)
    balanced = composition.balance(load_language_model(BLIND), spare).assign(dataset="tri_he, balanced")
    checks = [composition.score_blind(name, balanced) for name in (BLIND, SECOND_OPINION)]
    record(checks, "composition_balanced", balanced_by=BLIND, discarded=balanced.attrs["discarded"])


def photos() -> None:
    """Three models on all 300 photos, in the natural design. SigLIP takes only the first skill trials."""
    trials = composition.write_trials("tri_he", **PHOTO_SIZES)
    first = composition.write_trials("tri_he", skill_captions=EARLIER_CAPTIONS)
    runs = {MODEL: trials, EARLIER: first, GENERATIVE: trials}
    models = {name: vb.load_model(name, precision="float32") for name in runs}
    record([composition.score(models[name], runs[name]) for name in runs], "composition_photos", **PHOTO_SIZES)
    record([composition.score_blind(models[GENERATIVE], trials)], "composition_photos_blind", **PHOTO_SIZES)


def wording() -> None:
    """Natural skill trials, taken by guessers that had no part in writing them."""
    graphs, options = composition.scene_graphs("tri_he"), {"per_image": 2, "levels": LEVELS}
    trials = composition.skill_trials(graphs, **options).assign(dataset="tri_he, version 2")
    guessers = [SECOND_OPINION, vb.load_model(GENERATIVE, precision="float32"), WordFrequency(graphs)]
    tables = [composition.score_blind(each, trials) for each in guessers]
    record(tables, "composition_wording", options=options, discarded=trials.attrs["discarded"])


if __name__ == "__main__":
    parts = {"paper": paper, "photos": photos, "wording": wording}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    only = parser.parse_args().only
    for part in [only] if only else parts:
        parts[part]()
