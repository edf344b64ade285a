"""Local chat models and BERTScore, on real weights where the hub or its cache has them."""

import pandas as pd
import pytest
from PIL import Image

import vlmbook as vb
from tests.arena.test_text_metrics import ANSWERS, REFERENCES
from vlmbook import arena, data
from vlmbook.models.adapters.language import bertscore
from vlmbook.models.conversations import ChatFailure, Request, finished, user
from vlmbook.models.local_chat import LocalChat


def cached(repository):
    from huggingface_hub import try_to_load_from_cache

    if not isinstance(try_to_load_from_cache(repository, "model.safetensors"), str):
        pytest.skip(f"needs {repository} in the Hugging Face cache")
    return repository


def word_tokenizer():
    from tokenizers import Tokenizer, models, pre_tokenizers
    from transformers import PreTrainedTokenizerFast

    words = Tokenizer(
        models.WordLevel({w: i for i, w in enumerate(["?", *"abcdefghij", "dog", "cat", "hen"])}, unk_token="?")
    )
    words.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    return PreTrainedTokenizerFast(tokenizer_object=words)


def test_a_text_model_replies_as_transformers_does_and_only_once(tmp_path, cache, photos, monkeypatch):
    import torch
    from transformers import LlamaConfig, LlamaForCausalLM

    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    model = LlamaForCausalLM(LlamaConfig(vocab_size=11, max_position_embeddings=16, eos_token_id=None, **sizes))
    tokenizer = word_tokenizer()
    tokenizer.chat_template = "{% for m in messages %}{{ m.content }} {% endfor %}j"
    for part in (model, tokenizer):
        part.save_pretrained(tmp_path / "chat")
    expected = tokenizer.decode(model.generate(torch.tensor([[1, 2, 10]]), max_new_tokens=4, do_sample=False)[0, 3:])

    chat = LocalChat(str(tmp_path / "chat"), max_tokens=4, precision="float32", device="cpu")
    reply, too_long = chat.complete(["a b", "a " * 20])
    assert reply == expected
    assert too_long == ChatFailure("the prompt has 21 tokens, and the model's context holds 16")
    with pytest.raises(vb.InputError, match="cannot see images"):
        chat.complete([[user("a", photos[:1])]])
    assert "limit of 4 tokens" in chat.complete([Request([user("a b")], finished)])[0].reason
    monkeypatch.delattr(LocalChat, "_adapter")
    assert chat.complete(["a b"]) == [expected]


@pytest.mark.slow
def test_a_vision_model_sees_several_images_in_order(tmp_path, cache):
    red, blue = tmp_path / "one.png", tmp_path / "two.png"
    Image.new("RGB", (64, 64), "red").save(red)
    Image.new("RGB", (64, 64), "blue").save(blue)
    chat = LocalChat(
        cached("HuggingFaceTB/SmolVLM-256M-Instruct"),
        max_tokens=32,
        precision="float32",
        processor_options={"do_image_splitting": False},
    )
    (reply,) = chat.complete([[user("Name the colour of each image.", [red, blue])]])
    assert reply.lower().index("red") < reply.lower().index("blue")


@pytest.mark.slow
def test_bertscore_matches_the_bert_score_package():
    scores = bertscore([*ANSWERS, ""], [*REFERENCES, "a"], cached("distilbert/distilbert-base-uncased"), 5)
    assert scores[1:] == pytest.approx([0.9525445, 0.8971881, 0.6866991, 0], abs=1e-4)  # from bert-score 0.3.13


def test_a_model_from_load_model_answers_as_transformers_does(generative_spec, cache, photos):
    from transformers import AutoModelForImageTextToText, AutoProcessor

    model, folder = vb.load_model(generative_spec, "cpu", "float32"), generative_spec.partition("hf:")[2]
    processor = AutoProcessor.from_pretrained(folder)
    parts = [{"type": "image", "image": data.open_image(photos[0])}, {"type": "text", "text": "a cat"}]
    options = {"add_generation_prompt": True, "tokenize": True, "return_dict": True, "return_tensors": "pt"}
    inputs = processor.apply_chat_template([{"role": "user", "content": parts}], **options)
    written = AutoModelForImageTextToText.from_pretrained(folder).generate(**inputs, max_new_tokens=6, do_sample=False)
    expected = processor.decode(written[0, inputs["input_ids"].shape[1] :], skip_special_tokens=True).strip()

    tasks = pd.DataFrame({"task": ["1"], "instruction": "a cat", "files": [[photos[0]]]})
    with pytest.warns(UserWarning, match="limit of 6 tokens"):
        answers = arena.generate_answers(arena.load_chat(model, max_tokens=6), tasks)
    assert answers[["model", "answer"]].to_numpy().tolist() == [[model.name, expected]]
    with pytest.raises(vb.InputError, match="does not write answers from images"):
        arena.generate_answers(model.blind, tasks)


def test_a_spec_is_loaded_on_the_device_and_in_the_precision_that_load_chat_is_given(generative_spec):
    chat = arena.load_chat(generative_spec, device="cpu", precision="bfloat16", max_tokens=3)
    assert (chat.name, chat.model.precision, chat.max_tokens) == ("writer", "bfloat16", 3)
