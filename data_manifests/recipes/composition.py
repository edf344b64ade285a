"""Record the composition study's tables: `python data_manifests/recipes/composition.py`."""

import pandas as pd

import vlmbook as vb
from vlmbook import composition, data
from vlmbook.models import load_language_model, load_sentence_encoder

MODEL = "siglip2-base"
BLIND = "openai-community/gpt2"
SECOND_OPINION = "HuggingFaceTB/SmolLM2-135M-Instruct"
ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
DATASETS = {"tri_he": None, "drawn": 50}
LEVELS = ["OA", "OR", "OAR"]
SKILL_CAPTIONS = {"tri_he": 1, "drawn": 3}  # for each image
INTEGRATION_CAPTIONS = {"tri_he": 1, "drawn": 1}


def record(results: pd.DataFrame, name: str, **about: object) -> None:
    numbers = composition.without_text(results).round({"margin": 7, "beaten": 4, "perplexity": 3, "hardest": 3})
    data.record(numbers, name, kind="trial results", seed=0, **about)


def main() -> None:
    model, blind = vb.load_model(MODEL, precision="float32"), load_language_model(BLIND)
    options = {"levels": LEVELS, "encoder": load_sentence_encoder(ENCODER)}
    graphs = {name: composition.scene_graphs(name, n) for name, n in DATASETS.items()}
    makers = {composition.skill_trials: SKILL_CAPTIONS, composition.integration_trials: INTEGRATION_CAPTIONS}
    tables = [
        make(some, per_image=captions[name], **options).assign(dataset=name)
        for name, some in graphs.items()
        for make, captions in makers.items()
    ]
    trials = pd.concat(tables, ignore_index=True)
    sizes = {"skill_captions": SKILL_CAPTIONS, "integration_captions": INTEGRATION_CAPTIONS}
    record(composition.score(model, trials), "composition_results", **sizes)
    record(composition.score_blind(blind, trials), "composition_blind", **sizes)

    spare = composition.skill_trials(graphs["tri_he"], per_image=1, candidates=12, **options)
    balanced = composition.balance(blind, spare)
    checks = [composition.score_blind(each, balanced) for each in (blind, load_language_model(SECOND_OPINION))]
    table = pd.concat(checks, ignore_index=True).assign(dataset="tri_he, balanced")
    record(table, "composition_balanced", balanced_by=BLIND, discarded=balanced.attrs["discarded"])


if __name__ == "__main__":
    main()
