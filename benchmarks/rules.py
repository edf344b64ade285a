"""How a generative model's default rules were chosen: `python -m benchmarks.rules [SPEC]`.

None of these images is among those on which the project reports a generative model.
"""

import re
import sys
from random import Random

import numpy as np
import pandas as pd

import vlmbook as vb
from vlmbook import arena, robustness
from vlmbook.composition.writing.lexicon import Senses, load_lexicon
from vlmbook.models.generative import NAME, GenerativeModel

SHARES = (0.25, 0.5, 0.75, 1.0)
PHOTOS, NAMED_PHOTOS = 56, 24
MOST_WORDS = 30
LINKS = {"with", "on", "in", "at", "that", "which", "while", "against", "next"}  # a sentence can end before one


def replaced(words: list[str], senses: Senses, rng: Random) -> list[str] | None:
    """The words with one of them changed for another of its group, if any has a group."""
    places = [place for place, word in enumerate(words) if senses.homes.get(word)]
    if not places:
        return None
    place = rng.choice(places)
    group = senses.groups[senses.homes[words[place]][0]]
    others = [word for word in group if word not in words and not senses.overlap(word, words[place])]
    return [*words[:place], rng.choice(others), *words[place + 1 :]] if others else None


def photo_trials() -> pd.DataFrame:
    """The first sentence of each VisIT-Bench caption against negatives as long as it, longer and shorter."""
    tasks = arena.with_image_files(arena.visit_bench()).dropna(subset="files").drop_duplicates("image")
    lexicon, rows = load_lexicon(), []
    for task in tasks.itertuples():
        words, rng = re.split(r"\.(?:\s|$)", task.caption)[0].split(), Random(task.task)
        if len(words) > MOST_WORDS:
            continue
        links = [place for place, word in enumerate(words) if word in LINKS and place >= 4]
        pairs = {
            "object replaced": (words, replaced(words, lexicon.objects, rng)),
            "attribute replaced": (words, replaced(words, lexicon.attributes, rng)),
        }
        if links:
            start = [word.rstrip(",") for word in words[: links[0]]]
            longer, shorter = (replaced(each, lexicon.objects, rng) for each in (words, start))
            pairs |= {"longer negative": (start, longer), "shorter negative": (words, shorter)}
        for kind, (caption, negative) in pairs.items():
            if negative:
                rows.append((kind, str(task.files[0]), " ".join(caption) + ".", [" ".join(negative) + "."]))
    trials = pd.DataFrame(rows, columns=["kind", "path", "caption", "negatives"])
    return trials[trials.path.isin(trials.path.unique()[:PHOTOS])]


def caption_rules(model: GenerativeModel, trials: pd.DataFrame) -> pd.DataFrame:
    """For each rule and kind of trial, how often the caption scores above a negative."""
    pairs = trials.explode("negatives", ignore_index=True)
    rules = [("sum", None), ("mean", None), *(("debiased", share) for share in SHARES), ("yes", None)]
    wins = {}
    for scorer in (model.with_rule(*rule) for rule in rules):
        scores = scorer.score_pairs([*pairs.path, *pairs.path], [*pairs.caption, *pairs.negatives])
        own, other = np.split(scores, 2)
        wins[scorer.protocol] = own > other
    table = pd.DataFrame(wins).groupby(pairs.kind).mean().T
    table["mean"] = table.mean(axis=1)
    table.loc["pairs"] = pairs.kind.value_counts()
    return table


def name_rules(model: GenerativeModel) -> pd.DataFrame:
    """Accuracy among the classes of half the ImageNet photos, and the mean length of the ten highest names."""
    dataset = robustness.load_dataset("imagenet_samples")
    examples = dataset.examples[::2]
    names = [dataset.classes[example.target].names[0] for example in examples]
    shown = np.random.default_rng(0).permutation(len(examples))[:NAMED_PHOTOS]
    paths = np.repeat([examples[index].path for index in shown], len(names))
    seen, blind = model.likelihoods(paths, names * len(shown), NAME), model.likelihoods(None, names, NAME)
    whole = (seen.total + seen.end).reshape(len(shown), -1)
    logits = {"sum": whole, "mean": seen.total.reshape(whole.shape) / blind.tokens}
    logits |= {f"debiased by {share:g}": whole - share * (blind.total + blind.end) for share in SHARES}
    rows = {}
    for rule, scores in logits.items():
        best = np.argsort(-scores, axis=1)[:, :10]
        rows[rule] = {"accuracy": (best[:, 0] == shown).mean(), "tokens": blind.tokens[best].mean()}
    rows["all names"] = {"tokens": blind.tokens.mean()}
    return pd.DataFrame(rows).T


if __name__ == "__main__":
    smolvlm = vb.load_model(sys.argv[1] if sys.argv[1:] else "smolvlm-256m-untiled", precision="float32")
    print(caption_rules(smolvlm, photo_trials()).round(3).to_string())
    print(name_rules(smolvlm).round(3).to_string())
