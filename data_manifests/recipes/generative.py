"""Record SmolVLM-256M, untiled, on a sample of PACS, and on the SugarCrepe rows whose photos the manifest lists."""

import pandas as pd

import vlmbook as vb
from vlmbook import composition, data, robustness
from vlmbook.models import GenerativeModel

DOMAINS = ["pacs_photo", "pacs_art_painting", "pacs_cartoon", "pacs_sketch"]
IMAGES = 16  # of each domain


def pacs(model: GenerativeModel) -> None:
    samples = [robustness.load_dataset(name).sample(IMAGES) for name in DOMAINS]
    tables = [robustness.zero_shot(each, sample) for each in (model, model.blind) for sample in samples]
    predictions = pd.concat(tables, ignore_index=True).drop(columns="path").round({"confidence": 4})
    data.record(predictions, "predictions_generative", kind="predictions")


def sugarcrepe(model: GenerativeModel) -> None:
    files = data.fetch_all("sugarcrepe")
    photos = {path.stem: str(path) for path in files.values() if path.suffix == ".jpg"}
    trials = composition.read_sugarcrepe([path for path in files.values() if path.suffix == ".json"])
    trials = trials.assign(path=trials.image.map(photos)).dropna(subset="path")
    by_sum = model.with_rule("sum")
    scorers = [model, model.blind, by_sum, by_sum.blind, model.with_rule("debiased")]
    results = pd.concat([composition.score(each, trials) for each in scorers], ignore_index=True)
    results = composition.without_text(results).round({"margin": 4})
    data.record(results, "sugarcrepe_generative", kind="trial results")


if __name__ == "__main__":
    smolvlm = vb.load_model("smolvlm-256m-untiled", precision="float32")
    pacs(smolvlm)
    sugarcrepe(smolvlm)
