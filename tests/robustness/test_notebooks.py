import json

import pandas as pd

from vlmbook import robustness
from vlmbook.data.files import bundled
from vlmbook.workbook.plan import plan
from vlmbook.workbook.run import run

GOLDFISH, HAMMER, STINGRAY = "n01443537", "n03481172", "n01498041"
LAYOUTS = {
    "imagenet/val": [GOLDFISH, HAMMER, STINGRAY],
    "imagenet_v2/imagenetv2-matched-frequency-format-val": ["1", "10", "587"],
    "imagenet_r/imagenet-r": [GOLDFISH, HAMMER],
    "imagenet_sketch/sketch": [GOLDFISH, HAMMER],
    "imagenet_a/imagenet-a": [STINGRAY],
    "objectnet/objectnet-1.0/images": ["hammer", "squeegee"],
}


def test_the_paper_profile_puts_a_model_on_all_four_panels(tree, tiny_spec, tmp_path, monkeypatch):
    files = [f"{top}/{folder}/{n}.JPEG" for top, folders in LAYOUTS.items() for folder in folders for n in range(2)]
    monkeypatch.setenv("VLMBOOK_MIRROR", str(tree({name: 20 * i for i, name in enumerate(files)})))
    output = tmp_path / "figures"
    assert run(plan(bundled("notebooks"), "paper", ["10", "11"], [tiny_spec]), output, strict=True) == []

    accuracies = robustness.read_results(output / "10_zero_shot/accuracies.csv").set_index("dataset")
    assert accuracies.n[["imagenet", "imagenet_on_imagenet_r", "objectnet"]].tolist() == [6, 6, 2]
    assert accuracies.partial.all()
    assert json.loads((output / "10_zero_shot/provenance.json").read_text())["parameters"]["templates"] is None

    effects = pd.read_csv(output / "11_effective_robustness/effective_robustness.csv")
    assert effects[["model", "shift"]].to_numpy().tolist() == [["tiny", shift] for shift in robustness.SHIFTS]
    assert effects.partial.all()
    assert effects.extrapolated.all()
    assert effects[["effective_robustness", "lower", "upper"]].abs().max(axis=None) <= 1
