"""The tree pass on Qwen2-VL, InternVL and LLaVA-OneVision, with seeded weights.

Each has its real widths, image sizes and tiles. Both towers' depths and the vocabulary are divided by about the same
number, so that it runs on a laptop and each part keeps its share of the work.
"""

import torch
import transformers as hf
from tests.models import generators

from benchmarks import generative, timing
from vlmbook.models import GenerativeModel, adapters
from vlmbook.models.adapters.generative import configured
from vlmbook.models.recipe import Recipe
from vlmbook.models.runner import Runner

VOCABULARY = 151_936
QWEN2_HALF_B = {"model_type": "qwen2", "hidden_size": 896, "intermediate_size": 4864, "num_attention_heads": 14}
QWEN2_HALF_B |= {"num_key_value_heads": 2, "num_hidden_layers": 24 // 12, "vocab_size": VOCABULARY // 12}


def qwen2_vl(**words: object) -> tuple[str, hf.PreTrainedConfig, hf.ProcessorMixin]:
    text = {"hidden_size": 1536, "intermediate_size": 8960, "num_attention_heads": 12, "num_key_value_heads": 2}
    text |= {"num_hidden_layers": 28 // 14, "vocab_size": VOCABULARY // 14, "bos_token_id": 1, "eos_token_id": 2}
    text["rope_parameters"] = {"rope_type": "default", "rope_theta": 1e6, "mrope_section": [16, 24, 24]}
    vision = {"depth": 32 // 14, "hidden_size": 1536}
    config = hf.Qwen2VLConfig(text_config=text, vision_config=vision, **generators.QWEN_IDS)
    return "Qwen2-VL-2B at 1/14 depth", config, generators.qwen2_vl_processor(**words)


def internvl(**words: object) -> tuple[str, hf.PreTrainedConfig, hf.ProcessorMixin]:
    vision = {"num_hidden_layers": 24 // 12}
    config = hf.InternVLConfig(text_config=dict(QWEN2_HALF_B), vision_config=vision, image_token_id=4)
    return "InternVL3-1B at 1/12 depth", config, generators.internvl_processor(448, 256, **words)


def onevision(**words: object) -> tuple[str, hf.PreTrainedConfig, hf.ProcessorMixin]:
    config = hf.LlavaOnevisionConfig(text_config=dict(QWEN2_HALF_B), image_token_index=4, video_token_index=5)
    config.vision_config.num_hidden_layers //= 12
    processor = generators.onevision_processor(384, 729, config.image_grid_pinpoints, **words)
    return "LLaVA-OneVision-0.5B at 1/12 depth", config, processor


def seeded(name: str, config: hf.PreTrainedConfig, processor: hf.ProcessorMixin) -> GenerativeModel:
    torch.manual_seed(0)
    parts = hf.AutoModelForImageTextToText.from_config(config), processor
    runner = Runner(configured(Recipe(name, "generative", "random", "", held=parts)), "cpu", "float32")
    runner.adapter = adapters.build(runner.recipe, "cpu", "float32", parts=parts)
    return GenerativeModel(runner)


def run(quick: bool = False) -> list[timing.Row]:
    [(photo, texts)] = generative.trial_captions(1, 360).items()
    words = {"corpus": [*generators.CORPUS, *texts], "size": VOCABULARY // 14}  # a token a word, as in their own
    jobs, rows = {photo: texts[: 4 if quick else 60]}, []
    with timing.scratch():
        for family in [qwen2_vl] if quick else [qwen2_vl, internvl, onevision]:
            rows += generative.compare(seeded(*family(**words)), jobs, "30x", sample=1, sizes=[])
    return rows
