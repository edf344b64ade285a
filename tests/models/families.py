"""Each transformers family on its real architecture, made small, saved to a folder with its processor."""

import string

import torch
import transformers as hf
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from tests.tiny import shaken

TOWER = {"hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 2, "num_attention_heads": 2}
VISION = TOWER | {"image_size": 32, "patch_size": 8}
SPECIAL = ["<pad>", "<s>", "</s>", "<unk>", "<|vision_start|>", "<|vision_end|>", "<|image_pad|>", "<|video_pad|>"]
VOCABULARY = {token: index for index, token in enumerate([*SPECIAL, *string.printable])}
TEXT = TOWER | {"vocab_size": len(VOCABULARY), "pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2}
CHAT = (
    "{% for m in messages %}<s>{{ m.role }}\n{% for c in m.content %}"
    "{% if c.type == 'image' %}<|vision_start|><|image_pad|><|vision_end|>{% else %}{{ c.text }}{% endif %}"
    "{% endfor %}</s>{% endfor %}{% if add_generation_prompt %}<s>assistant\n{% endif %}"
)


def letters(template="<s> $A </s>", **options):
    """A tokenizer with a token for each character."""
    tokenizer = Tokenizer(models.WordLevel(VOCABULARY, unk_token="<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Split("", "isolated")
    tokenizer.post_processor = processors.TemplateProcessing(template, special_tokens=[("<s>", 1), ("</s>", 2)])
    names = {"pad_token": "<pad>", "bos_token": "<s>", "eos_token": "</s>", "unk_token": "<unk>"}
    return hf.TokenizersBackend(tokenizer_object=tokenizer, extra_special_tokens=SPECIAL[4:], **names, **options)


def siglip():
    config = hf.SiglipConfig(text_config=TEXT | {"max_position_embeddings": 64}, vision_config=VISION)
    images = hf.SiglipImageProcessorPil(size={"height": 32, "width": 32})
    return hf.SiglipModel(config), hf.SiglipProcessor(images, letters("$A </s>"))


def siglip_naflex():
    vision = TOWER | {"patch_size": 8, "num_patches": 16}
    config = hf.Siglip2Config(text_config=TEXT | {"max_position_embeddings": 64}, vision_config=vision)
    images = hf.Siglip2ImageProcessorPil(patch_size=8, max_num_patches=16)
    return hf.Siglip2Model(config), hf.Siglip2Processor(images, letters("$A </s>"))


def clip():
    text = TEXT | {"eos_token_id": 3}  # 2 would select a legacy rule: pool the highest token
    tokenizer = letters()
    tokenizer.backend_tokenizer.post_processor = processors.TemplateProcessing(
        "<s> $A <unk>", special_tokens=[("<s>", 1), ("<unk>", 3)]
    )
    tokenizer.eos_token = "<unk>"  # as in CLIP's own tokenizer, the unknown token is the end of text
    images = hf.CLIPImageProcessorPil(size={"shortest_edge": 32}, crop_size={"height": 32, "width": 32})
    config = hf.CLIPConfig(text_config=text, vision_config=VISION, projection_dim=24)
    return hf.CLIPModel(config), hf.CLIPProcessor(images, tokenizer)


def blip():
    text = TEXT | {"max_position_embeddings": 80, "sep_token_id": 2}
    config = hf.BlipConfig(text_config=text, vision_config=VISION, image_text_hidden_size=24)
    images = hf.BlipImageProcessorPil(size={"height": 32, "width": 32})
    return hf.BlipForImageTextRetrieval(config), hf.BlipProcessor(images, letters())


def qwen():
    rope = {"rope_type": "default", "rope_theta": 5e6, "mrope_section": [4, 2, 2], "mrope_interleaved": True}
    text = TEXT | {"num_key_value_heads": 1, "head_dim": 16, "rope_parameters": rope}
    vision = {"depth": 2, "hidden_size": 32, "intermediate_size": 48, "num_heads": 2, "out_hidden_size": 32}
    vision |= {"deepstack_visual_indexes": [0], "num_position_embeddings": 16}
    ids = {"vision_start_token_id": 4, "vision_end_token_id": 5, "image_token_id": 6, "video_token_id": 7}
    model = hf.Qwen3VLForConditionalGeneration(hf.Qwen3VLConfig(text_config=text, vision_config=vision, **ids))
    images = hf.Qwen2VLImageProcessorPil(patch_size=16)
    return model, hf.Qwen3VLProcessor(images, letters("$A"), hf.Qwen3VLVideoProcessor(), chat_template=CHAT)


def gpt2():
    config = hf.GPT2Config(
        n_embd=32, n_layer=2, n_head=2, n_positions=80, vocab_size=5000, bos_token_id=1, eos_token_id=2
    )
    return hf.GPT2LMHeadModel(config), letters("$A")


def llama():
    return hf.LlamaForCausalLM(hf.LlamaConfig(**TEXT, max_position_embeddings=80)), letters("$A")


def bert():
    return hf.BertModel(hf.BertConfig(**TEXT)), letters()


def vit():
    images = hf.ViTImageProcessorPil(size={"height": 32, "width": 32})
    return hf.ViTForImageClassification(hf.ViTConfig(**VISION, num_labels=10)), images


def saved(family, folder):
    torch.manual_seed(0)
    model, processor = family()
    shaken(model).save_pretrained(folder)
    processor.save_pretrained(folder)
    return model, processor
