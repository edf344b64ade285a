"""Each family's scores and answers, against transformers' own passes."""

from functools import partial

import numpy as np
import pytest
import torch

import vlmbook as vb
from tests.generative.common import CAPTIONS, FAMILIES, NAMES, close, load, needs_cuda
from tests.models import families, generators
from tests.models.generators import stock_tokens
from vlmbook import data
from vlmbook.engine import continuation
from vlmbook.models.conversations import parts_of, user
from vlmbook.models.generative import CONFIRM, DESCRIBE
from vlmbook.models.local_chat import LoadedChat


def wordy(*networks):
    """Random weights would repeat one token, which may print as nothing."""
    for network in networks:
        unprinted = [*range(20), *range(300, network.config.get_text_config().vocab_size)]
        network.generation_config.update(no_repeat_ngram_size=1, suppress_tokens=unprinted)


def written(network, processor, messages, limit):
    """By transformers' `generate`, on this conversation alone."""
    parts = [{"type": "image", "path": str(p["path"])} if "path" in p else p for p in parts_of(messages[0])]
    options = {"add_generation_prompt": True, "tokenize": True, "return_dict": True, "return_tensors": "pt"}
    inputs = processor.apply_chat_template([{"role": "user", "content": parts}], **options).to(network.dtype)
    tokens = network.generate(**inputs, max_new_tokens=limit, do_sample=False)[0, inputs.input_ids.shape[1] :]
    return processor.decode(tokens, skip_special_tokens=True).strip()


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda)])
@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_scores_and_writes_as_transformers_does(family, device, photos, tmp_path, cache, caplog):
    network, processor = families.saved(family, tmp_path / "instruct")
    model, (lead, end, ways) = vb.load_model(f"hf:{tmp_path / 'instruct'}", device, "float32"), FAMILIES[family]
    stock, adapter = partial(stock_tokens, network, processor, end=end, lead=lead), model.runner.adapter
    assert "stock pass" not in caplog.text and adapter.decoder.way in ways
    adapter.trees_in_batch = 8  # as on a GPU

    near = partial(close, atol=5e-3) if device == "cuda" else close  # its convolutions round to TensorFloat-32
    paths = [photos[0]] * 4 + [photos[1]]
    for shown, prompt in [(paths, DESCRIBE), (None, DESCRIBE), (paths, CONFIRM)]:
        ours = model.likelihoods(shown, CAPTIONS, prompt)
        theirs = [
            stock(shown and path, prompt.question.format(text), prompt.answer.format(text))
            for path, text in zip(paths, CAPTIONS, strict=True)
        ]
        near(ours.total, [each[:-1].sum() for each in theirs])
        near(ours.end, [each[-1] for each in theirs])
        assert ours.tokens.tolist() == [len(each) - 1 for each in theirs]
    first, *_, on_another_photo = model.likelihoods(paths, CAPTIONS).total
    assert abs(first - on_another_photo) > 1e-3

    wordy(network, adapter.model)
    asked = [[user(text, photos[:count])] for text, count in zip(CAPTIONS, [1, 2, 0], strict=False)]
    theirs = [written(network, processor, messages, 8) for messages in asked]
    ours = dict(adapter.write(dict(enumerate(asked)), 8))
    assert [ours[index].raw.removeprefix("<think>") for index in range(3)] == theirs and all(theirs)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda)])
def test_answers_that_end_apart_are_written_together_under_the_models_own_rules(device, photos, tmp_path, monkeypatch):
    network, processor = families.saved(generators.gemma3, tmp_path)
    network.generation_config.update(repetition_penalty=3.0, eos_token_id=list(range(20, 400, 40)))
    network.generation_config.save_pretrained(tmp_path)
    asked = [[user("a red dog " * number, photos[number % 2 :][: number % 3])] for number in range(1, 8)]
    chat = LoadedChat(vb.load_model(f"hf:{tmp_path}", device, "float32"), max_tokens=40)
    batches, together = [], continuation.Decoder._write_together
    monkeypatch.setattr(continuation, "_MOST_WRITERS", 5)
    monkeypatch.setattr(
        continuation.Decoder, "_write_together", lambda *given: batches.append(len(given[1])) or together(*given)
    )
    replies = chat.replies(asked)
    assert [reply.text for reply in replies] == [written(network, processor, messages, 40) for messages in asked]
    assert batches == [5, 2] and {reply.ending for reply in replies} == {"stop", "length"}


def test_llama4s_complex_rotations_survive_loading():
    network, processor = generators.llama4()
    loaded = load(network, processor=processor).runner.adapter.model
    torch.testing.assert_close(dict(loaded.named_buffers()), dict(network.named_buffers()))


def test_paligemma_is_scored_on_its_suffix_and_writes(photos, tmp_path, cache):
    network, processor = families.saved(generators.paligemma, tmp_path)
    model, image = load(f"hf:{tmp_path}"), data.open_image(photos[0])
    for prompt in (DESCRIBE, CONFIRM):
        question, answer = prompt.question.format("a red dog"), prompt.answer.format("a red dog")
        inputs = processor([image], f"<image>{question}", suffix=answer, return_tensors="pt")
        ours = model.likelihoods(photos[:1], ["a red dog"], prompt)
        close((ours.total + ours.end) / (ours.tokens + 1), -network(**inputs).loss.item())
    assert np.isfinite(model.blind.score_pairs(photos[:2], CAPTIONS[:2])).all()
    wordy(network, model.runner.adapter.model)
    inputs = processor([image], "<image>a cat", return_tensors="pt")
    tokens = network.generate(**inputs, max_new_tokens=5, do_sample=False)[0, inputs.input_ids.shape[1] :]
    expected = processor.decode(tokens, skip_special_tokens=True).strip()
    assert expected and LoadedChat(model, max_tokens=5).complete([[user("a cat", photos[:1])]]) == [expected]


@needs_cuda
@pytest.mark.parametrize("family", FAMILIES)
def test_trees_of_any_size_in_half_precision_on_cuda(family, photos, tmp_path, cache):
    families.saved(family, tmp_path / "instruct")
    model, exact = vb.load_model(f"hf:{tmp_path / 'instruct'}", "cuda"), load(f"hf:{tmp_path / 'instruct'}")
    assert model.precision == "bfloat16" and model.runner.adapter.tuned >= {"language"}
    for count in [*range(1, 40), 1500]:
        texts = [f"{number} of {count} dogs" for number in range(count)]
        ours, theirs = (each.likelihoods([photos[0]] * count, texts) for each in (model, exact))
        close(ours.total / ours.tokens, theirs.total / theirs.tokens, atol=0.03)
    close(model.score_names(photos, NAMES), exact.score_names(photos, NAMES), atol=0.2)


@pytest.mark.parametrize("family", [generators.smolvlm, generators.qwen3_vl])
def test_a_model_in_memory_scores_as_its_folder_does(family, photos, tmp_path):
    network, processor = families.saved(family, tmp_path / "instruct")
    held, saved = load(network, processor=processor), load(f"hf:{tmp_path / 'instruct'}")
    close(held.score_pairs(photos[:5], CAPTIONS), saved.score_pairs(photos[:5], CAPTIONS))
