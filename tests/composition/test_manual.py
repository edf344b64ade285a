"""The results in docs/composition.md are those of the recorded tables."""

from pathlib import Path

import pandas as pd

import vlmbook as vb
from vlmbook import composition, stats
from vlmbook.composition.load import regression_load

PAGE = " ".join(
    (Path(__file__).parents[2] / "docs/composition.md").read_text(encoding="utf-8").replace("**", "").split()
)
SKILLS = ["object", "attribute", "relation"]


def cells(table):
    """A row of the manual's table, without its label."""
    numbers = (100 * table[["estimate", "lower", "upper"]]).map(stats.signed)
    marks = table.verdict.isin(["higher", "lower"]).map({True: "†", False: ""}) if "verdict" in table else ""
    return " | ".join(numbers.estimate + " (" + numbers.lower + " to " + numbers.upper + ")" + marks)


def peers_table():
    scores = vb.recorded("composition_photos")
    scores = scores[scores["item"].isin(scores.query("model == 'siglip-base'")["item"])]
    recalls = vb.summarize(scores, by="skill")
    gaps = vb.compare(scores, "siglip2-base", ["siglip-base", "smolvlm-256m-untiled"], by="skill")
    for skill in SKILLS:
        own, leads = recalls[recalls.skill == skill][:1], gaps[gaps.skill == skill]
        yield f"| {skill.capitalize()}s | {cells(own)} | {cells(leads)} |"


def load_table():
    scores = pd.concat(map(vb.recorded, ["composition_photos", "composition_photos_blind"]))
    scores = scores[scores.model != "siglip-base"]
    objects = scores.query("skill == 'object'")
    fits = {"regression": regression_load(objects, pool=True), "ladders": composition.ladder_load(objects)}
    for name, slopes in fits.items():
        yield f"| Self-load of objects: {name} | {cells(slopes[slopes.load == 'self'])} |"
    whole = composition.group_scores(scores)
    yield f"| Recall of whole captions | {cells(vb.summarize(whole[whole.measure == 'composed']))} |"
    paired = whole.assign(model=whole.measure, dataset=whole.model, item=whole.group)
    yield f"| The integration gap | {cells(vb.compare(paired, 'decomposed', 'composed'))} |"


def guessers_table():
    paper = vb.recorded("composition_blind").query("dataset == 'tri_he' and setting == 'skill'")
    recalls = composition.recall(pd.concat([paper, vb.recorded("composition_wording")]))
    return [cells(own.rename(columns={"recall": "estimate"})) for _, own in recalls.groupby("model")]


def test_the_manuals_tables():
    assert [row for row in [*peers_table(), *load_table(), *guessers_table()] if row not in PAGE] == []
