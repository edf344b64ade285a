"""Real weights against their library's own pass. Each model is loaded once, and sees only a few inputs."""

import numpy as np
import pytest
import torch
import transformers as hf
from PIL import Image

import vlmbook as vb
from tests.models.test_adapters import TEXTS, assert_same, opened
from vlmbook import robustness
from vlmbook.datasets.dataset import Dataset
from vlmbook.engine import hardware
from vlmbook.models import load_language_model
from vlmbook.models.adapters import pretrained
from vlmbook.models.adapters.dual_encoders import DualEncoder

pytestmark = pytest.mark.slow


def from_hub(load, name):
    try:
        return load(name, "cpu", "float32")
    except vb.Unreachable:
        pytest.skip(f"needs the weights of {name}")


@pytest.fixture(scope="module")
def siglip2():
    return from_hub(vb.load_model, "siglip2-base")


@pytest.fixture(scope="module")
def silhouette(tmp_path_factory):
    image, path = Image.new("RGB", (224, 224), "white"), tmp_path_factory.mktemp("silhouette") / "square.png"
    image.paste("black", (80, 90, 141, 141))
    image.save(path)
    return path


@torch.no_grad()
@pytest.mark.parametrize("name", ["siglip-base", "siglip2-base"])
def test_real_siglip_weights(name, photos, request):
    model = request.getfixturevalue("siglip2") if name == "siglip2-base" else from_hub(vb.load_model, name)
    repository = model.runner.recipe.location
    stock = hf.AutoModel.from_pretrained(repository, revision=model.revision)
    images = hf.AutoImageProcessor.from_pretrained(repository, revision=model.revision)
    tokenizer = model.runner.adapter.tokenizer  # the library's own, which takes seconds to load
    ids = tokenizer(["a photo of a dog on a mat", "x"], padding="max_length", max_length=64, return_tensors="pt")
    expected = stock(input_ids=ids.input_ids, **images(opened(photos[:1]), return_tensors="pt"))
    assert_same(model.embed_images(photos[:1]), expected.image_embeds, 0.9999)  # the default processor is not Pillow
    assert_same(model.embed_texts(["A photo of a dog, on a mat.", "x"]), expected.text_embeds)
    assert model.runner.adapter.tuned == {"image", "text"}


def test_real_siglip2_in_bfloat16_stays_close_on_a_silhouette(siglip2, silhouette):
    """Many CPUs only emulate bfloat16, so this builds the tuned image tower alone and runs it once."""
    exact, runtime = siglip2.runner.adapter, hardware.Runtime.of("cpu", "bfloat16")
    half = DualEncoder(exact.recipe, runtime)
    half.type, half.processor = exact.type, exact.processor
    with torch.no_grad():
        encode = half._tuned_images(pretrained.network(hf.AutoModel, exact.recipe, runtime))
        rows = encode([half.prepare_image(Image.open(silhouette))])
    assert_same(siglip2.embed_images([silhouette]), rows, 0.9975)


def test_recorded_differences_can_be_measured_again(siglip2, mirror):
    """A photo that each change gets wrong, classified again among the classes that were predicted for it."""
    recorded = vb.recorded("siglip2_differences")
    changes = ["punctuation kept", "punctuation kept and capitals kept"]
    hits = recorded.pivot(index="image", columns="change", values="correct")
    images = [hits.index[hits["as run"] & ~hits[changes[0]]][0], hits.index[hits[changes[0]] & ~hits[changes[1]]][0]]
    rows = recorded[recorded.image.isin(images) & recorded.change.isin(["as run", *changes])]

    photos = robustness.load_dataset("imagenet_samples")
    classes = tuple(category for category in photos.classes if category.label in {*rows.label, *rows.prediction})
    examples = [
        e._replace(target=classes.index(photos.classes[e.target])) for e in photos.examples if e.image in images
    ]
    few = Dataset("few", classes, tuple(examples))
    again = robustness.why_different(siglip2, few, templates="a photo of a {}.", only=changes).predictions
    predicted = [table.set_index(["change", "image"]).prediction.to_dict() for table in (again, rows)]
    assert predicted[0] == predicted[1]


@torch.no_grad()
def test_real_gpt2_weights(cache):
    name = "openai-community/gpt2"
    model = from_hub(load_language_model, name)
    stock = hf.AutoModelForCausalLM.from_pretrained(name, revision=model.revision)
    tokenizer = hf.AutoTokenizer.from_pretrained(name, revision=model.revision)
    rows = [tokenizer(tokenizer.bos_token + text, return_tensors="pt").input_ids for text in TEXTS]
    np.testing.assert_allclose(model.perplexity(TEXTS), [stock(ids, labels=ids).loss.exp() for ids in rows], rtol=2e-4)
