import argparse
import json
import os
import shutil
import sys
from types import SimpleNamespace

import numpy as np
import open_clip
import pytest
import torch
from PIL import Image, ImageOps
from safetensors.torch import save_file

import vlmbook as vb
from tests import tiny
from vlmbook.models import adapters, as_model, compute, embed_together, hub, specs
from vlmbook.models.specs import registry

TEXTS = ["a photo of a dog", "a photo of a cat", "a sketch of a cat"]
pytestmark = pytest.mark.usefixtures("architectures")


def network(seed=0):
    torch.manual_seed(seed)
    return tiny.shaken(open_clip.create_model("Tiny"), seed)


def stock_texts(model):
    return model.encode_text(open_clip.tokenize(TEXTS), normalize=True).detach()


def load(path, architecture="Tiny@default", **options):
    return vb.load_model(f"open_clip:{architecture}/{path}", "cpu", **{"precision": "float32"} | options)


@pytest.fixture
def checkpoint(cache, tmp_path):
    torch.save(network().state_dict(), tmp_path / "epoch_1.pt")
    return tmp_path / "epoch_1.pt"


@pytest.mark.parametrize("prefix", ["", "module.", "_orig_mod.module."])
def test_a_checkpoint_as_training_writes_it(cache, tmp_path, prefix):
    model = network()
    optimizer = torch.optim.AdamW(model.parameters())
    weights = {prefix + name: value for name, value in model.state_dict().items()}
    extras = {"epoch": 3, "optimizer": optimizer.state_dict(), "args": argparse.Namespace(lr=np.float64(0.1))}
    torch.save({"state_dict": weights, **extras}, tmp_path / "epoch 3.pt")
    save_file(weights, tmp_path / "model.safetensors")
    for name in ("epoch 3.pt", "model.safetensors"):
        np.testing.assert_allclose(load(tmp_path / name).embed_texts(TEXTS), stock_texts(model), atol=1e-5)


def test_code_in_a_checkpoint_is_not_run(cache, tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save({"state_dict": network().state_dict(), "extra": MakesAFolder()}, tmp_path / "c.pt")
    with pytest.raises(vb.InputError, match="Python objects"):
        load(tmp_path / "c.pt")
    assert not (tmp_path / "ran").exists()


def test_weights_that_do_not_fit_are_errors(checkpoint):
    with pytest.raises(vb.InputError, match=r"another shape \(such as visual.positional_embedding"):
        load(checkpoint, "Tiny-48")
    with pytest.raises(vb.InputError, match="Did you mean 'ViT-B-32'"):
        load(checkpoint, "ViT-B32")
    torch.save({k: v for k, v in torch.load(checkpoint).items() if k != "ln_final.bias"}, checkpoint)
    with pytest.raises(vb.InputError, match=r"missing \(such as ln_final.bias"):
        load(checkpoint)
    checkpoint.write_bytes(checkpoint.read_bytes()[:9000])
    with pytest.raises(vb.InputError, match="damaged"):
        load(checkpoint)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("siglip2-bse", "Did you mean 'siglip2-base'"),
        ("open_clip:ViT-B-32", "names no weights"),
        ("open_clip:ViT-B-32/no/such.pt", "is not a file"),
        ("open_clip:ViT-B-32/laion3b", "Unknown tag"),
        ("open_clip:ViT-B-32/openai", "QuickGELU mismatch.*Use the architecture ViT-B-32-quickgelu"),
        ("open_clip:ViT-B-32-quickgelu/laion2b_e16", r"QuickGELU mismatch.*Use the architecture ViT-B-32\."),
        ("hf:./no/such/folder", "neither a folder nor"),
        ("negclip", "downloaded by hand.*Google Drive"),
        (None, "not a model"),
    ],
)
def test_bad_specs(spec, message):
    with pytest.raises(vb.InputError, match=message):
        vb.load_model(spec)


def test_a_tag_loads_its_repository_with_its_preprocessing(cache, tmp_path, photos, monkeypatch):
    snapshot = tiny.open_clip_folder(tmp_path / "0123abc")
    tag = {"hf_hub": "owner/tiny/", "mean": (0.1, 0.2, 0.3), "std": (1, 1, 1), "resize_mode": "squash"}
    monkeypatch.setitem(open_clip.pretrained._PRETRAINED, "Tiny", {"mine": tag})
    monkeypatch.setattr(hub, "first_file", lambda repository, names, revision=None: snapshot / names[0])
    model = load("mine", "Tiny")
    stock, _, preprocess = open_clip.create_model_and_transforms(
        f"local-dir:{snapshot}", image_mean=tag["mean"], image_std=tag["std"], image_resize_mode="squash"
    )
    expected = stock.eval().encode_image(preprocess(Image.open(photos[0]))[None], normalize=True).detach()
    np.testing.assert_allclose(model.embed_images(photos[:1]), expected, atol=1e-5)
    assert (model.name, model.revision) == ("Tiny/mine", "0123abc")


@pytest.mark.parametrize(
    "name", [n for n, entry in registry().items() if "architecture" in entry and "clip-" in n + "-"]
)
def test_registry_entries_agree_with_open_clip(name):
    entry = registry()[name]
    config = open_clip.get_model_config(entry["architecture"])
    if "dataset" in entry or "file" in entry:  # tuned from OpenAI's weights, and not among open_clip's own
        assert bool(config.get("quick_gelu")) != name.endswith("-gelu")
        return
    tags = open_clip.pretrained._PRETRAINED[entry["architecture"]].values()
    [tag] = [tag for tag in tags if tag["hf_hub"] == entry["repository"] + "/"]
    assert bool(tag.get("quick_gelu")) == bool(config.get("quick_gelu"))
    default = {"mean": open_clip.OPENAI_DATASET_MEAN, "std": open_clip.OPENAI_DATASET_STD, "interpolation": "bicubic"}
    for key, value in (default | {"resize_mode": "shortest"} | entry.get("preprocessing", {})).items():
        assert tuple(tag[key]) == tuple(value)


def test_every_registry_entry_resolves_at_its_revision(monkeypatch, tmp_path):
    def file(repository, names, revision=None):
        path = tmp_path / revision / "config.json"
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps({"model_type": "blip" if "blip" in repository else "siglip"}))
        return path

    monkeypatch.setattr(hub, "first_file", file)
    recipes = {name: specs.resolve(name) for name, entry in registry().items() if "repository" in entry}
    assert all(recipe.revision == registry()[name]["revision"] for name, recipe in recipes.items())
    assert [name for name, recipe in recipes.items() if recipe.matching_head] == ["blip-large"]


def test_a_run_that_the_store_can_serve_loads_no_weights(checkpoint, photos, monkeypatch):
    first = load(checkpoint)
    images, texts = first.embed_images(photos), first.embed_texts(TEXTS)
    monkeypatch.setattr(adapters, "build", None)
    again = load(shutil.copy(checkpoint, checkpoint.with_name("renamed.pt")))
    assert np.array_equal(again.embed_images(photos[::-1]), images[::-1])
    assert np.array_equal(again.embed_texts(TEXTS * 2), np.vstack([texts, texts]))
    assert again.logit_scale == pytest.approx(network().logit_scale.exp().item())
    assert again.embed_texts([]).shape == again.embed_images([]).shape == (0, 24)


def test_nothing_stale_is_served(checkpoint, photos, tmp_path):
    photo = shutil.copy(photos[0], tmp_path / "photo.jpg")
    before = load(checkpoint)
    old_texts, old_image = before.embed_texts(TEXTS), before.embed_images([photo])
    shutil.copy2(photos[1], photo)
    assert np.array_equal(before.embed_images([photo]), before.embed_images(photos[1:2]))
    assert not np.allclose(before.embed_images([photo]), old_image)
    assert not np.array_equal(load(checkpoint, precision="bfloat16").embed_texts(TEXTS), old_texts)
    assert not np.array_equal(load(checkpoint, "Tiny-quickgelu").embed_texts(TEXTS), old_texts)

    not_yet_loaded = load(checkpoint)
    torch.save(network(seed=1).state_dict(), checkpoint)
    np.testing.assert_allclose(load(checkpoint).embed_texts(TEXTS), stock_texts(network(seed=1)), atol=1e-5)
    with pytest.raises(vb.InputError, match="has changed"):
        not_yet_loaded.embed_texts(["new"])


def test_a_model_in_memory_is_copied_and_keyed_by_its_weights(cache):
    stock = network().train()
    model = vb.load_model(stock, "cpu", "float32", tokenizer=open_clip.get_tokenizer("Tiny"), name="step 0")
    expected = stock_texts(stock)
    assert stock.training
    tiny.shaken(stock, seed=5)
    later = vb.load_model(stock, "cpu", "float32", tokenizer=open_clip.get_tokenizer("Tiny"))
    np.testing.assert_allclose(model.embed_texts(TEXTS), expected, atol=1e-5)
    np.testing.assert_allclose(later.embed_texts(TEXTS), stock_texts(stock), atol=1e-5)
    with pytest.raises(vb.InputError, match="tokenizer="):
        vb.load_model(stock)


def test_order_and_batch_size_do_not_matter(checkpoint, photos, monkeypatch, tmp_path):
    texts = [f"a {size} photo of {count} dogs" for size in ("small", "very large") for count in range(40)]
    usual = load(checkpoint)
    expected = usual.embed_images(photos), usual.embed_texts(texts)
    monkeypatch.setenv("VLMBOOK_CACHE", str(tmp_path / "other"))
    monkeypatch.setattr("vlmbook.engine.hardware.Runtime.batch_tokens", 20)
    small = load(checkpoint)
    np.testing.assert_allclose(small.embed_images(photos[::-1])[::-1], expected[0], atol=1e-5)
    np.testing.assert_allclose(small.embed_texts(texts[::-1])[::-1], expected[1], atol=1e-5)
    pairs = small.score_pairs(photos * 2, texts[:12])
    np.testing.assert_allclose(pairs, (np.vstack([expected[0]] * 2) * expected[1][:12]).sum(1), atol=1e-5)


def test_each_distinct_image_is_decoded_once_for_all_models(checkpoint, tiny_spec, photos, tmp_path, monkeypatch):
    models = [load(checkpoint, "Tiny-quickgelu"), vb.load_model(tiny_spec, "cpu", "float32")]
    alone = models[1].embed_images(photos[:2])
    decoded, decode = [], compute.open_image
    monkeypatch.setattr(compute, "open_image", lambda path: decoded.append(path) or decode(path))
    first, second = embed_together(models, [*photos, shutil.copy(photos[0], tmp_path / "copy.jpg")])
    assert sorted(decoded) == list(map(str, photos))
    assert np.array_equal(first[0], first[-1]) and np.array_equal(second[:2], alone)


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
def test_a_gpus_decoders_give_the_same_rows(checkpoint, tmp_path, monkeypatch):
    photos = tiny.photos(tmp_path / "many", 300)
    in_threads = load(checkpoint).embed_images(photos)
    monkeypatch.setenv("VLMBOOK_CACHE", str(tmp_path / "other"))
    monkeypatch.setattr("vlmbook.engine.hardware.Runtime.decoders", 2)
    monkeypatch.setattr(compute, "_WORTH_FORKING", 1)
    monkeypatch.setattr(compute, "ahead", None)
    assert np.array_equal(load(checkpoint).embed_images(photos), in_threads)


def test_a_border_is_cropped(tiny_model, photos, tmp_path):
    Image.open(photos[0]).save(tmp_path / "bare.png")
    ImageOps.expand(Image.open(photos[0]), 2, "red").save(tmp_path / "framed.png")
    bare = tiny_model.embed_images([tmp_path / "bare.png"])
    assert not np.allclose(tiny_model.embed_images([tmp_path / "framed.png"]), bare, atol=1e-5)
    np.testing.assert_allclose(tiny_model.embed_images([tmp_path / "framed.png"], border=2), bare, atol=1e-6)


def test_bad_inputs_are_named(tiny_model, tmp_path):
    (tmp_path / "broken.jpg").write_bytes(b"not a picture")
    for call, argument, message in [
        (tiny_model.embed_images, [tmp_path / "broken.jpg"], "Cannot read the image .*broken.jpg"),
        (tiny_model.embed_images, [tmp_path / "absent.jpg"], "absent.jpg does not exist"),
        (tiny_model.embed_texts, "one string", "Give a list"),
        (tiny_model.embed_texts, ["fine", float("nan")], "Text 1 is nan"),
        (tiny_model.embed_texts, ["x" * 10_001], "limit of 10,000 characters"),
    ]:
        with pytest.raises(vb.InputError, match=message):
            call(argument)


def test_two_transforms_that_print_alike_do_not_share_rows(cache, photos):
    stock, tokenizer = network(), open_clip.get_tokenizer("Tiny")
    plain = open_clip.image_transform(32, is_train=False)
    for transform in [lambda image, sign=sign: sign * plain(image) for sign in (1, -1)]:
        model = vb.load_model(stock, "cpu", "float32", preprocess=transform, tokenizer=tokenizer)
        expected = stock.encode_image(transform(Image.open(photos[0]))[None], normalize=True).detach()
        np.testing.assert_allclose(model.embed_images(photos[:1]), expected, atol=1e-5)


def test_any_object_that_embeds_can_stand_in_for_a_model(tiny_model, photos):
    bare = SimpleNamespace(
        embed_images=lambda paths: 3 * tiny_model.embed_images(paths), embed_texts=tiny_model.embed_texts
    )
    pairs = photos[:2] * 3, TEXTS * 2
    np.testing.assert_allclose(as_model(bare).score_pairs(*pairs), tiny_model.score_pairs(*pairs), atol=1e-6)
    with pytest.raises(vb.InputError, match="load_model"):
        as_model("siglip2-base")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (np.ones((2, 4)), "one row for each of its 3 inputs"),
        (np.ones((3, 1, 4)), "one row for each of its 3 inputs"),
        (np.full((3, 4), np.nan), "is not finite"),
    ],
)
def test_such_an_object_must_give_one_finite_row_for_each_input(rows, message):
    with pytest.raises(vb.InputError, match=message):
        as_model(SimpleNamespace(embed_images=None, embed_texts=lambda texts: rows)).embed_texts(TEXTS)
