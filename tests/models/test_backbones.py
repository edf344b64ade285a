"""Any image encoder gives pooled features, and a classifier may have classes of its own."""

import argparse
import json

import numpy as np
import open_clip
import pytest
import timm
import torch
import transformers as hf
from PIL import Image
from torch import nn
from torch.nn.functional import normalize
from torchvision import transforms

import vlmbook as vb
from tests import tiny
from tests.models import families
from vlmbook.models import adapters

pytestmark = pytest.mark.usefixtures("cache", "no_grad")
CLASSES = ("dog", "horse", "guitar")
SMALL = transforms.Compose([transforms.Resize((32, 32)), transforms.ToTensor()])


def load(spec, **options):
    return vb.load_model(spec, "cpu", "float32", **options)


def batch(transform, paths):
    return torch.stack([transform(Image.open(path)) for path in paths])


def timm_network(name="test_resnet", classes=3, **options):
    torch.manual_seed(0)
    network = tiny.shaken(timm.create_model(name, num_classes=classes, **options))
    return network, timm.data.create_transform(**timm.data.resolve_model_data_config(network))


def assert_layers(ours, theirs):
    assert len(ours) == len(theirs)
    for layer, expected in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(layer, expected, atol=2e-3, rtol=1e-4)


def test_a_timm_classifier_gives_its_stages_and_what_its_head_reads(photos, tmp_path, monkeypatch):
    network, transform = timm_network()
    timm.models._hub.save_for_hf(network, tmp_path, {"label_names": CLASSES}, safe_serialization=True)
    model, pixels = load(f"timm:{tmp_path}"), batch(transform, photos)
    stages = network.forward_intermediates(pixels, intermediates_only=True)[1:]
    layers = model.embed_layers(photos)
    assert_layers(layers[1:], [stage.mean((2, 3)) for stage in stages])
    np.testing.assert_allclose(network.fc(torch.from_numpy(layers[-1])), model.classify(photos), atol=1e-3)
    assert model.classes == CLASSES

    monkeypatch.setattr(adapters, "build", None)
    again = load(f"hf:{tmp_path}")
    np.testing.assert_allclose(again.embed_images(photos), normalize(stages[-1].mean((2, 3))), atol=1e-5)
    assert np.array_equal(again.embed_layers(photos[::-1])[0], layers[0][::-1])
    assert len(again.embed_images([])) == 0


def test_maps_with_their_channels_last_are_pooled_over_places(photos):
    shape = {"img_size": 32, "embed_dim": 12, "depths": (1, 1), "num_heads": (1, 2), "window_size": 4}
    network, _ = timm_network("swin_tiny_patch4_window7_224", classes=0, **shape)
    model, pixels = load(network, preprocess=SMALL), batch(SMALL, photos)
    first, _ = network.forward_intermediates(pixels, intermediates_only=True)
    assert_layers(model.embed_layers(photos), [first.mean((2, 3)), network(pixels)])
    assert model.kind == "encoder"


def test_a_transformers_classifier_names_its_classes(photos, tmp_path):
    network, processor = families.saved(families.vit, tmp_path)
    model, inputs = load(f"hf:{tmp_path}"), processor(list(map(Image.open, photos)), return_tensors="pt")
    states = network.vit(**inputs, output_hidden_states=True)
    assert_layers(model.embed_layers(photos), [states.hidden_states[1].mean(1), states.last_hidden_state[:, 0]])
    assert model.classes is None

    network.config.id2label = {index: f"bird {index}" for index in range(10)}
    network.save_pretrained(tmp_path)
    birds = tuple(network.config.id2label.values())
    assert load(f"hf:{tmp_path}").classes == load(network, processor=processor).classes == birds


ENCODERS = {
    "dinov2": (hf.Dinov2Model, hf.Dinov2Config, lambda output: output.pooler_output),
    "vit": (hf.ViTModel, hf.ViTConfig, lambda output: output.last_hidden_state[:, 0]),
    "mae": (hf.ViTMAEModel, hf.ViTMAEConfig, lambda output: output.last_hidden_state.mean(1)),
    "clip": (hf.CLIPVisionModelWithProjection, hf.CLIPVisionConfig, lambda output: output.image_embeds),
}


@pytest.mark.parametrize("name", ENCODERS)
def test_an_encoder_with_no_head(name, photos, tmp_path):
    kind, config, pooled = ENCODERS[name]
    images = hf.ViTImageProcessorPil(size={"height": 32, "width": 32})
    network, _ = families.saved(lambda: (kind(config(**families.VISION)), images), tmp_path)
    network.config.mask_ratio = 0.0
    expected = pooled(network(**images(list(map(Image.open, photos)), return_tensors="pt")))
    model = load(f"hf:{tmp_path}")
    np.testing.assert_allclose(model.embed_images(photos), normalize(expected), atol=1e-5)
    with pytest.raises(vb.InputError, match="is an image encoder and cannot embed texts"):
        model.embed_texts(["a dog"])


def test_a_clip_gives_earlier_layers_too(tiny_spec, photos):
    network, _, transform = open_clip.create_model_and_transforms(f"local-dir:{tiny_spec.partition(':')[2]}")
    first = network.visual.transformer.resblocks[0](network.visual._embeds(batch(transform, photos)))
    model = load(tiny_spec)
    assert_layers(model.embed_layers(photos), [first.mean(1), model.embed_images(photos)])


def test_any_network_in_memory(photos):
    torch.manual_seed(0)
    body = nn.Sequential(nn.Conv2d(3, 4, 3), nn.ReLU(), nn.Conv2d(4, 6, 3), nn.AdaptiveAvgPool2d(1))
    network, pixels = nn.Sequential(body, nn.Flatten(), nn.Linear(6, 3)), batch(SMALL, photos)
    classifier, encoder = load(network, preprocess=SMALL, classes=CLASSES), load(body, preprocess=SMALL)
    assert (classifier.kind, classifier.classes, encoder.kind) == ("classifier", CLASSES, "encoder")
    np.testing.assert_allclose(classifier.classify(photos), network(pixels), atol=1e-5)
    for model in (classifier, encoder):
        assert_layers(model.embed_layers(photos), [body[0](pixels).mean((2, 3)), body(pixels).flatten(1)])

    for options, message in [
        ({}, "Give preprocess="),
        ({"preprocess": SMALL, "classes": ["dog"]}, "has 3 outputs, but 1 classes"),
        ({"preprocess": SMALL, "tokenizer": str}, "takes no tokenizer="),
        ({"preprocess": open_clip.image_transform(32, is_train=True)}, "is random"),
    ]:
        with pytest.raises(vb.InputError, match=message):
            load(network, **options)
    with pytest.raises(vb.InputError, match="one row for each image"):
        load(body[:3], preprocess=SMALL)


def test_a_network_of_grey_images(photos):
    grey = transforms.Compose([transforms.Grayscale(), *SMALL.transforms, transforms.Normalize([0.4], [0.2])])
    network = nn.Sequential(nn.Flatten(), nn.Linear(32 * 32, 3))
    np.testing.assert_allclose(load(network, preprocess=grey).classify(photos), network(batch(grey, photos)), atol=1e-5)


def test_a_class_that_was_edited_is_another_model(photos):
    for pool in (lambda self, x: x.mean((2, 3)), lambda self, x: x.amax((2, 3))):
        network = type("Mine", (nn.Module,), {"forward": pool})()
        rows = load(network, preprocess=SMALL).embed_layers(photos)[-1]
        np.testing.assert_allclose(rows, network(batch(SMALL, photos)), atol=1e-5)


def test_a_checkpoint_as_timm_training_writes_it(photos, tmp_path):
    network, _ = timm_network(global_pool="max")
    settings = {"model": "test_resnet", "gp": "max", "img_size": 48, "mean": [0.1, 0.2, 0.3], "crop_pct": None}
    (tmp_path / "args.yaml").write_text(json.dumps(settings))
    (tmp_path / "classes.txt").write_bytes("\ufeffdog\r\nhorse\r\nguitar\r\n".encode())
    path = tmp_path / "model_best.pth.tar"
    torch.save({"epoch": 2, "state_dict": network.state_dict(), "args": argparse.Namespace(**settings)}, path)
    model = load(f"timm:test_resnet/{path}")
    transform = timm.data.create_transform(**timm.data.resolve_data_config(settings, model=network))
    np.testing.assert_allclose(model.classify(photos), network(batch(transform, photos)), atol=2e-3)
    assert model.classes == CLASSES
    with pytest.raises(vb.InputError, match="was trained as test_resnet"):
        load(f"timm:resnet18/{path}")
    with pytest.raises(vb.InputError, match=r"last\.pth does not exist"):
        load(f"timm:test_resnet/{tmp_path}/last.pth")


def test_a_timm_run_keeps_its_batch_norms_epsilon(photos, tmp_path):
    network, transform = timm_network("test_efficientnet", bn_eps=0.1)
    (tmp_path / "args.yaml").write_text("model: test_efficientnet\nbn_eps: 0.1\ngp: null")
    torch.save(network.state_dict(), tmp_path / "last.pth")
    logits = load(f"timm:test_efficientnet/{tmp_path}/last.pth").classify(photos)
    np.testing.assert_allclose(logits, network(batch(transform, photos)), atol=1e-4)
