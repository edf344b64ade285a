"""Adapters on generative models, against peft's own pass."""

import re
from functools import reduce

import peft
import pytest
import torch
from safetensors.torch import load_file, save_file

from tests import tiny
from tests.generative.common import CAPTIONS, FAMILIES, close, load
from tests.models import families, generators
from tests.models.generators import stock_tokens
from vlmbook.models.generative import DESCRIBE


@pytest.mark.parametrize("place", ["folder", "memory"])
@pytest.mark.parametrize(
    "options",
    [
        {"target_modules": ["embed_tokens"]},
        {"target_modules": ["lm_head"]},
        {"target_modules": ["embed_tokens", "lm_head"]},
        {"target_modules": ["embed_tokens"], "ensure_weight_tying": True},
        {"target_modules": ["lm_head"], "modules_to_save": ["embed_tokens"]},
        {"target_modules": ["q_proj"], "modules_to_save": ["embed_tokens"], "ensure_weight_tying": True},
        {"target_modules": ["q_proj"], "trainable_token_indices": list(range(9, 300))},
    ],
)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_lora_on_tied_weights_gives_pefts_likelihood(options, place, photos, tmp_path, cache):
    network, processor = families.saved(generators.gemma3, tmp_path)
    assert network.lm_head.weight is network.get_input_embeddings().weight
    tuned = peft.get_peft_model(network, peft.LoraConfig(r=2, **options))
    for weight in filter(lambda weight: weight.requires_grad, tuned.parameters()):
        weight.data += 0.1 * torch.randn_like(weight)
    tuned.save_pretrained(tmp_path)
    model = load(f"hf:{tmp_path}") if place == "folder" else load(tuned, processor=processor)
    expected = stock_tokens(tuned, processor, photos[0], DESCRIBE.question, CAPTIONS[1], "<end_of_turn>")
    close(model.likelihoods(photos[:1], CAPTIONS[1:2]).total, expected[:-1].sum(), atol=2e-3)


@pytest.mark.parametrize(
    ("family", "moves"),
    [
        (generators.qwen2_5_vl, {"model.language_model.": "model.", "model.visual.": "visual."}),
        (generators.llava, {"model.language_model.": "language_model.model."}),
    ],
)
def test_a_lora_that_was_saved_under_older_module_names_is_applied(family, moves, photos, tmp_path, cache):
    def older(text):
        return reduce(lambda text, move: text.replace(*move), moves.items(), text)

    network, processor = families.saved(family, tmp_path)
    targets = [name for name, _ in network.named_modules() if re.search(r"language.*(q|up)_proj|qkv", name)]
    options = {"alpha_pattern": {targets[-1]: 30}, "modules_to_save": ["model.language_model.norm"]}
    tuned = peft.get_peft_model(
        network, peft.LoraConfig(r=2, target_modules=targets, init_lora_weights=False, **options)
    )
    tiny.shaken(network.model.language_model.norm.modules_to_save)
    tuned.save_pretrained(tmp_path)
    weights, config = tmp_path / "adapter_model.safetensors", tmp_path / "adapter_config.json"
    save_file({older(name): value for name, value in load_file(weights).items()}, weights)
    config.write_text(older(config.read_text()))
    lead, end, _ = FAMILIES[family]
    expected = stock_tokens(tuned, processor, photos[0], DESCRIBE.question, CAPTIONS[1], end, lead)
    close(load(f"hf:{tmp_path}").likelihoods(photos[:1], CAPTIONS[1:2]).total, expected[:-1].sum(), atol=2e-3)
