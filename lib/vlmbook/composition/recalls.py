"""How often the true caption wins: by skill, beside recorded models, and in groups of trials that must all be won."""

from collections.abc import Sequence
from functools import reduce

import numpy as np
import pandas as pd

from vlmbook import data, stats
from vlmbook.composition.tables import CAPTION, COUNTS, POOLED, RUN, SKILLS, TIE, TITLES, checked, in_order, scored
from vlmbook.errors import InputError
from vlmbook.stats.findings import describe
from vlmbook.stats.verbs import compare, summarize

STUDY = "composition"
_WHATSUP = {"pair": 2, "set": 4}  # the photos in each
_CARRIED = ["origin", "level", "skill", "complexity", "image", "cluster", "path", "caption"]


def recall(results: pd.DataFrame, by: Sequence[str] = ("skill",)) -> pd.DataFrame:
    """`summarize` with the mean as `recall`, beside its `chance`, the counts of `trials` and what was left out."""
    results = scored(results, data.as_list(by))
    keys = list(dict.fromkeys(["dataset", "model", *data.as_list(by)]))
    left_out = {name: (name, "max") for name in results.columns.intersection(["skipped", "unanswered", "marked_bad"])}
    counts = results.groupby(keys, observed=True).agg(chance=("chance", "mean"), trials=("score", "size"), **left_out)
    table = summarize(results, by).rename(columns={"estimate": "recall", "n": "images"})
    return in_order(table[[*keys, "recall", "lower", "upper", "images"]].join(counts, on=keys), keys)


def skill_findings(results: pd.DataFrame) -> list[stats.Finding]:
    """Where each model is unusually weak: its recall less the mean of the recorded models that took the same trials.

    A skill's recall alone says as much about its negatives as about the model. It is stated for any other trials.
    """
    recorded, findings = data.recorded("composition_photos"), []
    asked = scored(results, ["skill"], ["skill", "pair"])
    asked = asked.replace({"dataset": TITLES, "skill": dict(zip(SKILLS, COUNTS, strict=True))})
    for (dataset, model), own in asked.groupby(["dataset", "model"], sort=False):
        peers = recorded[recorded.item.isin(own.item) & (recorded.model != model)]
        if len(peers := peers.pivot(index="item", columns="model", values="score").dropna()):
            name = f"recorded models ({', '.join(peers)})"
            mean = peers.mean(axis="columns").reset_index(name="score").assign(model=name, dataset=dataset)
            gaps = compare(pd.concat([own[own.item.isin(mean.item)], mean]), model, name, by="skill")
            findings += describe(gaps.drop(columns="dataset"), items="Tri-HE photos", study="comparison")
        else:
            chance = f", where chance is {own.chance.mean():.0%}," * bool(own.chance.std(ddof=0) < 0.01)
            recalls = summarize(own, by="skill" if own.skill.nunique() > 1 else ())
            findings += describe(recalls, items="images", measure=f"has{chance} a recall of", study=STUDY)
    return findings


def group_scores(results: pd.DataFrame) -> pd.DataFrame:
    """Scores for groups of trials, a row for each `group` and `measure`, with its `chance`. A broken group has none.

    text, image, group: Winoground's. Each image prefers its own caption; each caption its own image; both.
    pair, set: What'sUp's. Two opposite placings of the same objects are right; all four are.
    composed, decomposed: COMPASS's. A caption beats its N negatives; each of its N primitives beats its own.
    """
    results = scored(results, ["setting"])
    tables = [_all_right(results, [name], n).assign(measure=name) for name, n in _WHATSUP.items() if name in results]
    if "group" in results and results.group.notna().any():
        tables += _winoground(checked(results.dropna(subset="group"), ["part", "margin", "similarity"]))
    if results.setting.isin(["composed", "decomposed"]).any():
        tables.append(_integration(checked(results, CAPTION, ["composed", "decomposed"])))
    if not tables:
        raise InputError("These trials form no groups. Winoground's, What'sUp's and integration trials do.")
    scores = pd.concat(tables, ignore_index=True)
    return scores.assign(item=scores.group + "/" + scores.measure)


def _all_right(rows: pd.DataFrame, keys: list[str], size: int | pd.Series) -> pd.DataFrame:
    """The rows of a setting that share `keys` are a group, which is right if it has `size` rows and each of them is."""
    rows = rows.assign(size=size).dropna(subset=keys)
    groups = rows.groupby([*rows.columns.intersection(RUN), *keys, "setting"], sort=False, dropna=False)
    first = rows[~groups.ngroup().duplicated()]
    score = np.where(groups.size().to_numpy() >= first["size"], groups.score.min(), np.nan)
    group = reduce(lambda left, right: left + "/" + right, (first[key].astype(str) for key in keys))
    about = {"group": group, "measure": first.setting, "score": score, "chance": groups.chance.prod().to_numpy()}
    return first.filter([*RUN, *_CARRIED]).assign(**about)


def _winoground(rows: pd.DataFrame) -> list[pd.DataFrame]:
    """On the other image, a trial's caption has that trial's `similarity` less its `margin`."""
    as_negative = rows.similarity - rows.margin
    groups = as_negative.groupby([rows[key] for key in rows.filter([*RUN, "group"])], dropna=False)
    elsewhere = groups.transform("sum") - as_negative
    image = (rows.similarity - elsewhere > TIE).astype(float)
    image = image.mask(rows.get("protocol", rows.setting).eq("multiple choice").fillna(False))  # compares no images
    measures = {"text": (rows.score, 1 / 4), "image": (image, 1 / 4), "group": (rows.score * image, 1 / 6)}
    return [
        _all_right(rows.assign(score=score), ["group"], 2).assign(measure=name, chance=chance)
        for name, (score, chance) in measures.items()
    ]


def _integration(rows: pd.DataFrame) -> pd.DataFrame:
    parts, whole = rows.get("parts", rows.complexity).fillna(rows.complexity), rows.setting == "composed"
    if rows.filter([*RUN, *CAPTION])[whole].duplicated().any():
        raise InputError("A caption has two composed results. Give each seed's trials a `dataset` of their own.")
    chance = rows.chance if "choices" in rows else np.where(whole, 1 / (rows.complexity + 1), 1 / 2)
    rows = rows.assign(chance=chance, complexity=rows.complexity.astype(int))
    captions = _all_right(rows, CAPTION, parts.mask(whole, 1)).assign(skill=POOLED)
    return captions.sort_values("measure", kind="stable")


def untruncated(results: pd.DataFrame) -> pd.DataFrame:
    """The results of those captions of which the model read every candidate to its end."""
    results = checked(scored(results), [*CAPTION, "truncated"])
    return results[~results.groupby(["dataset", "model", *CAPTION], sort=False).truncated.transform("any")]
