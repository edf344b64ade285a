"""Each generative family on its real architecture, made small, with a chat template and a tokenizer of its own kind."""

import string

import torch
import transformers as hf
from PIL import Image
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

from tests.models.families import TOWER, VISION

CORPUS = [
    "User: Assistant: USER: ASSISTANT: user assistant model Yes yes no",
    "Describe this image in one sentence. What is the main subject of this image? Answer with its name only.",
    "Does this figure show a photo of a red dog, on a mat beside two small cats? Please answer.",
]
SIZE = 512  # of the models' vocabularies
TEXT = TOWER | {"num_key_value_heads": 1, "head_dim": 16, "vocab_size": SIZE, "max_position_embeddings": 256}
TEXT |= {"pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2}
SQUARE = {"height": 32, "width": 32}


def chat_template(turn, image, prompt, start=""):
    """In `turn`, PARTS stands for a message's images and texts."""
    parts = "{% for c in m.content %}{% if c.type == 'image' %}IMAGE{% else %}{{ c.text }}{% endif %}{% endfor %}"
    turns = "{% for m in messages %}" + turn.replace("PARTS", parts.replace("IMAGE", image)) + "{% endfor %}"
    template = start + turns + "{% if add_generation_prompt %}" + prompt + "{% endif %}"
    return template.replace("\n", "{{ '\\n' }}")  # transformers drops a newline that follows a block


def subwords(controls, *, sentencepiece=False, corpus=CORPUS, size=SIZE - 64, **names):
    """Byte pairs, in which a word takes the space before it. The controls are numbered from 4."""
    tokenizer = Tokenizer(models.BPE(unk_token="<unk>"))
    if sentencepiece:
        tokenizer.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme="first")
        tokenizer.decoder, alphabet = decoders.Metaspace(prepend_scheme="first"), list(string.printable)
        tokenizer.post_processor = processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 1)])
    else:
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        tokenizer.decoder, alphabet = decoders.ByteLevel(), pre_tokenizers.ByteLevel.alphabet()
    usual = {"pad_token": "<pad>", "bos_token": "<s>", "eos_token": "</s>", "unk_token": "<unk>"}
    special = [*usual.values(), *controls]
    options = {"vocab_size": size, "special_tokens": special, "initial_alphabet": alphabet, "show_progress": False}
    tokenizer.train_from_iterator(corpus, trainers.BpeTrainer(**options))
    return hf.TokenizersBackend(tokenizer_object=tokenizer, extra_special_tokens=names or controls, **usual)


def _smol_processor():
    template = chat_template(
        "{{ m.role | capitalize }}:{% if m.content[0].type != 'image' %} {% endif %}PARTS<end_of_utterance>\n",
        "<image>",
        "Assistant:",
        start="<s>",
    )
    tiles = [f"<row_{row}_col_{column}>" for row in (1, 2) for column in (1, 2)]
    tokenizer = subwords(["<image>", "<fake_token_around_image>", "<end_of_utterance>", "<global-img>", *tiles])
    images = hf.Idefics3ImageProcessorPil(size={"longest_edge": 64}, max_image_size={"longest_edge": 32})
    return hf.Idefics3Processor(images, tokenizer, image_seq_len=4, chat_template=template)


def smolvlm():
    config = hf.Idefics3Config(text_config=dict(TEXT), vision_config=dict(VISION), image_token_id=4, pad_token_id=0)
    return hf.Idefics3ForConditionalGeneration(config), _smol_processor()


def smolvlm2():
    config = hf.SmolVLMConfig(text_config=dict(TEXT), vision_config=dict(VISION), image_token_id=4, pad_token_id=0)
    return hf.SmolVLMForConditionalGeneration(config), _smol_processor()


def llava_processor(images, patch_size, kind=hf.LlavaProcessor, **vocabulary):
    """Its template writes nothing after an answer, and leaves the start token to the tokenizer."""
    template = chat_template("{{ m.role | upper }}: PARTS ", "<image>\n", "ASSISTANT:")
    options = {"vision_feature_select_strategy": "default", "num_additional_image_tokens": 1}
    tokenizer = subwords(["<image>"], sentencepiece=True, **vocabulary)
    return kind(images, tokenizer, patch_size=patch_size, chat_template=template, **options)


def llava(**text):
    config = hf.LlavaConfig(vision_config=hf.CLIPVisionConfig(**VISION), text_config=TEXT | text, image_token_index=4)
    images = hf.CLIPImageProcessorPil(size={"shortest_edge": 32}, crop_size=SQUARE)
    return hf.LlavaForConditionalGeneration(config), llava_processor(images, 8)


def llava_on_mistral():
    """Every layer has a sliding window."""
    return llava(model_type="mistral", sliding_window=12)


def llava_next():
    grids = {"image_grid_pinpoints": [[32, 64], [64, 32]]}
    config = hf.LlavaNextConfig(
        vision_config=hf.CLIPVisionConfig(**VISION), text_config=dict(TEXT), image_token_index=4, **grids
    )
    images = hf.LlavaNextImageProcessorPil(size={"shortest_edge": 32}, crop_size=SQUARE, **grids)
    return hf.LlavaNextForConditionalGeneration(config), llava_processor(images, 8, hf.LlavaNextProcessor)


_QWEN_CONTROLS = ["<|vision_start|>", "<|vision_end|>", "<|image_pad|>", "<|video_pad|>", "<|im_start|>", "<|im_end|>"]
QWEN_IDS = {"vision_start_token_id": 4, "vision_end_token_id": 5, "image_token_id": 6, "video_token_id": 7}
_QWEN_VISION = {"depth": 2, "hidden_size": 32, "intermediate_size": 48, "num_heads": 2, "out_hidden_size": 32}
_QWEN_ROPE = {"rope_type": "default", "rope_theta": 100.0, "mrope_section": [4, 2, 2]}
_QWEN_CHAT = chat_template(
    "<|im_start|>{{ m.role }}\nPARTS<|im_end|>\n",
    "<|vision_start|><|image_pad|><|vision_end|>",
    "<|im_start|>assistant\n",
)


def qwen2_5_vl():
    vision = _QWEN_VISION | {"fullatt_block_indexes": [1], "window_size": 56}
    text = TEXT | {"rope_parameters": dict(_QWEN_ROPE)}
    model = hf.Qwen2_5_VLForConditionalGeneration(
        hf.Qwen2_5_VLConfig(text_config=text, vision_config=vision, **QWEN_IDS)
    )
    parts = hf.Qwen2VLImageProcessorPil(), subwords(_QWEN_CONTROLS), hf.Qwen2VLVideoProcessor()
    return model, hf.Qwen2_5_VLProcessor(*parts, chat_template=_QWEN_CHAT)


def qwen3_vl():
    vision = _QWEN_VISION | {"deepstack_visual_indexes": [0], "num_position_embeddings": 16}
    text = TEXT | {"rope_parameters": _QWEN_ROPE | {"mrope_interleaved": True}}
    model = hf.Qwen3VLForConditionalGeneration(hf.Qwen3VLConfig(text_config=text, vision_config=vision, **QWEN_IDS))
    parts = hf.Qwen2VLImageProcessorPil(patch_size=16), subwords(_QWEN_CONTROLS), hf.Qwen3VLVideoProcessor()
    return model, hf.Qwen3VLProcessor(*parts, chat_template=_QWEN_CHAT)


def qwen2_vl():
    vision = {"depth": 2, "embed_dim": 32, "hidden_size": 32, "num_heads": 2}
    text = TEXT | {"rope_parameters": dict(_QWEN_ROPE)}
    config = hf.Qwen2VLConfig(text_config=text, vision_config=vision, **QWEN_IDS)
    return hf.Qwen2VLForConditionalGeneration(config), qwen2_vl_processor()


def qwen2_vl_processor(**vocabulary):
    parts = hf.Qwen2VLImageProcessorPil(), subwords(_QWEN_CONTROLS, **vocabulary), hf.Qwen2VLVideoProcessor()
    return hf.Qwen2VLProcessor(*parts, chat_template=_QWEN_CHAT)


def qwen3_5():
    """Half of its layers are recurrent. Its prompt opens a thought, and a finished turn shows an empty one."""
    vision = _QWEN_VISION | {"num_position_embeddings": 16}
    linear = {f"linear_{name}": 8 for name in ("key_head_dim", "value_head_dim")}
    linear |= {"linear_num_key_heads": 2, "linear_num_value_heads": 2}
    rope = _QWEN_ROPE | {"partial_rotary_factor": 1.0, "mrope_interleaved": True}
    text = TEXT | linear | {"layer_types": ["linear_attention", "full_attention"], "rope_parameters": rope}
    config = hf.Qwen3_5Config(text_config=text, vision_config=vision, **QWEN_IDS)
    template = chat_template(
        "<|im_start|>{{ m.role }}\n{% if loop.last and m.role == 'assistant' %}<think>\n\n</think>\n\n{% endif %}"
        "PARTS<|im_end|>\n",
        "<|vision_start|><|image_pad|><|vision_end|>",
        "<|im_start|>assistant\n<think>\n",
    )
    parts = hf.Qwen2VLImageProcessorPil(patch_size=16), subwords(_QWEN_CONTROLS), hf.Qwen3VLVideoProcessor()
    return hf.Qwen3_5ForConditionalGeneration(config), hf.Qwen3VLProcessor(*parts, chat_template=template)


def internvl():
    """Its image processor's files say not to tile, and its processor's code says to."""
    config = hf.InternVLConfig(text_config=TEXT | {"model_type": "qwen2"}, vision_config=dict(VISION), image_token_id=4)
    return hf.InternVLForConditionalGeneration(config), internvl_processor(32, 4, max_patches=4)


def internvl_processor(side, tokens, max_patches=12, **vocabulary):
    names = {"context_image_token": "<IMG_CONTEXT>", "start_image_token": "<img>", "end_image_token": "</img>"}
    names["video_token"] = "<video>"
    tokenizer = subwords([*names.values(), "<|im_start|>", "<|im_end|>"], **names, **vocabulary)
    images = hf.GotOcr2ImageProcessorPil(size={"height": side, "width": side}, max_patches=max_patches)
    template = chat_template(
        "<|im_start|>{{ m.role }}\nPARTS<|im_end|>\n", "<IMG_CONTEXT>\n", "<|im_start|>assistant\n"
    )
    return hf.InternVLProcessor(images, tokenizer, hf.InternVLVideoProcessor(), tokens, template)


def onevision():
    grids = [[32, 64], [64, 32]]
    vision, text = VISION | {"model_type": "siglip_vision_model"}, TEXT | {"model_type": "qwen2"}
    ids = {"image_token_index": 4, "video_token_index": 5}
    config = hf.LlavaOnevisionConfig(vision_config=vision, text_config=text, image_grid_pinpoints=grids, **ids)
    return hf.LlavaOnevisionForConditionalGeneration(config), onevision_processor(32, 16, grids)


def onevision_processor(side, tokens, grids, **vocabulary):
    """A finished turn has a space after the role, which the generation prompt lacks."""
    template = chat_template("<|im_start|>{{ m.role }} \nPARTS<|im_end|>", "<image>", "<|im_start|>assistant\n")
    images = hf.LlavaOnevisionImageProcessorPil(size={"height": side, "width": side}, image_grid_pinpoints=grids)
    tokenizer = subwords(["<image>", "<video>", "<|im_start|>", "<|im_end|>"], **vocabulary)
    return hf.LlavaOnevisionProcessor(images, tokenizer, hf.LlavaOnevisionVideoProcessor(), tokens, "full", template)


def glm4v():
    """Nothing ends a turn but the start of the next."""
    controls = ["<|image|>", "<|video|>", "<|begin_of_image|>", "<|end_of_image|>", "<|begin_of_video|>"]
    controls += ["<|end_of_video|>", "<|user|>", "<|assistant|>"]
    names = ["image", "video", "image_start", "image_end", "video_start", "video_end"]
    ids = {f"{name}_token_id": index for index, name in enumerate(names, 4)}
    text = TEXT | {"rope_parameters": dict(_QWEN_ROPE)}
    config = hf.Glm4vConfig(text_config=text, vision_config=dict(_QWEN_VISION), **ids)
    template = chat_template(
        "<|{{ m.role }}|>\nPARTS", "<|begin_of_image|><|image|><|end_of_image|>", "<|assistant|>\n"
    )
    parts = hf.Glm4vImageProcessorPil(), subwords(controls), hf.Glm4vVideoProcessor()
    return hf.Glm4vForConditionalGeneration(config), hf.Glm4vProcessor(*parts, chat_template=template)


def gemma4():
    """Only the generation prompt has the empty thought. Logits are capped, and the last layers share earlier keys."""
    names = {"boi_token": "<|image>", "eoi_token": "<image|>", "image_token": "<|image|>"}
    names |= {"boa_token": "<|audio>", "eoa_token": "<audio|>", "audio_token": "<|audio|>"}
    controls = [*names.values(), "<|video|>", "<|turn>", "<turn|>", "<|channel>", "<channel|>"]
    text = TEXT | {"num_hidden_layers": 4, "num_kv_shared_layers": 2, "sliding_window": 12, "global_head_dim": 16}
    text |= {"layer_types": ["sliding_attention", "full_attention"] * 2, "final_logit_softcapping": 2.0}
    text |= {"vocab_size_per_layer_input": SIZE, "hidden_size_per_layer_input": 8}
    vision = TOWER | {"num_key_value_heads": 2, "head_dim": 16, "patch_size": 4, "position_embedding_size": 64}
    ids = {"boi_token_id": 4, "eoi_token_id": 5, "image_token_id": 6, "audio_token_id": 9, "video_token_id": 10}
    config = hf.Gemma4Config(text_config=text, vision_config=vision, **ids)
    template = chat_template(
        "<|turn>{{ m.role | replace('assistant', 'model') }}\nPARTS<turn|>\n",
        "<|image|>",
        "<|turn>model\n<|channel>thought\n<channel|>",
        start="<s>",
    )
    images = hf.Gemma4ImageProcessorPil(patch_size=4, max_soft_tokens=70)
    parts = hf.Gemma4AudioFeatureExtractor(), images, subwords(controls, **names), hf.Gemma4VideoProcessor()
    return hf.Gemma4ForConditionalGeneration(config), hf.Gemma4Processor(*parts, template)


def llama4():
    """Its pixels come in bfloat16, and its attention in chunks."""
    text = TEXT | {"intermediate_size_mlp": 48, "num_local_experts": 2, "attention_chunk_size": 12}
    text |= {"no_rope_layers": [1, 0]}
    vision = VISION | {"intermediate_size": 128, "projector_input_dim": 32, "projector_output_dim": 32}
    config = hf.Llama4Config(text_config=text, vision_config=vision | {"vision_output_dim": 32}, image_token_index=4)
    controls = ["<|patch|>", "<|image|>", "<|image_start|>", "<|image_end|>", "<|tile_x_separator|>"]
    controls += ["<|tile_y_separator|>", "<|header_start|>", "<|header_end|>", "<|eot|>"]
    header = "<|header_start|>{}<|header_end|>\n\n"
    template = chat_template(
        header.format("{{ m.role }}") + "PARTS<|eot|>", "<|image|>", header.format("assistant"), "<s>"
    )
    images = hf.Llama4ImageProcessor(size=SQUARE, max_patches=2)
    processor = hf.Llama4Processor(images, subwords(controls), patch_size=8, chat_template=template)
    return hf.Llama4ForConditionalGeneration(config), processor


def lfm2_vl():
    """Half of its layers are convolutions, which hold a state."""
    text = TEXT | {"model_type": "lfm2", "layer_types": ["conv", "full_attention"], "block_multiple_of": 8}
    vision = TOWER | {"model_type": "siglip2_vision_model", "patch_size": 16, "num_patches": 16}
    config = hf.Lfm2VlConfig(text_config=text, vision_config=vision, image_token_id=4, projector_hidden_size=32)
    tokenizer = subwords(["<image>", "<|image_start|>", "<|image_end|>", "<|im_start|>", "<|im_end|>"])
    template = chat_template("<|im_start|>{{ m.role }}\nPARTS<|im_end|>\n", "<image>", "<|im_start|>assistant\n", "<s>")
    images = hf.Lfm2VlImageProcessor(min_image_tokens=4, max_image_tokens=16, do_image_splitting=False)
    return hf.Lfm2VlForConditionalGeneration(config), hf.Lfm2VlProcessor(images, tokenizer, template)


def paligemma():
    """It has no chat template, and reads its prompt in both directions."""
    vision, text = VISION | {"projection_dim": 32}, TEXT | {"vocab_size": 2048}
    config = hf.PaliGemmaConfig(vision_config=vision, text_config=text, image_token_index=4, projection_dim=32)
    tokenizer = subwords(["<image>"], image_token="<image>")
    tokenizer.backend_tokenizer.post_processor = processors.TemplateProcessing("$A:0", "$A:0 $B:1")
    images = hf.SiglipImageProcessorPil(size=SQUARE, image_seq_length=16)
    return hf.PaliGemmaForConditionalGeneration(config), hf.PaliGemmaProcessor(images, tokenizer)


def gemma3():
    """The window is shorter than the prompt, and than the longer captions."""
    names = {"boi_token": "<start_of_image>", "eoi_token": "<end_of_image>", "image_token": "<image_soft_token>"}
    text = TEXT | {"sliding_window": 12, "layer_types": ["sliding_attention", "full_attention"]}
    ids = {"boi_token_index": 4, "eoi_token_index": 5, "image_token_index": 6}
    config = hf.Gemma3Config(text_config=text, vision_config=dict(VISION), mm_tokens_per_image=4, **ids)
    template = chat_template(
        "<start_of_turn>{{ m.role | replace('assistant', 'model') }}\nPARTS<end_of_turn>\n",
        "<start_of_image>",
        "<start_of_turn>model\n",
        start="<s>",
    )
    tokenizer = subwords([*names.values(), "<start_of_turn>", "<end_of_turn>"], sentencepiece=True, **names)
    images = hf.Gemma3ImageProcessorPil(size=SQUARE)
    return hf.Gemma3ForConditionalGeneration(config), hf.Gemma3Processor(images, tokenizer, template, 4)


@torch.no_grad()
def stock_tokens(model, processor, path, question, answer, end, lead="", **image_options):
    """The log-probability of each token of the answer and then of `end`, from one whole pass of transformers' own.

    `lead` stands between the generation prompt and the answer. Its last space belongs to the answer.
    """
    content = [{"type": "image"}] * bool(path) + [{"type": "text", "text": question}]
    prompt = processor.apply_chat_template([{"role": "user", "content": content}], add_generation_prompt=True) + lead
    prompt, whole = prompt.rstrip(" "), prompt + answer + end
    options = {"add_special_tokens": not prompt.startswith(processor.tokenizer.bos_token), "return_tensors": "pt"}
    if path:
        options |= {"images": [[Image.open(path).convert("RGB")]], **image_options}
    start, inputs = processor(text=[prompt], **options).input_ids.shape[1], processor(text=[whole], **options)
    each = model(**inputs.to(model.dtype), use_cache=False).logits[0, start - 1 : -1].log_softmax(1)
    return each.gather(1, inputs.input_ids[0, start:, None])[:, 0].numpy()
