"""Every adapter against its library's own forward pass, on the CPU and, where there is one, on a GPU."""

import json
import re

import numpy as np
import open_clip
import pytest
import timm
import torch
import transformers as hf
from PIL import Image
from torch.nn.functional import normalize

import vlmbook as vb
from tests import tiny
from tests.models import families
from vlmbook.engine import hardware, layers
from vlmbook.models import load_language_model, load_sentence_encoder

TEXTS = ["a photo of a dog", "A photo of a dog, on a mat.", "a photo of a cat", "x", "a photo of a dog", "two_words!"]
AWKWARD = ["café &amp; thé", "it's  a\ttab", "“curly” ﬁ", "", "<end_of_text> early", "don't WE'LL 2024", "word " * 90]
needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=needs_cuda)])
def device(request, cache):
    with torch.no_grad():
        yield request.param


def opened(paths):
    return [Image.open(path).convert("RGB") for path in paths]


def assert_same(ours, theirs, lowest=0.99999):
    assert ours.dtype == np.float32 and ours.shape == theirs.shape
    np.testing.assert_allclose(np.linalg.norm(ours, axis=1), 1, atol=1e-5)
    assert (ours * normalize(theirs.float()).numpy()).sum(1).min() >= lowest


def stock_open_clip(folder, paths, texts):
    model, _, preprocess = open_clip.create_model_and_transforms(f"local-dir:{folder}")
    pixels = torch.stack([preprocess(image) for image in opened(paths)])
    return model.eval().encode_image(pixels), model.encode_text(open_clip.get_tokenizer(f"local-dir:{folder}")(texts))


PE_VISION = {
    "image_size": 384,
    "timm_model_name": "vit_pe_core_tiny_patch16_384",
    "timm_pool": "map",
    "timm_proj": "linear",
}
OPEN_CLIP_VARIANTS = {
    "gelu": ({}, {"image", "text"}),
    "quickgelu": ({"quick_gelu": True}, {"image", "text"}),
    "mean pooling": ({"vision_cfg": tiny.CLIP_CONFIG["vision_cfg"] | {"pool_type": "avg"}}, {"image", "text"}),
    "resnet": ({"vision_cfg": {"image_size": 32, "layers": [1, 1, 1, 1], "width": 8}}, {"text"}),
    "bidirectional": (
        {"text_cfg": tiny.CLIP_CONFIG["text_cfg"] | {"no_causal_mask": True, "pool_type": "last"}},
        {"image"},
    ),
    "pe-core": (
        {
            "custom_text": True,
            "vision_cfg": PE_VISION,
            "text_cfg": tiny.CLIP_CONFIG["text_cfg"] | {"context_length": 32},
        },
        {"text"},
    ),
}


@pytest.mark.parametrize("variant", OPEN_CLIP_VARIANTS)
def test_open_clip(variant, device, photos, tmp_path, caplog):
    changes, tuned = OPEN_CLIP_VARIANTS[variant]
    folder = tiny.open_clip_folder(tmp_path / "model", config=tiny.CLIP_CONFIG | changes)
    model = vb.load_model(f"hf:{folder}", device, "float32")
    images, texts = stock_open_clip(folder, photos[:2], TEXTS + AWKWARD)
    assert_same(model.embed_images(photos[:2]), images)
    assert_same(model.embed_texts(TEXTS + AWKWARD), texts)
    assert model.runner.adapter.tuned == tuned
    assert ("stock pass" in caplog.text) == (len(tuned) < 2)
    assert model.truncated(TEXTS + AWKWARD).tolist() == [False] * 12 + [True]
    assert "1 of 13 texts were truncated" in caplog.text


@pytest.mark.parametrize(("precision", "lowest"), [("bfloat16", 0.999), ("float16", 0.9999)])
def test_half_precision_stays_close(precision, lowest, device, photos, tiny_spec):
    model = vb.load_model(tiny_spec, device, precision)
    images, texts = stock_open_clip(tiny_spec.partition("hf:")[2], photos, TEXTS)
    assert_same(model.embed_images(photos), images, lowest)
    assert_same(model.embed_texts(TEXTS), texts, lowest)
    assert model.runner.adapter.tuned == {"image", "text"}


def test_attention_from_plain_products_equals_the_stock_pass(device, photos, tiny_spec, monkeypatch):
    monkeypatch.setattr(hardware.Runtime, "fused_attention", False)
    model = vb.load_model(tiny_spec, device, "float32")
    images, texts = stock_open_clip(tiny_spec.partition("hf:")[2], photos, TEXTS)
    assert_same(model.embed_images(photos), images)
    assert_same(model.embed_texts(TEXTS), texts)
    assert model.runner.adapter.tuned == {"image", "text"}


def test_a_tuned_pass_that_disagrees_is_not_used(device, photos, tiny_spec, monkeypatch, caplog):
    monkeypatch.setattr(layers, "additive_mask", lambda visible, runtime: None)
    model = vb.load_model(tiny_spec, device, "float32")
    assert re.search("text tower runs its library's stock pass.*differs", caplog.text)
    assert_same(model.embed_texts(TEXTS), stock_open_clip(tiny_spec.partition("hf:")[2], photos, TEXTS)[1])


@pytest.mark.parametrize(("family", "tuned"), [(families.siglip, {"image", "text"}), (families.siglip_naflex, set())])
def test_siglip(family, tuned, device, photos, tmp_path):
    stock, processor = families.saved(family, tmp_path)
    model = vb.load_model(f"hf:{tmp_path}", device, "float32")
    canonical = [open_clip.tokenizer.canonicalize_text(text) for text in [*TEXTS, "long " * 20]]
    tokenizer = hf.AutoTokenizer.from_pretrained(tmp_path, padding_side="right")
    ids = tokenizer(canonical, padding="max_length", max_length=64, truncation=True, return_tensors="pt")
    expected = stock(input_ids=ids.input_ids, **processor.image_processor(opened(photos), return_tensors="pt"))
    assert_same(model.embed_images(photos), expected.image_embeds)
    assert_same(model.embed_texts([*TEXTS, "long " * 20]), expected.text_embeds)
    assert model.runner.adapter.tuned == tuned
    fits = 64 - len(tokenizer("").input_ids)
    assert model.truncated(["a" * fits, "a" * (fits + 1)]).tolist() == [False, True]


def test_clip_in_transformers(device, photos, tmp_path):
    stock, processor = families.saved(families.clip, tmp_path)
    model, texts = vb.load_model(f"hf:{tmp_path}", device, "float32"), [*TEXTS, "an é unknown letter"]
    expected = stock(**processor(text=texts, images=opened(photos), padding=True, return_tensors="pt"))
    assert_same(model.embed_images(photos), expected.image_embeds)
    assert_same(model.embed_texts(texts), expected.text_embeds)
    assert model.runner.adapter.tuned == {"image", "text"}
    assert model.logit_scale == pytest.approx(stock.logit_scale.exp().item())


def test_blip_has_the_matching_head_and_the_cosine(device, photos, tmp_path):
    stock, processor = families.saved(families.blip, tmp_path)
    model, paths = vb.load_model(f"hf:{tmp_path}", device, "float32"), [photos[i] for i in (0, 1, 0, 0, 2, 1)]
    inputs = processor(text=TEXTS, images=opened(paths), padding=True, return_tensors="pt")
    assert model.kind == "pair" and model.runner.adapter.tuned == {"matching"}
    np.testing.assert_allclose(model.score_pairs(paths, TEXTS), stock(**inputs).itm_score[:, 1], atol=2e-5)
    cosines = model.embed_images(paths) @ model.embed_texts(TEXTS).T
    np.testing.assert_allclose(cosines, stock(**inputs, use_itm_head=False).itm_score, atol=2e-4)


def test_qwen_embedding(device, photos, tmp_path):
    stock, processor = families.saved(families.qwen, tmp_path / "embedder")
    model = vb.load_model(f"hf:{tmp_path}/embedder", device, "float32")

    def last_states(contents, **images):
        prompts = [
            f"<s>system\nRepresent the user's input.</s><s>user\n{content}</s><s>assistant\n" for content in contents
        ]
        inputs = processor(text=prompts, padding=True, padding_side="right", return_tensors="pt", **images)
        return stock.model(**inputs).last_hidden_state[range(len(prompts)), inputs.attention_mask.sum(1) - 1]

    slot = "<|vision_start|><|image_pad|><|vision_end|>"
    area = {"shortest_edge": 4096, "longest_edge": 1_843_200}
    assert_same(model.embed_images(photos), last_states([slot] * len(photos), images=opened(photos), size=area))
    assert_same(model.embed_texts(TEXTS), last_states(TEXTS))
    assert model.runner.adapter.tuned == {"text"}


@pytest.mark.parametrize("family", [families.gpt2, families.llama])
def test_perplexity(family, device, tmp_path):
    stock, tokenizer = families.saved(family, tmp_path)
    model, texts = load_language_model(str(tmp_path), device), [*TEXTS, "long " * 30]
    rows = [torch.tensor([[1, *tokenizer(text).input_ids][:80]]) for text in texts]
    np.testing.assert_allclose(model.perplexity(texts), [stock(ids, labels=ids).loss.exp() for ids in rows], rtol=1e-4)
    assert model.runner.adapter.tuned == {"text"}


def test_sentence_encoder(device, tmp_path):
    stock, tokenizer = families.saved(families.bert, tmp_path)
    means = [stock(**tokenizer(text, return_tensors="pt")).last_hidden_state.mean(1) for text in TEXTS]
    assert_same(load_sentence_encoder(str(tmp_path), device).embed_texts(TEXTS), torch.cat(means))


def test_classifiers(device, photos, tmp_path):
    stock, processor = families.saved(families.vit, tmp_path / "vit")
    logits = vb.load_model(f"hf:{tmp_path / 'vit'}", device, "float32").classify(photos)
    np.testing.assert_allclose(logits, stock(**processor(opened(photos), return_tensors="pt")).logits, atol=1e-3)

    stock = tiny.shaken(timm.create_model("test_resnet"))
    timm.models._hub.save_for_hf(stock, tmp_path / "resnet", safe_serialization=True)
    model = vb.load_model(f"hf:{tmp_path / 'resnet'}", device, "float32")
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(stock))
    expected = stock(torch.stack([transform(image) for image in opened(photos)]))
    np.testing.assert_allclose(model.classify(photos), expected, atol=5e-3)
    assert (model.kind, model.source) == ("classifier", "supervised")
    with pytest.raises(vb.InputError, match="cannot embed texts"):
        model.embed_texts(TEXTS)


def test_missing_weights_in_a_transformers_folder_are_an_error(cache, tmp_path):
    families.saved(families.siglip, tmp_path)
    config = json.loads((tmp_path / "config.json").read_text())
    config["text_config"]["num_hidden_layers"] = 3
    (tmp_path / "config.json").write_text(json.dumps(config))
    with pytest.raises(vb.InputError, match=r"16 weights are missing.*layers\.2"):
        vb.load_model(f"hf:{tmp_path}")
    (tmp_path / "model.safetensors").unlink()
    with pytest.raises(vb.InputError, match="Cannot load"):
        vb.load_model(f"hf:{tmp_path}")


def test_a_transformers_model_in_memory(cache, photos, tmp_path):
    stock, processor = families.saved(families.siglip, tmp_path)
    model, saved = (
        vb.load_model(stock, "cpu", "float32", processor=processor),
        vb.load_model(f"hf:{tmp_path}", "cpu", "float32"),
    )
    np.testing.assert_allclose(model.score_pairs(photos, TEXTS), saved.score_pairs(photos, TEXTS), atol=1e-6)


@needs_cuda
def test_a_gpu_that_runs_out_of_memory_carries_on(cache, tmp_path):
    wide = tiny.CLIP_CONFIG | {"text_cfg": tiny.CLIP_CONFIG["text_cfg"] | {"width": 512, "heads": 8}}
    spec = f"hf:{tiny.open_clip_folder(tmp_path / 'model', config=wide)}"
    model, texts = vb.load_model(spec, "cuda"), [f"{number} is a number in a long caption" for number in range(8000)]
    assert model.precision == "float16"
    torch.cuda.empty_cache()
    room, failures = torch.cuda.memory_reserved() + 96 * 2**20, torch.cuda.memory_stats()["num_ooms"]
    torch.cuda.set_per_process_memory_fraction(room / torch.cuda.get_device_properties(0).total_memory)
    try:
        rows = model.embed_texts(texts)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert torch.cuda.memory_stats()["num_ooms"] > failures
    assert_same(rows[::100], torch.from_numpy(vb.load_model(spec, "cpu", "float32").embed_texts(texts[::100])), 0.9999)
