"""The probe that picks a pass, and the work that the pass spares."""

from functools import partial

import numpy as np
import pytest
import torch
import transformers as hf

from tests import tiny
from tests.generative.common import CAPTIONS, NAMES, close, load
from tests.models import families, generators
from vlmbook.engine import continuation, layers, store
from vlmbook.models import adapters, load_language_model
from vlmbook.models.generative import DESCRIBE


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
