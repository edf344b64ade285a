"""Composition at the size of the COMPASS paper: 5,000 graphs, 361,000 trials and seven models."""

import json
import tempfile
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import pandas as pd

import vlmbook as vb
from benchmarks.timing import timed
from vlmbook import composition
from vlmbook.composition.graphs import SceneGraph
from vlmbook.composition.tables import scored

MODELS = 7


def many_graphs(n: int) -> tuple[list[SceneGraph], str]:
    """Real graphs under new ids, which give new walks and new negatives."""
    try:
        name, graphs = "tri_he", composition.scene_graphs("tri_he")
    except vb.Unreachable:
        name, graphs = "drawn", composition.scene_graphs("drawn", 30)
    return [replace(graph, image=str(i)) for i, graph in enumerate(islice(cycle(graphs), n))], name


def papers_trials(graphs: list[SceneGraph]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Skill trials and integration trials, as many for each image as the paper has."""
    skill = composition.write_trials(graphs, design="paper", skill_captions=28)
    return skill, composition.write_trials(graphs, design="paper", skill_captions=0, integration_captions=18)


def guessed(trials: pd.DataFrame, models: int) -> pd.DataFrame:
    """Results of random scorers: the statistics cost the same whoever scored."""
    rng, choices = np.random.default_rng(0), trials.negatives.map(len) + 1
    keys = trials.drop(columns=["caption", "negatives", "path"]).assign(choices=choices)
    keys = scored(keys.assign(model="", correct=False))
    tables = [keys.assign(model=f"m{i}", correct=rng.random(len(keys)) < keys.chance) for i in range(models)]
    return scored(pd.concat(tables))


def skill_load(results: pd.DataFrame, fit: str = "ols") -> pd.DataFrame:
    """The fits of the paper's Table 3."""
    return vb.slopes(results, "score ~ objects + attributes + relations", by=["level", "skill"], fit=fit)


def as_visual_genome(graph: SceneGraph) -> dict:
    objects = [{"object_id": i, "names": [o.name], "attributes": o.attributes} for i, o in enumerate(graph.objects)]
    relationships = [{"subject_id": a, "predicate": p, "object_id": b} for a, p, b in graph.relations]
    return {"image_id": graph.image, "objects": objects, "relationships": relationships}


def run(quick: bool = False) -> list[dict]:
    graphs, name = many_graphs(40 if quick else 5000)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "scene_graphs.json")
        file.write_text(json.dumps(list(map(as_visual_genome, graphs))))
        parsing = timed(lambda: json.loads(file.read_text())).seconds
        reading = timed(lambda: composition.read_scene_graphs(file)).seconds

    writing = timed(lambda: papers_trials(graphs))
    skill, integration = writing.value
    trials = len(skill) + (integration.setting == "composed").sum()

    load, gap = guessed(skill, MODELS), guessed(integration, MODELS)
    statistics = timed(
        lambda: (
            skill_load(load),
            skill_load(load, fit="logistic"),
            vb.summarize(composition.group_scores(gap), by=["measure", "level", "complexity"]),
        )
    )
    rows = [
        (f"Read {len(graphs):,} scene graphs", "json.loads", reading, parsing, "", "the peer builds no graphs"),
        (
            f"Write {trials:,} composition trials",
            "",
            writing.seconds,
            None,
            "120 s",
            f"{len(graphs):,} graphs from {name}",
        ),
        (
            f"Composition statistics, {MODELS} models",
            "",
            statistics.seconds,
            None,
            "30 s",
            "OLS, logistic, and composed against decomposed",
        ),
    ]
    return [dict(zip(["work", "peer", "ours", "theirs", "target", "note"], row, strict=True)) for row in rows]
