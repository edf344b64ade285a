"""Generative models' scores, against one whole pass of transformers for each pair."""

import re
from functools import partial, reduce

import numpy as np
import peft
import pytest
import torch
import transformers as hf
from safetensors.torch import load_file, save_file

import vlmbook as vb
from tests import tiny
from tests.models import families, generators
from tests.models.generators import stock_tokens
from vlmbook import data
from vlmbook.data import provenance
from vlmbook.engine import continuation, layers, store
from vlmbook.models import adapters, generative, load_language_model
from vlmbook.models.adapters.generative import configured
from vlmbook.models.adapters.templates import Template
from vlmbook.models.conversations import Reply, parts_of, user
from vlmbook.models.generative import CONFIRM, DESCRIBE, NAME
from vlmbook.models.local_chat import LoadedChat
from vlmbook.models.recipe import Recipe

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


@pytest.fixture(scope="module")
def model(generative_spec):
    return load(generative_spec)


@pytest.fixture(scope="module")
def stock(generative_spec):
    """(path, question, answer) -> the log-probabilities of the answer's tokens, and then of the end of the turn."""
    folder = generative_spec.partition("hf:")[2]
    parts = hf.AutoModelForImageTextToText.from_pretrained(folder), generators.smolvlm()[1]
    return partial(stock_tokens, *parts, end=SMOL_END, lead=" ")


def watching(monkeypatch):
    """A list that gains a 0 for each pass over an image, and the number of nodes for each pass over a tree."""
    passes, decoder = [], continuation.Decoder
    run, trees = decoder.run, decoder._trees

    def counted(*given):
        passes.append(sum(len(tree.tokens) for tree in given[-1]))
        return trees(*given)

    monkeypatch.setattr(decoder, "run", lambda *given: passes.append(0) or run(*given))
    monkeypatch.setattr(decoder, "_trees", counted)
    return passes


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
def test_answers_that_end_apart_are_written_together_under_the_models_own_rules(device, photos, tmp_path, monkeypatch):
    network, processor = families.saved(generators.gemma3, tmp_path)
    network.generation_config.update(repetition_penalty=3.0, eos_token_id=list(range(20, 400, 40)))
    network.generation_config.save_pretrained(tmp_path)
    asked = [[user("a red dog " * number, photos[number % 2 :][: number % 3])] for number in range(1, 12)]
    chat = LoadedChat(vb.load_model(f"hf:{tmp_path}", device, "float32"), max_tokens=40)
    batches, together = [], continuation.Decoder._write_together
    monkeypatch.setattr(continuation, "_MOST_WRITERS", 8)
    monkeypatch.setattr(
        continuation.Decoder, "_write_together", lambda *given: batches.append(len(given[1])) or together(*given)
    )
    replies = chat.replies(asked)
    assert [reply.text for reply in replies] == [written(network, processor, messages, 40) for messages in asked]
    assert batches == [8, 3] and {reply.ending for reply in replies} == {"stop", "length"}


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


@pytest.mark.parametrize(
    ("family", "tokens", "said"),
    [
        (generators.gemma4, "<|channel>thought\nHm.<channel|>A dog.<turn|>", "A dog."),
        (generators.gemma4, "<|channel>thought\nHm", ""),
        (generators.gemma4, "A dog.<turn|>", "A dog."),
        (generators.qwen3_5, "Hm.\n</think>\n\nA dog.<|im_end|>", "A dog."),
        (generators.qwen3_5, "Let me look", ""),
    ],
)
def test_reasoning_is_no_answer_whoever_opened_it(family, tokens, said):
    template = Template(family()[1], "model")
    raw = template.reply(template.text([user("What is this?")]), template.tokenizer.encode(tokens))
    assert Reply(raw, "length").text == said


def test_a_thought_that_only_the_prompt_opens_is_closed_before_a_scored_answer():
    processor = generators.qwen2_vl_processor()
    processor.chat_template = generators.chat_template("{{ m.role }}\nPARTS<|im_end|>", "", "assistant\n<think>\n")
    asked, _, _ = Template(processor, "model").around_answer(user("Why?"))
    assert asked.endswith("assistant\n<think>\n\n</think>\n\n")


@pytest.mark.parametrize(
    ("family", "tiling", "options"),
    [
        (generators.smolvlm, False, set()),
        (generators.smolvlm, None, {"tiling"}),
        (generators.internvl, None, {"tiling"}),
        (generators.gemma3, None, set()),
        (generators.qwen2_5_vl, None, set()),
        (generators.llava_next, None, set()),
        (generators.onevision, None, {"answer"}),
        (generators.glm4v, None, {"answer"}),
        (generators.gemma4, None, {"answer", "reasoning"}),
    ],
)
def test_only_tiles_and_templates_that_change_a_row_change_its_key(family, tiling, options):
    assert set(configured(Recipe("model", "generative", "0", "", held=family()), tiling).options) == options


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


def test_smolvlms_vision_tower_runs_fused(model, photos, cache, monkeypatch):
    runtime = model.runner.adapter.runtime  # first, since weights that were put away are probed again as they load
    calls, forward = [], layers.Stack.forward
    monkeypatch.setattr(layers.Stack, "forward", lambda *given: calls.append(1) or forward(*given))
    model.likelihoods(photos[:2], CAPTIONS[:2])
    assert len(calls) == 2 * runtime.onednn


def test_a_tree_pass_that_is_wrong_fails_the_probe(generative_spec, stock, photos, cache, monkeypatch, caplog):
    monkeypatch.setattr(continuation, "visibility", lambda nodes, first, last: (nodes[:, None] >= first)[None])
    assert load(generative_spec).runner.adapter.decoder.way == "rows"
    monkeypatch.setattr(continuation.Decoder, "WAYS", ["tree"])
    model = load(generative_spec, rule="sum")
    assert model.runner.adapter.decoder is None and "differs" in caplog.text
    expected = [stock(photos[0], DESCRIBE.question, text)[:-1].sum() for text in CAPTIONS]
    close(model.score_pairs([photos[0]] * 5, CAPTIONS), expected)


def test_the_probe_tries_a_window_however_long_it_is(tmp_path, cache, monkeypatch):
    families.saved(partial(generators.llava, model_type="mistral", sliding_window=250), tmp_path)
    assert load(f"hf:{tmp_path}").runner.adapter.decoder.way == "tree"
    monkeypatch.setattr(continuation.Decoder, "_masks", lambda self, seen, *_: seen[:, None])
    adapter = load(f"hf:{tmp_path}").runner.adapter
    assert adapter.decoder.way == "rows" and adapter.model.config.text_config.sliding_window == 250


def test_a_language_models_window_holds_for_a_text_longer_than_its_probe(tmp_path, cache):
    torch.manual_seed(0)
    network = tiny.shaken(hf.MistralForCausalLM(hf.MistralConfig(**generators.TEXT, sliding_window=60))).eval()
    tokenizer, text = generators.subwords([]), "a Zebra, " * 20
    for part in (network, tokenizer):
        part.save_pretrained(tmp_path)
    tokens = torch.tensor([[1, *tokenizer.encode(text)]])
    expected = network(tokens, labels=tokens).loss.exp().item()
    assert load_language_model(str(tmp_path), "cpu").perplexity([text])[0] == pytest.approx(expected, rel=1e-5)


def test_each_rule_is_its_formula_and_so_is_its_blind_twin(model, stock, photos):
    def tokens(path, prompt):
        return [stock(path, prompt.question.format(text), prompt.answer.format(text))[:-1] for text in CAPTIONS]

    def scores(path):
        described = tokens(path, DESCRIBE)
        each = {"sum": map(np.sum, described), "mean": map(np.mean, described), "yes": map(sum, tokens(path, CONFIRM))}
        return {rule: np.array(list(values)) for rule, values in each.items()}

    seen, blind, paths = scores(photos[2]), scores(None), [photos[2]] * 5
    for rule in seen:
        close(model.with_rule(rule).score_pairs(paths, CAPTIONS), seen[rule])
        close(model.with_rule(rule).blind.score_pairs(["no file"] * 5, CAPTIONS), blind[rule])
    close(model.with_rule("debiased", 0.3).score_pairs(paths, CAPTIONS), seen["sum"] - 0.3 * blind["sum"])
    close(model.with_rule("debiased").score_pairs(paths, CAPTIONS), seen["sum"] - 0.5 * blind["sum"])
    close(model.with_rule("debiased").blind.score_pairs(paths, CAPTIONS), blind["sum"])
    close(model.score_pairs(paths, CAPTIONS), seen["mean"])
    np.testing.assert_allclose(model.perplexity(CAPTIONS), np.exp(-blind["mean"]), rtol=1e-4)


@pytest.mark.parametrize("template", [None, "a photo of a {}."])
def test_a_class_name_is_scored_as_a_whole_answer(model, stock, photos, template):
    question = DESCRIBE.question if template else NAME.question
    answers = [(template or "{}").format(name) for name in NAMES]
    blind, *seen = ([stock(path, question, answer).sum() for answer in answers] for path in [None, *photos[:2]])
    logits = model.score_names(photos[:2], NAMES, template=template)
    close(logits, seen - generative.NAME_BLIND_SHARE * np.array(blind))
    assert (logits[:, 0] == logits[:, 3]).all()
    close(model.blind.score_names(photos[:2], NAMES, template=template), [blind, blind])


def test_other_names_or_another_border_are_not_served_from_the_store(model, photos):
    first = model.score_names(photos[:1], ["dog", "cat"])
    other = model.score_names(photos[:1], ["dog", "mat"])
    assert other[0, 0] == pytest.approx(first[0, 0], abs=1e-4) and abs(other[0, 1] - first[0, 1]) > 1e-3
    assert np.abs(model.score_names(photos[:1], ["dog", "cat"], border=20) - first).max() > 1e-3


def test_a_model_tiles_as_its_processor_does_unless_told_not_to(model, generative_spec, stock, photos):
    untiled = load(generative_spec, name="untiled", rule="sum", tiling=False)
    [in_tiles], [whole] = (each.likelihoods(photos[:1], ["a dog"]).total for each in (model, untiled))
    close(whole, stock(photos[0], DESCRIBE.question, "a dog", **UNTILED)[:-1].sum())
    assert abs(whole - in_tiles) > 1e-3
    load(generative_spec, rule="sum")
    model.score_pairs(photos[:1], ["a dog"])
    noted = provenance.current()["models"]
    assert (noted["writer"]["tiling"], noted["writer"]["rule"]) == ("on", model.protocol)
    assert noted["untiled"]["tiling"].startswith("off") and noted["untiled"]["rule"] == "likelihood (sum)"


@pytest.mark.parametrize(("family", "tiling"), [(generators.llava, True), (generators.llava_next, False)])
def test_tiling_that_a_model_cannot_do_is_refused(family, tiling):
    network, processor = family()
    with pytest.raises(vb.InputError, match=f"without tiling={tiling}"):
        load(network, processor=processor, tiling=tiling)


def test_a_name_that_says_untiled_is_untiled():
    recipe = Recipe("small-untiled", "generative", "0", "", {"tiling": False}, held=generators.smolvlm())
    assert configured(recipe).options == {}
    with pytest.raises(vb.InputError, match="stands for tiling=False"):
        configured(recipe, True)


def test_several_images_trees_share_a_batch(model, photos, cache, monkeypatch):
    paths, texts = np.repeat(photos, 3), CAPTIONS[:3] * 6
    alone = model.likelihoods(paths, texts).total, model.score_names(photos, NAMES)
    monkeypatch.setenv("VLMBOOK_CACHE", str(cache / "another"))
    monkeypatch.setattr(model.runner.adapter, "trees_in_batch", 4)
    passes = watching(monkeypatch)
    close(model.likelihoods(paths, texts).total, alone[0])
    assert [nodes > 0 for nodes in passes] == [False] * 4 + [True] + [False] * 2 + [True]
    close(model.score_names(photos, NAMES), alone[1])


def test_an_image_is_run_once_and_no_pass_grows_with_its_captions(model, photos, cache, monkeypatch):
    budget = model.runner.adapter.tokens_in_batch
    texts, passes = [f"{number} red dogs" for number in range(1200)], watching(monkeypatch)
    many = model.likelihoods(photos[:2] * 600, texts).total
    assert passes.count(0) == 2 and len(passes) > 6 and max(passes) < budget + 20
    monkeypatch.setenv("VLMBOOK_CACHE", str(cache / "another"))
    close(many[::200], [model.likelihoods(photos[:1], [text]).total[0] for text in texts[::200]])


def test_a_stopped_run_resumes_and_a_finished_one_loads_no_weights(model, generative_spec, photos, cache, monkeypatch):
    paths, texts = np.repeat(photos, 2), CAPTIONS[:2] * 6
    right = model.likelihoods(paths, texts).total
    monkeypatch.setenv("VLMBOOK_CACHE", str(cache / "another"))
    monkeypatch.setattr(store, "FLUSH_SECONDS", 0)
    again, passes = load(generative_spec, rule="sum"), watching(monkeypatch)
    run = continuation.Decoder.run

    def stopping(*given):
        if passes.count(0) == 4:
            raise KeyboardInterrupt
        return run(*given)

    with monkeypatch.context() as stopped, pytest.raises(KeyboardInterrupt):
        stopped.setattr(continuation.Decoder, "run", stopping)
        again.score_pairs(paths, texts)
    close(again.score_pairs(paths, texts), right)
    assert passes.count(0) == len(photos)
    monkeypatch.setattr(adapters, "build", None)
    close(load(generative_spec, rule="mean").score_pairs(paths, texts), right / again.likelihoods(paths, texts).tokens)


def test_a_caption_stays_text_and_one_that_overflows_is_flagged(model, photos, caplog):
    texts = ["a dog", " a dog\n", "a <image> dog", f"a dog{SMOL_END}", "Zebra " * 200]
    scores, cut = model.score_and_flag([photos[0]] * 5, texts)
    assert cut.tolist() == [False] * 4 + [True] and "1 of 5 texts were truncated" in caplog.text
    assert scores[0] == pytest.approx(scores[1], abs=1e-4)
    tokens = model.likelihoods([photos[0]] * 5, texts).tokens
    assert (tokens[2:4] > tokens[0] + 4).all() and 150 < tokens[4] < 256


@pytest.mark.parametrize("family", [generators.smolvlm, generators.qwen3_vl])
def test_a_model_in_memory_scores_as_its_folder_does(family, photos, tmp_path):
    network, processor = families.saved(family, tmp_path / "instruct")
    held, saved = load(network, processor=processor), load(f"hf:{tmp_path / 'instruct'}")
    close(held.score_pairs(photos[:5], CAPTIONS), saved.score_pairs(photos[:5], CAPTIONS))


def test_bad_input_is_named(model, generative_spec, tiny_spec, photos):
    calls = {
        "Did you mean 'mean'": lambda: load(generative_spec, rule="means"),
        "blind_share is 2": lambda: load(generative_spec, rule="debiased", blind_share=2),
        "for the rule 'debiased' only": lambda: load(generative_spec, rule="sum", blind_share=0.5),
        "takes no rule=": lambda: load(tiny_spec, rule="sum"),
        "Text 1 is empty": lambda: model.score_pairs(photos[:2], ["a dog", " "]),
        "1 images for 2 texts": lambda: model.score_pairs(photos[:1], ["a", "b"]),
        "3 images for 2 texts": lambda: model.blind.score_pairs(photos[:3], ["a", "b"]),
        "cannot embed images": lambda: model.embed_images(photos),
        "no class names": lambda: model.score_names(photos, []),
        "for the class name": lambda: model.score_names(photos, NAMES, template="a photo"),
        "overflows the context": lambda: model.score_names(photos, ["dog", "Zebra " * 200]),
    }
    for words, call in calls.items():
        with pytest.raises(vb.InputError, match=words):
            call()
    assert model.score_pairs([], []).shape == (0,) and model.score_names([], NAMES).shape == (0, 4)
