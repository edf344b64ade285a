"""Make the arena's recorded tables again: `python data_manifests/recipes/arena.py [STEP ...]`.

All steps take about 25 minutes of one core. `metrics` needs WordNet and `contents` spaCy's English model;
docs/arena.md lists them.
"""

import subprocess
import sys

import pandas as pd

from vlmbook import arena, data, load_model
from vlmbook.arena.battle_files import ARENAS, RECORDED
from vlmbook.arena.battles import OTHER_SIDE, both_orders
from vlmbook.arena.fitting import with_style
from vlmbook.models.local_chat import LocalChat

VISION_MODEL, NEWCOMER = "smolvlm-256m-untiled", "SmolVLM-256M untiled"
JUDGE = "HuggingFaceTB/SmolLM2-135M-Instruct"
ENCODER, LAYER = "distilbert/distilbert-base-uncased", 5
DETECTOR, SIDE = "facebook/detr-resnet-50", 480
NO_TEXT = (
    "^(instruction|family|judge|model_[ab]|winner|weight|verdict_(ab|ba)|(length|headers|lists|bold)_[ab]"
    "|second_queries)$"
)

EXAMPLE = [
    # family, instruction, caption, reference, then the answers of Newcomer, Terse and Rambling
    ("Counting", "How many cups are full?", "Five cups on a tray. Three hold tea and two are empty.",
     "Three of the five cups are full.", "Three cups are full.", "5", "Cups often hold tea, and I see several."),
    ("Counting", "How many wheels can you see?", "A tricycle from the front. All three wheels are in view.",
     "All three wheels of the tricycle.", "Two wheels.", "3", "This vehicle has wheels, which help it to roll."),
    ("Reading", "When does the shop open on Sunday?", "A door sign: Mon to Sat 9 to 6, Sun 11 to 4.",
     "It opens at 11 on Sunday.", "At 11.", "9", "The sign lists hours; on Sunday it opens at 11, I believe."),
    ("Reading", "Which platform is the Leeds train at?", "A departures board: York, platform 2. Leeds, platform 7.",
     "The Leeds train is at platform 7.", "Platform 7.", "2", "Trains leave from platforms, so check the board."),
    ("Advice", "Is this banana good for baking?", "A banana whose peel is mostly brown and soft.",
     "Yes: one this ripe is sweet and mashes well.", "Yes, it is very ripe.", "No", "Bananas are a yellow fruit."),
    ("Advice", "Should I take an umbrella?", "A window with dark clouds outside and wet pavement below.",
     "Yes: it has rained, and the clouds promise more.", "Yes, rain is likely.", "Yes", "Weather can change quickly."),
]  # fmt: skip


def example() -> None:
    """A benchmark of six tasks, to show the formats and to try a judge on. A language model made it up."""
    about = ["family", "instruction", "caption", "reference"]
    table = pd.DataFrame(EXAMPLE, columns=[*about, "Newcomer", "Terse", "Rambling"])
    table["image"] = [f"photo_{number}.jpg" for number in table.index]
    answers = table.melt([*about, "image"], var_name="model", value_name="answer")
    data.record(answers, "example_answers", kind="answers", origin="made up")


def vibe_eval_scores() -> pd.DataFrame:
    """13 vision models' answers, graded from 1 to 5 by a model."""
    files = [path for file, path in data.fetch_all("vibe_eval").items() if not file.endswith("_summary.jsonl")]
    return arena.read_scores(files).filter(["model", "instruction", "score", "family", "prompt", "answer", "reference"])


def llmbar() -> pd.DataFrame:
    """Its outputs come from no named model, so the one with the gold label is "better" and the other "worse"."""
    rows = []
    for number, pair in enumerate(data.read_json(data.fetch("llmbar", "Natural_GPT-4_CoT_result.json"))):
        ab, ba = (pair["results"][0][f"swap = {swap}"]["completion"][0] for swap in (False, True))
        row = {"instruction": str(number), "prompt": pair["input"], "judge": "GPT-4", "reason_ab": ab, "reason_ba": ba}
        row |= {
            "verdict_ab": arena.parse_verdict(ab) or "tie",
            "verdict_ba": OTHER_SIDE[arena.parse_verdict(ba) or "tie"],
        }
        for position, side in enumerate("ab", 1):
            answer = pair[f"output_{position}"]
            row[f"model_{side}"] = "better" if pair["label"] == position else "worse"
            row[f"answer_{side}"] = answer
        rows.append(row)
    battles = pd.DataFrame(rows)
    return with_style(battles).assign(winner=both_orders(battles["verdict_ab"], battles["verdict_ba"]))


def published() -> None:
    for name in (*RECORDED, "llmbar"):
        battles = (llmbar() if name == "llmbar" else arena.public_battles(name, texts=True)).filter(regex=NO_TEXT)
        credit = data.manifest(name.removesuffix("_judges")).citation
        data.record(battles, f"{name}_battles", kind="battles", origin="published", title=ARENAS[name], credit=credit)


def paper_ratings() -> None:
    """Tables 3 and 4 of the paper, as the manifest restates them."""
    manifest, columns = data.manifest("visit_bench"), ["judge", "split", "model", "elo", "matches", "win_rate", "n"]
    tables = manifest.facts["published"]
    rows = [(judge, split, *row) for judge in tables for split in tables[judge] for row in tables[judge][split]]
    about = {"origin": "published", "title": "VisIT-Bench, Bitton et al. 2023", "credit": manifest.citation}
    table = pd.DataFrame(rows, columns=columns).astype({"n": "Int64"})
    data.record(table.assign(dataset=about["title"]), "visit_bench_ratings", kind="ratings", **about)


def vibe_eval() -> None:
    scores = vibe_eval_scores()
    scores = scores[["model", "instruction", "score", "family"]].assign(length=scores["answer"].str.len())
    credit = data.manifest("vibe_eval").citation
    data.record(scores, "vibe_eval_scores", kind="scores", origin="published", title=ARENAS["vibe_eval"], credit=credit)


def vibe_eval_metrics() -> None:
    """A random 100 of the 269 prompts, since BERTScore takes three seconds of one core for each."""
    graded = vibe_eval_scores()
    sample = graded["instruction"].drop_duplicates().sort_values().sample(100, random_state=0)
    battles = arena.score_battles(graded[graded["instruction"].isin(sample)])
    names = ["BLEU-4", "ROUGE-L", "BERTScore"]
    scores = pd.concat(arena.score_answers(battles, None, name, encoder=ENCODER, layer=LAYER) for name in names)
    scores = scores.astype({"score": "float32"})
    data.record(scores, "vibe_eval_metrics", kind="scores", title="Text metrics", encoder=ENCODER, layer=LAYER)


def metrics() -> None:
    votes = arena.public_battles("llmfao", texts=True)
    names = ["BLEU-4", "ROUGE-L", "METEOR", "CIDEr", "BERTScore"]
    scores = pd.concat(arena.score_answers(votes, "GPT 4", name, encoder=ENCODER, layer=LAYER) for name in names)
    data.record(scores, "llmfao_scores", kind="scores", reference="GPT 4", encoder=ENCODER, layer=LAYER)


def contents() -> None:
    import spacy

    tasks = pd.concat(arena.visit_bench(split).assign(split=split) for split in ("single", "multi"))
    ratings = tasks[["task", "split", "family", "correct", "caption_problem"]]
    credit = data.manifest("visit_bench").citation
    data.record(ratings, "visit_bench_tasks", kind="tasks", origin="published", credit=credit)
    parser = spacy.load("en_core_web_sm", exclude=["ner"])
    found = [
        (task, word.head.lemma_.lower(), word.lemma_.lower())
        for task, sentence in zip(tasks["task"], parser.pipe(tasks["instruction"]), strict=True)
        for word in sentence
        if (word.dep_, word.pos_, word.head.pos_) == ("dobj", "NOUN", "VERB")
    ]
    phrases = pd.DataFrame(found, columns=["task", "verb", "object"]).drop_duplicates(ignore_index=True)
    data.record(phrases, "visit_bench_phrases", kind="phrases", parser="en_core_web_sm")


def objects() -> None:
    from transformers import pipeline

    paths, detect = data.fetch_all("visit_bench", "images/*").values(), pipeline("object-detection", DETECTOR)
    detect.image_processor.size = type(detect.image_processor.size)(shortest_edge=SIDE, longest_edge=SIDE * 5 // 3)
    boxes = [(path.name, box) for path in paths for box in detect(data.open_image(path), threshold=0.9)]
    found = pd.DataFrame([{"image": name, "object": box["label"], "confidence": box["score"]} for name, box in boxes])
    data.record(found, "visit_bench_objects", kind="detections", detector=DETECTOR, side=SIDE, images=len(paths))


def judged() -> None:
    """SmolVLM answers a sample of the tasks that have a pinned image, and SmolLM2 judges its battles both ways."""
    rows = arena.visit_bench()
    pinned = [f"images/{image.rpartition('/')[2]}" in data.manifest("visit_bench").files for image in rows["image"]]
    tasks = arena.with_image_files(arena.judgeable(rows[pinned]).sample(12, random_state=0))
    model = arena.load_chat(load_model(VISION_MODEL, precision="float32"), max_tokens=48)
    own = arena.generate_answers(model, tasks, model=NEWCOMER)
    answers = pd.concat([own, arena.released_answers(tasks), arena.reference_answers(tasks)])
    schedule = arena.paper_schedule(answers, NEWCOMER, reference_battles=3)
    battles = arena.judge(LocalChat(JUDGE, max_tokens=160, precision="float32"), schedule, tasks, answers)
    whole = battles[battles["failure"] == ""].assign(instruction=lambda table: table["task"])
    data.record(
        whole.filter(regex=NO_TEXT), "small_judge_battles", kind="battles", title="VisIT-Bench", scheduled=len(battles)
    )


def ablation() -> None:
    tasks = arena.judgeable(arena.visit_bench("multi"))
    tasks = tasks[(tasks["images"].str.len() == 2) & (tasks["short_caption"] != "")].sample(16, random_state=0)
    chat = LocalChat(JUDGE, max_tokens=40, precision="float32")
    captions = {"Written for the instruction": "caption", "Short and generic": "short_caption"}
    answers = pd.concat(
        arena.generate_answers(chat, tasks, model=name, caption=kind) for name, kind in captions.items()
    )
    answers = answers.merge(tasks[["task", "family", "reference"]])
    grades = arena.score_answers(answers, None, chat)["score"].map({1: "correct", 0: "wrong"}).fillna("unclear")
    data.record(
        answers[["task", "family"]].assign(caption=answers["model"], grade=grades),
        "caption_ablation",
        kind="ablation",
        reader=JUDGE,
    )


TEXTS = (example, published, paper_ratings, vibe_eval, vibe_eval_metrics, metrics, contents)
STEPS = {step.__name__: step for step in (*TEXTS, objects, judged, ablation)}

if __name__ == "__main__":
    if len(sys.argv) == 2:
        STEPS[sys.argv[1]]()
    else:  # a process for each step, so that a table's provenance names only what went into it
        for name in sys.argv[1:] or STEPS:
            subprocess.run([sys.executable, __file__, name], check=True)
