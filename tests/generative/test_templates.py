"""What a template and a processor settle: reasoning, tiles, and the keys of stored rows."""

import pytest

import vlmbook as vb
from tests.generative.common import UNTILED, close, load
from tests.models import generators
from vlmbook.data import provenance
from vlmbook.models.adapters.generative import configured
from vlmbook.models.adapters.templates import Template
from vlmbook.models.conversations import Reply, user
from vlmbook.models.generative import DESCRIBE
from vlmbook.models.recipe import Recipe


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
