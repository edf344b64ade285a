"""What the tests of generative models share."""

from functools import partial

import numpy as np
import pytest
import torch

import vlmbook as vb
from tests.models import generators

# They share prefixes, one is the start of another, and one is longer than a sliding window.
CAPTIONS = ["a red dog", "a red dog, on a mat beside two small cats and a Zebra.", "a red cat", "x", "a red dog"]
NAMES = ["dog", "dog sled", "cat", "dog"]
SMOL_END, UNTILED = "<end_of_utterance>", {"do_image_splitting": False}
QWEN_END = "<|im_end|>"
# What stands between the generation prompt and an answer, the token after it, and the way that the probe should pick.
FAMILIES = {
    generators.smolvlm: (" ", SMOL_END, "tree"),
    generators.smolvlm2: (" ", SMOL_END, "tree"),
    generators.llava: (" ", "</s>", "tree"),
    generators.llava_on_mistral: (" ", "</s>", "tree"),
    generators.llava_next: (" ", "</s>", "tree"),
    generators.onevision: ("", QWEN_END, "tree"),
    generators.internvl: ("", QWEN_END, "tree"),
    generators.qwen2_vl: ("", QWEN_END, "tree"),
    generators.qwen2_5_vl: ("", QWEN_END, "tree"),
    generators.qwen3_vl: ("", QWEN_END, "tree"),
    generators.qwen3_5: ("\n</think>\n\n", QWEN_END, "rows"),
    generators.gemma3: ("", "<end_of_turn>", "tree"),
    generators.gemma4: ("", "<turn|>", "tree"),
    generators.glm4v: ("", "<|user|>", "tree"),
    generators.llama4: ("", "<|eot|>", "rows"),
    generators.lfm2_vl: ("", QWEN_END, "rows steps"),  # whichever this release of transformers gets right
}
needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
close = partial(np.testing.assert_allclose, atol=2e-4, rtol=0)


def load(spec, **options):
    return vb.load_model(spec, "cpu", "float32", **options)
