"""Scores for captions and class names, against their formulas."""

import numpy as np
import pytest

import vlmbook as vb
from tests.generative.common import CAPTIONS, NAMES, SMOL_END, close, load
from vlmbook.models import generative
from vlmbook.models.generative import CONFIRM, DESCRIBE, NAME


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


def test_a_caption_stays_text_and_one_that_overflows_is_flagged(model, photos, caplog):
    texts = ["a dog", " a dog\n", "a <image> dog", f"a dog{SMOL_END}", "Zebra " * 200]
    scores, cut = model.score_and_flag([photos[0]] * 5, texts)
    assert cut.tolist() == [False] * 4 + [True] and "1 of 5 texts were truncated" in caplog.text
    assert scores[0] == pytest.approx(scores[1], abs=1e-4)
    tokens = model.likelihoods([photos[0]] * 5, texts).tokens
    assert (tokens[2:4] > tokens[0] + 4).all() and 150 < tokens[4] < 256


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
