"""Models that generate text: by their likelihoods, and by multiple choice behind an endpoint."""

import re

import pytest

import vlmbook as vb
from tests.composition.scenes import Scorer, noise
from tests.models.chat_server import completion, serving
from vlmbook import InputError, composition
from vlmbook.models.chat import ChatClient
from vlmbook.models.multiple_choice import MultipleChoice


def test_a_generative_model_is_its_own_blind_baseline(generative_spec, skill, tiny_model):
    model, trials = vb.load_model(generative_spec, precision="float32", rule="debiased"), skill[:4]
    results, blind = composition.score(model, trials), composition.score_blind(model, trials)
    for seen, unseen in zip(results.itertuples(), blind.itertuples(), strict=True):
        texts = [seen.caption, *seen.negatives]
        without = model.likelihoods(None, texts).total
        debiased = model.likelihoods([seen.path] * len(texts), texts).total - model.blind_share * without
        assert seen.margin == pytest.approx(debiased[0] - debiased[1:].max(), abs=1e-4)
        assert unseen.margin == pytest.approx(without[0] - without[1:].max(), abs=1e-4)
    assert set(results.protocol) == {model.protocol}
    assert set(blind.model) == {f"{model.name}, no image"}
    with pytest.raises(InputError, match="tiny cannot score a text with no image"):
        composition.score_blind(tiny_model, trials)


def options_in(content):
    text = content if isinstance(content, str) else " ".join(part.get("text", "") for part in content)
    return dict(re.findall(r"^([A-Z])\. (.*)$", text, re.MULTILINE))


def test_an_endpoint_answers_multiple_choice_and_is_labelled(skill, cache, capsys):
    def by_noise(content):
        options = options_in(content)
        return max(options, key=lambda letter: noise(options[letter]))

    trials = skill[:6]
    with serving(by_noise) as server:
        chat = ChatClient("remote", server.url)
        results, blind = composition.score(chat, trials), composition.score_blind(chat, trials[:2])
        assert len(server.requests) == 40
        assert composition.score(chat, trials).equals(results) and len(server.requests) == 40
    assert "30 calls" in capsys.readouterr().err
    assert results.correct.tolist() == composition.score(Scorer(), trials).correct.tolist()
    assert set(results.model) == {"remote (multiple choice)"} and set(results.protocol) == {"multiple choice"}
    assert set(blind.model) == {"remote (multiple choice), no image"}
    assert results[["picked_first", "picked_last"]].mean().tolist() == pytest.approx([0.2, 0.2])


def test_a_model_that_always_says_a_is_shown_as_biased(skill, cache):
    with serving(lambda _: "A") as server:
        results = composition.score(MultipleChoice(ChatClient("first", server.url), rotations=1), skill[:30])
    assert results[["picked_first", "picked_last"]].mean().tolist() == [1, 0]
    assert results.correct.mean() < 0.45


def test_an_unanswered_trial_is_counted_and_takes_its_caption_with_it(integration, cache):
    trials = integration[(integration.image == "kitchen") & (integration.level == "O") & (integration.complexity < 4)]
    refused = trials.negatives.iloc[0][0]

    def respond(content):
        return completion("<think>", "length") if refused in options_in(content).values() else "B"

    with serving(respond) as server:
        with pytest.warns(UserWarning, match="Left out 3 trials that remote .* did not answer"):
            results = composition.score(ChatClient("remote", server.url), trials)
        with pytest.raises(InputError, match="answered none"):
            composition.score(ChatClient("remote", server.url), trials[:1])
    assert (set(results.complexity), set(composition.recall(results).unanswered)) == ({3}, {3})
    assert composition.group_scores(results).score.count() == 2
