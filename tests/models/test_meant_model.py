"""The model that is scored is the one that the user meant, and rows of another are never served for it."""

import json
import shutil

import numpy as np
import open_clip
import peft
import pytest
import torch
import transformers as hf
from huggingface_hub import constants
from safetensors.torch import load_file, save_file
from torch.nn.functional import normalize

import vlmbook as vb
from tests import tiny
from tests.models import families
from vlmbook.models import adapters, load_sentence_encoder, specs
from vlmbook.models import hub as hub_files
from vlmbook.models.runner import Runner

pytestmark = pytest.mark.usefixtures("cache", "no_grad")
TEXTS = ["a photo of a dog", "a cat"]


def load(spec, precision="float32", **options):
    return vb.load_model(spec, "cpu", precision, **options)


def stock_texts(network, processor):
    inputs = processor.tokenizer(TEXTS, padding=True, return_tensors="pt")
    return normalize(network.get_text_features(inputs.input_ids, inputs.attention_mask).pooler_output)


def with_lora(network, targets=("q_proj", "v_proj"), **options):
    torch.manual_seed(1)
    return peft.get_peft_model(
        network, peft.LoraConfig(r=2, target_modules=targets, init_lora_weights=False, **options)
    )


@pytest.fixture
def clip(tmp_path):
    families.saved(families.clip, tmp_path / "base")
    return hf.CLIPModel.from_pretrained(tmp_path / "base"), families.clip()[1]


def test_a_model_without_its_tokenizer_is_refused(clip, hub, tmp_path, monkeypatch):
    families.saved(families.bert, tmp_path / "bert")
    for file in tmp_path.glob("*/tokenizer*"):
        file.unlink()
    hub.push("me/clip", tmp_path / "base")
    with pytest.raises(vb.InputError, match="tokenizer of me/clip gives different texts the same tokens"):
        load("hf:me/clip")
    with pytest.raises(vb.InputError, match=r"tokenizer of .*bert"):
        load_sentence_encoder(str(tmp_path / "bert"))
    with pytest.raises(vb.InputError, match="no tokenizer files"):  # before the store is asked
        specs.resolve(f"hf:{tmp_path / 'base'}")


@pytest.mark.parametrize(
    ("weight", "value", "message"),
    [
        ("vision_model.embeddings.patch_embedding.weight", 0, "different images the same output"),
        ("text_model.final_layer_norm.weight", 0, "different texts the same output"),
        ("visual_projection.weight", np.nan, "not finite for images"),
        ("text_projection.weight", np.inf, "not finite for texts"),
    ],
)
def test_unlike_inputs_must_give_unlike_finite_rows(weight, value, message, clip):
    network, processor = clip
    network.get_parameter(weight).fill_(value)
    with pytest.raises(vb.InputError, match=message):
        load(network, processor=processor)


@pytest.mark.parametrize("place", ["base", "alone", "hub", "memory", "injected"])
def test_a_lora_is_applied_and_keys_the_rows(place, clip, hub, tmp_path):
    network, processor = clip
    plain = load(f"hf:{tmp_path / 'base'}").embed_texts(TEXTS)
    tuned = with_lora(network, modules_to_save=None if place == "injected" else ["text_projection"])
    if place != "injected":
        tiny.shaken(tuned.text_projection.modules_to_save)
    tuned.save_pretrained(tmp_path / place)
    if place in ("memory", "injected"):
        model = load(tuned if place == "memory" else network, processor=processor)
    elif place == "hub":
        hub.push("me/lora", tmp_path / place)
        model = load("hf:me/lora")
    else:
        model = load(f"hf:{tmp_path / place}")
    expected = stock_texts(tuned, processor)
    assert not np.allclose(plain, expected, atol=1e-2)
    np.testing.assert_allclose(model.embed_texts(TEXTS), expected, atol=1e-5)
    assert model.runner.adapter.tuned == {"image", "text"}


def test_an_adapter_is_keyed_by_its_base_too_and_must_fit_it(clip, tmp_path):
    network, _ = clip
    with_lora(network).save_pretrained(tmp_path / "lora")
    spec, weights = f"hf:{tmp_path / 'lora'}", tmp_path / "lora/adapter_model.safetensors"
    before = specs.resolve(spec).revision
    tiny.shaken(families.clip()[0], seed=3).save_pretrained(tmp_path / "base")
    assert specs.resolve(spec).revision != before
    save_file({name.replace("text_model", "text"): value for name, value in load_file(weights).items()}, weights)
    with pytest.raises(vb.InputError, match="does not fit its base, a CLIPModel: 8 weights are missing"):
        load(spec)
    shutil.rmtree(tmp_path / "base")
    with pytest.raises(vb.InputError, match=r"names .*base as its base model"):
        load(spec)


def test_an_adapter_trained_around_the_network_or_on_open_clip(tmp_path):
    network, processor = families.saved(families.qwen, tmp_path / "qwen-embedding")
    tuned = with_lora(network)  # on the class that generates, of which the embedder is one part
    tuned.save_pretrained(tmp_path / "qwen-embedding")
    expected = load(tuned.merge_and_unload().model, processor=processor).embed_texts(TEXTS)
    np.testing.assert_allclose(load(f"hf:{tmp_path / 'qwen-embedding'}").embed_texts(TEXTS), expected, atol=1e-5)

    folder = tiny.open_clip_folder(tmp_path / "open")
    tuned = with_lora(open_clip.create_model(f"local-dir:{folder}").eval(), ["c_fc"])
    tuned.save_pretrained(folder)
    expected = tuned.encode_text(open_clip.tokenize(TEXTS), normalize=True)
    np.testing.assert_allclose(load(f"hf:{folder}").embed_texts(TEXTS), expected, atol=1e-5)


def test_weights_that_transformers_would_pass_over_are_named(clip, tmp_path, caplog):
    path = tmp_path / "base/model.safetensors"
    save_file(load_file(path) | {"my_head.weight": torch.ones(2)}, path)
    load(f"hf:{path.parent}")
    assert "not used (such as my_head.weight)" in caplog.text
    save_file(load_file(path) | {"text_projection.lora_A": torch.ones(2)}, path)
    with pytest.raises(vb.InputError, match=r"would not be applied \(such as text_projection.lora_A"):
        load(f"hf:{path.parent}")


@pytest.mark.parametrize("mirror", [False, True])
def test_a_branch_is_followed_and_a_commit_is_not(mirror, hub, tmp_path, caplog, monkeypatch):
    hub.mirror = mirror
    folders = [tiny.open_clip_folder(tmp_path / str(seed), seed) for seed in (0, 1)]
    first = hub.push("me/model", folders[0])
    old = load("hf:me/model@main").embed_texts(TEXTS)
    second = hub.push("me/model", folders[1])
    new = load("hf:me/model@main").embed_texts(TEXTS)
    assert np.array_equal(new, load(f"hf:{folders[1]}").embed_texts(TEXTS)) and not np.allclose(new, old)
    with pytest.raises(vb.InputError, match="no such branch"):
        load("hf:me/model@typo")

    hub.asked.clear()
    assert np.array_equal(load(f"hf:me/model@{first}").embed_texts(TEXTS), old)
    assert hub.asked == [] and "on this machine" not in caplog.text

    for owner, switch in [(hub, "down"), (constants, "HF_HUB_OFFLINE")]:
        caplog.clear()
        monkeypatch.setattr(owner, switch, True)
        assert load("hf:me/model").revision == second
        assert f"the copy on this machine is used (commit {second[:10]})" in caplog.text


def test_a_hub_that_refuses_connections_is_unreachable(hub, tmp_path, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda seconds: None)  # between the tries of its client
    commit = hub.push("me/model", tiny.open_clip_folder(tmp_path / "model"))
    hub_files.first_file("me/model", ["open_clip_config.json"])
    hub.server_close()
    assert specs.resolve("hf:me/model").revision == commit
    with pytest.raises(vb.Unreachable, match="not on this machine"):
        specs.resolve("hf:me/other")


def test_a_clip_in_timms_repository_is_not_taken_for_a_classifier(hub, tmp_path):
    folder = tiny.open_clip_folder(tmp_path / "both")
    (folder / "config.json").write_text('{"architecture": "vit_base_patch32_clip_224", "pretrained_cfg": {}}')
    commit = hub.push("timm/clip", folder)
    assert specs.resolve(f"hf:timm/clip@{commit}").kind == "dual"
    kinds = [specs.resolve(f"{scheme}timm/clip").kind for scheme in ("hf:", "open_clip:hf-hub:", "timm:")]
    assert kinds == ["dual", "dual", "classifier"]

    (folder / "open_clip_config.json").unlink()
    hub.push("timm/tuned", folder)
    assert specs.resolve("hf:timm/tuned").kind == "classifier"


def test_qwens_chat_model_is_never_taken_for_its_embedder(tmp_path):
    def kind(scheme, run):
        (folder := tmp_path / run / "checkpoint-500").mkdir(parents=True, exist_ok=True)
        (folder / "config.json").write_text(json.dumps(QWEN))
        (folder / "vocab.txt").touch()
        return specs.resolve(f"{scheme}:{folder}").kind

    assert kind("hf", "my-Embedding") == "dual"
    assert kind("hf", "my-Instruct") == kind("generative", "mine") == "generative"
    with pytest.raises(vb.InputError, match="chat model or its embedder"):
        kind("hf", "mine")


def test_rotary_frequencies_stay_in_float32(tmp_path, monkeypatch):
    exact, _ = families.saved(families.qwen, tmp_path / "embedder")
    placed, place = [], adapters.placed
    monkeypatch.setattr(adapters, "placed", lambda *arguments: placed.append(place(*arguments)) or placed[0])
    load(f"hf:{tmp_path}/embedder", "bfloat16")
    frequencies = {name: value for name, value in placed[0].named_buffers() if "inv_freq" in name}
    assert placed[0].dtype == torch.bfloat16 and {name.split(".")[0] for name in frequencies} == {
        "visual",
        "language_model",
    }
    assert all(torch.equal(value, exact.model.get_buffer(name)) for name, value in frequencies.items())


RUN = "cache_dir: None\nforce_image_size: None\nforce_quick_gelu: False\nimage_mean: [0.5, 0.5, 0.5]\npretrained: x\n"
LOGGED = {"architecture": "ViT-B-32", "preprocessing": {"mean": [0.5, 0.5, 0.5]}, "tuned_from": "x"}
QWEN = {"model_type": "qwen3_vl", "text_config": {"rope_theta": 5e6}}


@pytest.mark.parametrize(
    ("files", "family", "options", "precision", "served"),
    [
        ({"config.json": {"model_type": "siglip", "text_config": {}}}, "dual_encoder", {}, "bfloat16", True),
        ({"config.json": {"model_type": "blip"}}, "blip", {}, "float16", True),
        ({"config.json": {"architectures": ["ViTForImageClassification"]}}, "classifier", {}, "bfloat16", True),
        ({"config.json": {"pretrained_cfg": {}}}, "timm", {}, "bfloat16", True),
        ({"open_clip_config.json": {"model_cfg": {}}}, "open_clip", {}, "bfloat16", True),
        ({"config.json": QWEN}, "qwen3_vl", {}, "float32", True),
        ({"config.json": QWEN}, "qwen3_vl", {}, "bfloat16", False),
        ({"config.json": {"model_type": "blip"}, "adapter_config.json": {}}, "blip", {}, "float32", False),
        ({"params.txt": f"{RUN}model: ViT-B-32"}, "open_clip", LOGGED, "bfloat16", True),
        ({"params.txt": f"{RUN}model: ViT-B-32\nforce_image_size: 256"}, "open_clip", LOGGED, "float32", False),
        (
            {"params.txt": f"{RUN}model: local-dir:.", "open_clip_config.json": {}},
            "open_clip",
            LOGGED,
            "float32",
            False,
        ),
    ],
)
def test_the_first_releases_rows_are_served_unless_a_fix_changes_them(
    files, family, options, precision, served, tmp_path, monkeypatch
):
    folder = tmp_path / "embedder"
    (folder / "checkpoints").mkdir(parents=True)
    monkeypatch.chdir(folder)
    for name, content in (files | {"vocab.txt": "", "model.safetensors": "", "checkpoints/1.pt": ""}).items():
        (folder / name).write_text(content if isinstance(content, str) else json.dumps(content))
    is_run = "params.txt" in files
    recipe = specs.resolve("open_clip:ViT-B-32/checkpoints/1.pt" if is_run else "hf:.")
    weights = specs.local_revision(folder / "checkpoints/1.pt" if is_run else folder)
    released = {"family": family, "weights": weights, "options": options, "precision": precision}
    released |= {"kind": "images", "border": 0, "pipeline": 1}
    assert (Runner(recipe, "cpu", precision).partition("images").about["identity"] == released) == served
