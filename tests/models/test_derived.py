"""A model with one setting changed, and a mixture of two models' weights."""

import pickle

import numpy as np
import open_clip
import pytest
import timm
import torch
from PIL import Image
from torch.nn.functional import normalize
from torchvision import transforms

import vlmbook as vb
from tests import tiny
from tests.models import families
from vlmbook.models import adapters, interpolate, variants, vary

pytestmark = pytest.mark.usefixtures("cache", "no_grad")
TEXTS = ["A Photo of a Dog.", "two_words, here!"]


def load(spec, **options):
    return vb.load_model(spec, "cpu", "float32", **options)


def stock(spec, **options):
    network, _, transform = open_clip.create_model_and_transforms(f"local-dir:{spec.partition(':')[2]}", **options)
    return network.eval(), transform


def stock_images(network, transform, paths):
    return network.encode_image(torch.stack([transform(Image.open(path)) for path in paths]), normalize=True)


def test_each_text_setting_of_siglip_and_the_rows_that_it_reuses(photos, tmp_path, monkeypatch):
    network, processor = families.saved(families.siglip, tmp_path)
    model = load(f"hf:{tmp_path}")
    images, texts = model.embed_images(photos), model.embed_texts(TEXTS)
    by_label = {label: variant for _, label, variant in variants(model)}
    assert by_label["capitals kept"].runner.adapter.encode_tokens is model.runner.adapter.encode_tokens
    for label, written in {
        "punctuation kept": ["a photo of a dog.", "two_words, here!"],
        "capitals kept": ["A Photo of a Dog", "two words here"],
        "punctuation kept and capitals kept": TEXTS,
        "padding masked": ["a photo of a dog", "two words here"],
    }.items():
        inputs = processor.tokenizer(written, padding="max_length", max_length=64, return_tensors="pt")
        mask = inputs.attention_mask if label == "padding masked" else None
        expected = network.get_text_features(inputs.input_ids, mask).pooler_output
        np.testing.assert_allclose(by_label[label].embed_texts(TEXTS), normalize(expected), atol=1e-5)
    assert not by_label.keys() & {"text lower-cased", "squashed without cropping", "bicubic resizing", "QuickGELU"}

    cropped = by_label["short side resized, centre cropped"]
    crop = transforms.Compose([transforms.Resize(32, Image.Resampling.BICUBIC), transforms.CenterCrop(32)])
    pixels = processor.image_processor([crop(Image.open(path)) for path in photos], return_tensors="pt")
    expected = network.get_image_features(**pixels).pooler_output
    np.testing.assert_allclose(cropped.embed_images(photos), normalize(expected), atol=1e-5)

    monkeypatch.setattr(adapters, "build", None)
    again = load(f"hf:{tmp_path}")
    assert np.array_equal(vary(again, lowercase=False).embed_images(photos), images)
    assert np.array_equal(vary(again, resize="crop").embed_texts(TEXTS), texts)
    assert np.array_equal(again.embed_texts(TEXTS), texts) and np.array_equal(again.embed_images(photos), images)


@pytest.mark.parametrize(
    ("settings", "options"),
    [
        ({"resize": "squash"}, {"image_resize_mode": "squash"}),
        ({"interpolation": "bilinear"}, {"image_interpolation": "bilinear"}),
        ({"activation": "quick_gelu"}, {"force_quick_gelu": True}),
    ],
)
def test_a_setting_is_the_one_that_open_clip_has(settings, options, tiny_spec, photos):
    model, (network, transform) = load(tiny_spec), stock(tiny_spec, **options)
    assert not np.allclose(model.embed_images(photos), stock_images(network, transform, photos), atol=2e-5)
    changed = vary(model, **settings)
    np.testing.assert_allclose(changed.embed_images(photos), stock_images(network, transform, photos), atol=1e-5)
    expected = network.encode_text(open_clip.tokenize(TEXTS), normalize=True)
    np.testing.assert_allclose(changed.embed_texts(TEXTS), expected, atol=1e-5)


def test_only_changes_that_change_something_are_offered(tiny_model):
    assert [(topic, label) for topic, label, _ in variants(tiny_model)] == [
        ("text", "punctuation removed"),
        ("image", "central 87.5% cropped"),
        ("image", "squashed without cropping"),
        ("image", "padded without cropping"),
        ("image", "bilinear resizing"),
        ("activation", "QuickGELU"),
        ("precision", "bfloat16"),
    ]
    assert vary(tiny_model, precision="bfloat16").name == "tiny, bfloat16"
    for settings, message in [
        ({"lowercase": False}, "changes nothing in tiny"),
        ({"resise": "pad"}, "Did you mean 'resize'"),
        ({"resize": "stretch"}, "Choose from: 'crop'"),
        ({"precision": "half"}, "Unknown precision"),
    ]:
        with pytest.raises(vb.InputError, match=message):
            vary(tiny_model, **settings)


def test_a_mixture_has_the_mixed_weights_and_its_own_rows(tiny_spec, photos, tmp_path, monkeypatch):
    tuned = f"hf:{tiny.open_clip_folder(tmp_path / 'tuned', seed=1)}"
    (network, transform), start, end = stock(tiny_spec), stock(tiny_spec)[0].state_dict(), stock(tuned)[0].state_dict()
    first, second = load(tiny_spec), load(tuned, name="tuned")
    for alpha in (0.25, 0.75):
        network.load_state_dict({name: (1 - alpha) * start[name] + alpha * end[name] for name in start})
        mixture = interpolate(first, second, alpha)
        np.testing.assert_allclose(mixture.embed_images(photos), stock_images(network, transform, photos), atol=1e-5)
    assert mixture.name == "0.25 tiny + 0.75 tuned (weights)"

    sent = pickle.loads(pickle.dumps(mixture.runner.order()))  # as a worker gets it
    assert sent.recipe.portable and sent.adapter.logit_scale == pytest.approx(network.logit_scale.exp().item())

    rows = second.embed_images(photos)
    monkeypatch.setattr(adapters, "build", None)
    assert np.array_equal(interpolate(first, tuned, 1).embed_images(photos), rows)
    assert np.array_equal(interpolate(first, tuned, 0.75).embed_images(photos), mixture.embed_images(photos))


def test_classifiers_in_memory_mix_with_their_running_statistics(photos, tiny_model):
    first, second, middle = (tiny.shaken(timm.create_model("test_resnet", num_classes=2), seed) for seed in range(3))
    second.bn1.running_mean += 0.5
    start, end = first.state_dict(), second.state_dict()
    middle.load_state_dict({name: (start[name] + end[name]) / 2 for name in start})
    model = load(first, classes=["cat", "dog"])
    mixture = interpolate(model, load(second), 0.5)
    np.testing.assert_allclose(mixture.classify(photos), load(middle).classify(photos), atol=1e-4)
    assert mixture.classes == ("cat", "dog") and not mixture.runner.recipe.portable

    for other, alpha, message in [
        (load(second), 50, "from 0 to 1"),
        (load(second, classes=["dog", "cat"]), 0.5, "the same order"),
        (load(timm.create_model("test_resnet")), 0.5, r"another shape \(such as fc.weight"),
        (tiny_model, 0.5, "different kinds"),
    ]:
        with pytest.raises(vb.InputError, match=message):
            interpolate(model, other, alpha)


def test_two_activations_are_not_mixed(tiny_model, tmp_path):
    quick = tiny.open_clip_folder(tmp_path / "quick", config=tiny.CLIP_CONFIG | {"quick_gelu": True})
    with pytest.raises(vb.InputError, match="only one uses QuickGELU"):
        interpolate(tiny_model, f"hf:{quick}", 0.5)


def test_a_mixture_of_generative_specs_is_run_as_their_processor_says(generative_spec):
    model = load(generative_spec)
    assert model.tiling and interpolate(generative_spec, generative_spec, 0).runner.recipe.options == {"tiling": True}
