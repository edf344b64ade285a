"""Checkpoints as training loops write them load as the model that was trained."""

import json
import pickle
import re
from collections import defaultdict
from pathlib import Path

import numpy as np
import open_clip
import pytest
import torch
from PIL import Image
from torch.distributed import checkpoint as sharded
from torch.nn.functional import cross_entropy

import vlmbook as vb
from tests import tiny
from vlmbook.data import drawn
from vlmbook.models import adapters, expand, interpolate, name_of, specs

pytestmark = pytest.mark.usefixtures("architectures", "cache", "no_grad")
TEXTS = ["a photo of a dog", "a sketch of a cat " * 3]


def trained(name="Tiny", **options):
    """A network and its transform, as open_clip's training builds them."""
    torch.manual_seed(0)
    network, _, transform = open_clip.create_model_and_transforms(name, load_weights=False, **options)
    return tiny.shaken(network), transform


def saved(folder, network, **params):
    (folder / "checkpoints").mkdir(parents=True)
    (folder / "params.txt").write_text("".join(f"{name}: {value}\n" for name, value in params.items()))
    torch.save({"epoch": 1, "state_dict": network.state_dict()}, folder / "checkpoints/epoch_1.pt")
    return folder / "checkpoints/epoch_1.pt"


def assert_loads(spec, network, transform, photo):
    model = vb.load_model(spec, "cpu", "float32")
    images = network.encode_image(transform(Image.open(photo))[None], normalize=True)
    texts = network.encode_text(open_clip.tokenize(TEXTS, network.context_length), normalize=True)
    np.testing.assert_allclose(model.embed_images([photo]), images, atol=1e-5)
    np.testing.assert_allclose(model.embed_texts(TEXTS), texts, atol=1e-5)


@pytest.mark.parametrize(
    ("params", "built"),
    [
        ({"force_image_size": 48, "siglip": True}, {"force_image_size": 48, "init_logit_bias": -10}),
        ({"force_image_size": [32, 48]}, {"force_image_size": (32, 48)}),
        (
            {"force_context_length": 8, "force_custom_text": True},
            {"force_context_length": 8, "force_custom_text": True},
        ),
        ({"force_quick_gelu": True, "image_mean": [0.5] * 3}, {"force_quick_gelu": True, "image_mean": [0.5] * 3}),
    ],
)
def test_the_flags_of_an_open_clip_run_are_applied(params, built, tmp_path, photos):
    network, transform = trained(**built)
    path = saved(tmp_path / "run", network, model="Tiny", cache_dir=None, image_std=None, pretrained="", **params)
    assert_loads(f"open_clip:auto/{path}", network, transform, photos[0])


@pytest.mark.parametrize(
    ("params", "right", "wrong"),
    [
        ({"pretrained": "openai"}, "Tiny-quickgelu", "Tiny"),  # 2.28 and earlier log no cache_dir
        ({"pretrained": "openai", "cache_dir": None}, "Tiny", "Tiny-quickgelu"),
        ({"pretrained": "laion2b_e16"}, "Tiny", "Tiny-quickgelu"),
        ({"force_quick_gelu": True}, "Tiny-quickgelu", "Tiny"),
        ({}, "Tiny", "Tiny-heads"),  # the same shapes
        ({"force_image_size": 48}, "Tiny", "Tiny-48"),
    ],
)
def test_the_architecture_is_the_one_that_training_built(params, right, wrong, tmp_path):
    path = saved(tmp_path / "run", torch.nn.Identity(), model="Tiny", **params)
    assert specs.resolve(f"open_clip:{right}/{path}").options["architecture"] == right
    with pytest.raises(vb.InputError, match=rf"Use the architecture {right}\.|was trained as Tiny\."):
        specs.resolve(f"open_clip:{wrong}/{path}")


def test_openai_models_took_no_forced_size_before_2_29(tmp_path):
    path = saved(tmp_path / "run", torch.nn.Identity(), model="Tiny", pretrained="openai", force_image_size=48)
    assert specs.resolve(f"open_clip:auto/{path}").options == {"architecture": "Tiny-quickgelu", "tuned_from": "openai"}


@pytest.mark.parametrize("scheme", ["hf-hub", "local-dir"])
def test_a_run_from_a_hub_model_has_that_models_config(scheme, hub, tmp_path, photos):
    (base := tmp_path / "base").mkdir()
    config = open_clip.get_model_config("Tiny-heads") | {"quick_gelu": True}
    preprocessing = {"mean": [0.5] * 3, "std": [0.4] * 3, "resize_mode": "squash"}
    (base / "open_clip_config.json").write_text(json.dumps({"model_cfg": config, "preprocess_cfg": preprocessing}))
    hub.push("me/base", base)
    network, transform = trained(f"local-dir:{base}", image_interpolation="bilinear")
    start = "hf-hub:me/base" if scheme == "hf-hub" else f"local-dir:{base}"
    path = saved(tmp_path / "run", network, model=start, image_interpolation="bilinear")
    assert_loads(f"open_clip:Tiny-quickgelu/{path}", network, transform, photos[0])
    with pytest.raises(vb.InputError, match="QuickGELU mismatch"):
        specs.resolve(f"open_clip:Tiny/{path}")


def test_a_lone_checkpoint_of_another_size_says_what_it_lacks(tmp_path):
    torch.save(trained("Tiny-48")[0].state_dict(), tmp_path / "tuned.pt")
    with pytest.raises(vb.InputError, match=r"another image size\. Put the run.s params\.txt"):
        vb.load_model(f"open_clip:Tiny/{tmp_path}/tuned.pt")


ON_WHITE = {"mean": (1.0, 1.0, 1.0), "std": (0.5, 0.5, 0.5), "resize_mode": "squash", "interpolation": "bilinear"}


def tuned_on_drawings(path, name, **options):
    """A lone checkpoint whose image tower has learnt the trial's pictures, under these options."""
    (network, transform), captions = trained(name, **options), drawn.captioned()
    pixels = torch.stack([transform(Image.open(picture)) for picture in captions])
    texts = network.encode_text(open_clip.tokenize(list(captions.values())), normalize=True)
    optimizer = torch.optim.Adam(network.visual.parameters(), 0.001)
    network.logit_scale.fill_(np.log(100))
    with torch.enable_grad():
        for _ in range(100):
            optimizer.zero_grad()
            logits, right = 100 * network.encode_image(pixels, normalize=True) @ texts.T, torch.arange(len(texts))
            (cross_entropy(logits, right) + cross_entropy(logits.T, right)).backward()
            optimizer.step()
    torch.save(network.state_dict(), path)
    return network, transform


@pytest.mark.parametrize("parent", ["default", "white"])
def test_a_lone_checkpoint_is_run_as_it_clearly_was_trained(parent, tmp_path, photos, monkeypatch, caplog):
    monkeypatch.setitem(open_clip.pretrained._PRETRAINED, "Tiny-heads", {"white": ON_WHITE})
    options = {f"image_{key}": value for key, value in ON_WHITE.items() if parent == "white"}
    network, transform = tuned_on_drawings(tmp_path / "tuned.pt", "Tiny-heads", **options)
    for _ in range(2):
        caplog.clear()
        assert_loads(f"open_clip:Tiny-heads/{tmp_path}/tuned.pt", network, transform, photos[0])
        assert f"It is run as open_clip:Tiny-heads@{parent}/" in caplog.text
        monkeypatch.setattr(adapters, "build", None)  # the store serves the second trial


def test_a_forced_activation_keeps_the_parents_preprocessing(tmp_path, photos, monkeypatch):
    monkeypatch.setitem(open_clip.pretrained._PRETRAINED, "Tiny", {"white": ON_WHITE})
    network, transform = trained(force_quick_gelu=True, **{f"image_{key}": value for key, value in ON_WHITE.items()})
    path = saved(tmp_path / "run", network, model="Tiny", pretrained="white", force_quick_gelu=True)
    assert_loads(f"open_clip:auto/{path}", network, transform, photos[0])


def test_with_no_clear_winner_the_specs_to_choose_from_are_printed(tmp_path, photos, monkeypatch):
    tags = {
        "openai": {"quick_gelu": True},
        "laion": {"quick_gelu": False},
        "dfn": {"quick_gelu": True, "resize_mode": "squash"},
    }
    monkeypatch.setitem(open_clip.pretrained._PRETRAINED, "Tiny", tags)
    network, transform = tuned_on_drawings(tmp_path / "tuned.pt", "Tiny-quickgelu", image_resize_mode="squash")
    spec = f"open_clip:Tiny/{tmp_path}/tuned.pt"
    with pytest.raises(vb.InputError, match="did not tell") as refusal:
        vb.load_model(spec)
    offered = re.findall(r"open_clip:\S+", str(refusal.value))
    assert offered == [spec.replace("Tiny", f"Tiny@{tag}", 1) for tag in ("default", "openai", "dfn")]
    assert_loads(offered[2], network, transform, photos[0])
    with pytest.raises(vb.InputError, match="did not tell"):
        interpolate(spec, offered[2], 0.5)


@pytest.mark.parametrize(
    ("architecture", "options"),
    [
        ("ViT-B-32@default", {"architecture": "ViT-B-32"}),
        ("ViT-B-32@laion2b_s34b_b79k", {"architecture": "ViT-B-32"}),
        ("ViT-B-32@openai", {"architecture": "ViT-B-32-quickgelu"}),
        ("ViT-B-16@metaclip_400m", {"architecture": "ViT-B-16-quickgelu"}),
        ("ViT-H-14@dfn5b", {"architecture": "ViT-H-14-quickgelu", "preprocessing": {"resize_mode": "squash"}}),
        (
            "MobileCLIP-S1@datacompdr",
            {
                "architecture": "MobileCLIP-S1",
                "preprocessing": {"mean": (0, 0, 0), "std": (1, 1, 1), "interpolation": "bilinear"},
            },
        ),
    ],
)
def test_a_named_parent_settles_it(architecture, options, tmp_path):
    (tmp_path / "epoch_1.pt").touch()
    [spec] = expand(f"open_clip:{architecture}/{tmp_path}")
    assert specs.resolve(spec).options == options and not specs.candidates(spec)
    (tmp_path / "params.txt").write_text("model: ViT-B-32")
    with pytest.raises(vb.InputError, match="Leave out @"):
        specs.resolve(spec)


@pytest.mark.parametrize(("architecture", "ways"), [("ViT-B-32", 2), ("ViT-B-32-quickgelu", 1), ("ViT-L-14", 3)])
def test_only_ways_that_differ_are_tried(architecture, ways, tmp_path):
    (tmp_path / "tuned.pt").touch()
    assert len(specs.candidates(f"open_clip:{architecture}/{tmp_path}/tuned.pt")) == ways


def test_an_untrained_checkpoint_is_built_as_named(tmp_path, photos, caplog):
    network, _, transform = open_clip.create_model_and_transforms("Tiny")
    torch.save(network.state_dict(), tmp_path / "epoch_0.pt")
    assert_loads(f"open_clip:Tiny/{tmp_path}/epoch_0.pt", network.eval(), transform, photos[0])
    assert "looks untrained" in caplog.text


def test_a_config_beside_a_checkpoint_or_its_link_settles_it(tmp_path, photos):
    folder = tiny.open_clip_folder(tmp_path / "model", config=tiny.CLIP_CONFIG | {"quick_gelu": True})
    network, _, transform = open_clip.create_model_and_transforms(f"local-dir:{folder}")
    (tmp_path / "best.safetensors").symlink_to(folder / "open_clip_model.safetensors")
    for path in (folder / "open_clip_model.safetensors", tmp_path / "best.safetensors"):
        assert_loads(f"open_clip:Tiny/{path}", network.eval(), transform, photos[0])


def test_a_lone_timm_checkpoint_needs_its_parent_where_the_means_differ(tmp_path):
    (path := tmp_path / "model_best.pth").touch()
    with pytest.raises(vb.InputError, match=r"timm:vit_base_patch16_224\.\w+/.*mean \(0.485"):
        specs.resolve(f"timm:vit_base_patch16_224/{path}")
    for architecture in ("vit_base_patch16_224.mae", "resnet50"):
        assert specs.resolve(f"timm:{architecture}/{path}").options["architecture"] == architecture


class AttributeDict(dict):
    """Lightning's class for hyperparameters."""


def lightning(weights):
    extras = {
        "hyper_parameters": AttributeDict(lr=0.1),
        "callbacks": {"best": Path("logs")},
        "loops": defaultdict(list),
    }
    own = {f"clip.{name}": value for name, value in weights.items()}
    return {"state_dict": own | {"loss.temperature": torch.ones(1)}, "rng": np.random.get_state(), **extras}


def fsdp(weights):
    inner = "_fsdp_wrapped_module._checkpoint_wrapped_module.attn."
    return {"model": {f"_fsdp_wrapped_module.{name.replace('attn.', inner)}": x for name, x in weights.items()}}


@pytest.mark.parametrize("wrapped", [lightning, fsdp])
def test_wrapped_checkpoints(wrapped, tmp_path, photos, caplog):
    network, transform = trained()
    torch.save(wrapped(network.state_dict()), tmp_path / "last.ckpt")
    assert_loads(f"open_clip:Tiny@default/{tmp_path}/last.ckpt", network, transform, photos[0])
    assert ("The weights under 'loss' are not used" in caplog.text) == (wrapped is lightning)


@pytest.mark.filterwarnings("ignore:torch.distributed is")
def test_a_sharded_checkpoint(tmp_path, photos):
    network, transform = trained()
    folder = tmp_path / "run/checkpoints/epoch_3"
    sharded.save({"model": network.state_dict(), "optimizer": {"exp_avg": torch.ones(2)}}, checkpoint_id=folder)
    [spec] = expand(f"open_clip:Tiny@default/{tmp_path}/run")
    assert name_of(spec) == "run step 3"
    assert_loads(spec, network, transform, photos[0])

    class MakesAFolder:
        def __reduce__(self):
            return Path.mkdir, (tmp_path / "ran",)

    index = (folder / ".metadata").read_bytes()
    (folder / ".metadata").write_bytes(pickle.dumps(MakesAFolder()))
    with pytest.raises(vb.InputError, match="Python objects"):
        vb.load_model(spec)
    assert not (tmp_path / "ran").exists()
    (folder / ".metadata").write_bytes(index)
    next(folder.glob("*.distcp")).unlink()
    with pytest.raises(vb.InputError, match="damaged"):
        vb.load_model(spec)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda w: {f"{part}.{k}": v for part in ("student", "teacher") for k, v in w.items()}, "several networks"),
        (lambda w: w | {"visual.proj_lora_A": torch.ones(2)}, "merge_and_unload"),
        (lambda w: {"_flat_param": torch.ones(9)}, "full or a sharded state dict"),
        (lambda w: torch.nn.Linear(2, 2), "state_dict"),
    ],
)
def test_what_cannot_be_loaded_has_its_own_remedy(change, message, tmp_path):
    torch.save(change(trained()[0].state_dict()), tmp_path / "odd.pt")
    with pytest.raises(vb.InputError, match=message):
        vb.load_model(f"open_clip:Tiny/{tmp_path}/odd.pt")


@pytest.mark.parametrize(
    ("start", "files", "counts"),
    [
        ("open_clip:Tiny/", ["epoch=2-val_loss=0.41.ckpt", "epoch=10-val_loss=0.41.ckpt"], ["epoch 2", "epoch 10"]),
        ("open_clip:Tiny/", ["epoch=0-step=500-v1.ckpt", "epoch=1-step=1000.ckpt"], ["step 500", "step 1000"]),
        ("open_clip:Tiny/", ["epoch_2_acc_71.pt", "epoch_10_acc_68.pt"], ["step 2", "step 10"]),
        ("open_clip:Tiny/", ["step_500.pt", "step_2k.pt"], ["step 500", "step 2000"]),
        ("open_clip:Tiny/", ["b32_3_seed42_0.71.pt", "b32_12_seed42_0.68.pt"], ["step 3", "step 12"]),
        ("timm:resnet18/", ["checkpoint-9.pth.tar", "checkpoint-10.pth.tar"], ["step 9", "step 10"]),
        ("hf:", ["checkpoint-500/config.json", "checkpoint-1000/adapter_config.json"], ["step 500", "step 1000"]),
    ],
)
def test_a_runs_checkpoints_are_named_by_their_progress(start, files, counts, tmp_path):
    for file in files:
        (tmp_path / file).parent.mkdir(exist_ok=True)
        (tmp_path / file).touch()
    paths = [tmp_path / Path(file).parts[0] for file in files]
    found = expand(f"mine={start}{tmp_path}")
    assert found == [f"mine {count}={start}{path}" for count, path in zip(counts, paths, strict=True)]
    assert list(map(specs.local_path, found)) == paths


@pytest.mark.parametrize("start", ["hf:", "generative:", "timm:", "timm:resnet18/", "open_clip:Tiny/"])
def test_a_spec_can_be_made_to_hold_from_any_folder(start, tmp_path, monkeypatch):
    (tmp_path / "runs/one").mkdir(parents=True)
    monkeypatch.chdir(tmp_path)
    assert specs.absolute(f"mine={start}runs/one") == f"{start}{tmp_path}/runs/one"
    assert specs.absolute(f"mine={start}owner/name") == f"{start}owner/name"
