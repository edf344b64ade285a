"""Seeded inputs of any size, each with the readers or statistics that take it."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from random import Random

import numpy as np
import pandas as pd
from tests.arena.simulate import SimulatedArena

from benchmarks.composition import guessed, many_graphs, papers_trials, skill_load
from vlmbook import arena, composition, robustness
from vlmbook.datasets.names import SHIFTS

Jobs = dict[str, Callable[[], object]]


def _arena(count: int) -> pd.DataFrame:
    ratings = pd.Series(np.linspace(700, 1300, 20), [f"model {number}" for number in range(20)])
    return SimulatedArena(ratings, count // 40).random_battles(count).drop(columns="task")


def battle_files(folder: Path, count: int) -> Jobs:
    table = _arena(count)
    table.to_csv(folder / "a.csv", index=False)
    table.to_json(folder / "a.json", orient="records")
    table.to_json(folder / "a.jsonl", orient="records", lines=True)
    table.to_parquet(folder / "a.parquet")
    table.to_excel(folder / "a.xlsx", index=False)
    return {f"read_battles, {file.suffix[1:]}": partial(arena.read_battles, file) for file in sorted(folder.iterdir())}


def answer_files(folder: Path, count: int) -> Jobs:
    rows = [(f"What is in picture {i}?", f"photos/{i}.jpg", "A long description. " * 50) for i in range(count)]
    table = pd.DataFrame(rows, columns=["instruction", "image", "caption"])
    table.to_csv(folder / "tasks.csv", index=False)
    table.assign(image=table.image.str.removeprefix("photos/"), answer="A dog.").to_csv(folder / "a.csv", index=False)
    return {
        "read_tasks": partial(arena.read_tasks, folder / "tasks.csv"),
        "read_answers": partial(arena.read_answers, folder / "a.csv", arena.read_tasks(table)),
    }


def graph_files(folder: Path, count: int) -> Jobs:
    """In Visual Genome's layout and at its density: 35 objects, 26 attributes and 21 relationships an image."""
    rng, words = Random(0), [f"word{number}" for number in range(20_000)]
    with (folder / "graphs.json").open("w") as file:
        for image in range(count):
            ids, box = range(35 * image, 35 * image + 35), {"x": 10, "y": 20, "w": 30, "h": 40}
            objects = [
                {"object_id": i, "names": [rng.choice(words)], "attributes": rng.choices(words, k=i % 35 < 26)} | box
                for i in ids
            ]
            links = [{"predicate": rng.choice(words), "subject_id": i, "object_id": i + 1} for i in ids[:21]]
            file.write("," if image else "[")
            file.write(json.dumps({"image_id": image, "objects": objects, "relationships": links}))
        file.write("]")
    return {"read_scene_graphs": partial(composition.read_scene_graphs, folder / "graphs.json")}


def pair_files(folder: Path, count: int) -> Jobs:
    pair = {"caption": "A dog on a mat.", "negative_caption": "A mat on a dog."}
    (folder / "swap_obj.json").write_text(json.dumps({i: pair | {"filename": f"{i}.jpg"} for i in range(count)}))
    return {"read_sugarcrepe": partial(composition.read_sugarcrepe, folder)}


def accuracies(folder: Path, count: int) -> Jobs:
    rng = np.random.default_rng(0)
    names = {"model": [f"model {i}" for i in range(count)], "source": rng.choice(list("abcdefgh"), count)}
    scores = {name: rng.uniform(30, 85, count).round(2) for name in ("imagenet", *SHIFTS)}
    pd.DataFrame(names | scores).to_csv(folder / "results.csv", index=False)
    table = robustness.read_results(folder / "results.csv")
    return {
        "robustness.read_results": partial(robustness.read_results, folder / "results.csv"),
        "effective_robustness": partial(robustness.effective_robustness, table, table),
        "source_gaps": lambda: robustness.source_gaps(robustness.trend_points(table)),
    }


def predictions(folder: Path, count: int) -> Jobs:
    rng = np.random.default_rng(0)
    index = pd.MultiIndex.from_product([["a", "b"], ["imagenet", "shift"], map(str, range(count // 4))])
    table = index.to_frame(index=False, name=["model", "dataset", "image"])
    table = table.assign(label=rng.integers(1000, size=count).astype(str), correct=rng.random(count) < 0.7)
    return {
        "accuracy": partial(robustness.accuracy, table),
        "suspect_labels": partial(robustness.suspect_labels, table.assign(prediction=table.label.iloc[::-1].array)),
    }


def battles(folder: Path, count: int) -> Jobs:
    rng, table = np.random.default_rng(0), _arena(count)
    table["length_a"], table["length_b"] = rng.integers(20, 900, (2, count))
    table["family"] = rng.choice(list("abcdefgh"), count)
    judged = table[: count // 5]
    votes = pd.concat([judged.assign(winner=rng.choice(["a", "b"], len(judged))) for _ in range(5)], ignore_index=True)
    return {
        "leaderboard": partial(arena.leaderboard, table),
        "leaderboard at equal length": partial(arena.leaderboard, table, samples=400, control_length=True),
        "wins": partial(arena.wins, table),
        "agreement": partial(arena.agreement, votes, judged),
        "agreement of rankings": partial(arena.agreement, votes, judged, against="ranking"),
    }


def trial_results(folder: Path, count: int) -> Jobs:
    """One model's, in the paper's proportion of skill trials to composed ones."""
    graphs, _ = many_graphs(100)
    skill, gap = papers_trials(graphs)
    copies = max(1, round(count / (len(skill) + (gap.setting == "composed").sum())))
    skill, gap = (
        guessed(pd.concat([table.assign(image=table.image + f"-{i}") for i in range(copies)], ignore_index=True), 1)
        for table in (skill, gap)
    )
    skill.to_csv(folder / "results.csv", index=False)
    return {
        "recall": partial(composition.recall, skill),
        "skill_load": partial(skill_load, skill),
        "skill_load, logistic": partial(skill_load, skill, fit="logistic"),
        "group_scores": partial(composition.group_scores, gap),
        "composition.read_results": partial(composition.read_results, folder / "results.csv"),
    }
