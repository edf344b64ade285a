"""An endpoint as an answerer of multiple choice."""

import re

import numpy as np
import pytest

import vlmbook as vb
from tests.models.chat_server import completion, serving
from vlmbook.models.chat import ChatClient
from vlmbook.models.multiple_choice import CLASSES, MultipleChoice, picked_place

OPTIONS = [["true one", "false one", "false two"], ["false\none", "true two"]]


def knowing(content):
    return re.search(r"^(\w+)\. true", content[-1]["text"], re.MULTILINE)[1]


def test_every_option_stands_in_every_place_and_a_rerun_is_free(cache, photos, capsys):
    with serving(knowing) as server:
        model = MultipleChoice(ChatClient("seer", server.url))
        choices = model.choose(photos[:2], OPTIONS)
        assert "seer (multiple choice): 5 calls to make" in capsys.readouterr().err
        again = model.choose(photos[:2], [options[::-1] for options in OPTIONS])
    assert len(server.requests) == 5 and capsys.readouterr().err == ""
    assert [each.tolist() for each in choices.scores] == [[1, 0, 0], [0, 1]]
    assert [each.tolist() for each in again.scores] == [[0, 0, 1], [1, 0]]
    assert choices.answers.groupby("item").position.agg(sorted).tolist() == [[1, 2, 3], [1, 2]]


def test_a_model_that_always_says_a_is_right_by_chance_and_its_bias_shows(cache):
    options = [[f"a true {number}", f"b false {number}"] for number in range(30)]
    with serving(lambda content: "A") as server:
        model = MultipleChoice(ChatClient("lazy", server.url)).blind
        choices = model.choose(["no file"] * 30, options)
    assert all(isinstance(request["messages"][0]["content"], str) for request in server.requests)
    assert 8 <= sum(first > second for first, second in choices.scores) <= 22
    bias = choices.position_bias().set_index("place")
    assert bias.picked.to_dict() == {"first": 1, "last": 0}
    assert bias.lower["first"] > bias.fair["first"] == 0.5


@pytest.mark.parametrize(
    ("reply", "problem"),
    [(completion("<think>Let me", "length"), "limit"), ("I cannot tell.", "named no single option")],
)
def test_an_item_with_no_answer_has_no_score(reply, problem, cache, photos):
    with serving(lambda content: reply if "true two" in content[-1]["text"] else knowing(content)) as server:
        choices = MultipleChoice(ChatClient("seer", server.url)).choose(photos[:2], OPTIONS)
    assert choices.answered.tolist() == [True, False] and np.isnan(choices.scores[1]).all()
    assert choices.answers.problem.str.contains(problem).sum() == 2


def test_many_classes_take_four_rotations_and_a_dear_run_is_refused(cache, photos):
    names = [[*(f"class {number}" for number in range(99)), "true"]]
    with serving(knowing) as server:
        chat = ChatClient("seer", server.url)
        with pytest.raises(vb.InputError, match=r"4 calls.*max_calls=3"):
            MultipleChoice(chat, max_calls=3).choose(photos[:1], names, CLASSES)
        assert not server.requests
        choices = MultipleChoice(chat).choose(photos[:1], names, CLASSES)
    assert choices.scores[0][99] == 1 and set(np.diff(sorted(choices.answers.position))) == {25}


@pytest.mark.parametrize(
    ("reply", "place"),
    [
        ("B", 1),
        (" b.", 1),
        ("**(C)**", 2),
        ("B. A cat sleeps.", 1),
        ("Answer: B", 1),
        ("A dog is not there, so the answer is C.", 2),
        ("A. is wrong.\nB. is wrong.\nThe correct answer is (C)", 2),
        ("A cat sleeps", 1),
        ("A bird is shown.", None),
        ("The answer is A bird.", None),
        ("A or B", None),
        ("The answer is A, B or C.", None),
        ("A. no\nB. no", None),
        ("D", None),
        (r"A is wrong, so $\boxed{B}$", 1),
        (r"\boxed{\text{(C)}}", 2),
        (r"Maybe \boxed{A}. No: \boxed{\textbf{B. A cat sleeps.}}", 1),
        (r"\boxed{A, B}", None),
        ("I see a cat.\n<answer> B </answer>", 1),
        ("<answer>It is <|begin_of_box|>C<|end_of_box|>.</answer>", 2),
        ("So the option is **B**", 1),
        ("The correct option is **A** since a dog runs.", 0),
        ("The best description is option B, which names a cat.", 1),
        ("The answer is B because it sleeps.", 1),
        ("The answer is B or C.", None),
        ("The answer is (A) and (B).", None),
        ("The wrong answer is B.", None),
        ("Option A: a dog, no.\nOption B: a cat, no.", None),
        ('{"answer": "B"}', 1),
        ("I would choose C.", 2),
        ("It sleeps.\n\n**B**", 1),
        ("[B]", 1),
        ("A) is wrong, since it sleeps.", None),
        ("A. is incorrect.\nB. A cat sleeps.", 1),
        ("I don't think the answer is A.", None),
        ("I cannot say whether the answer is A.", None),
        ("The least likely answer is A.", None),
        ("It does not run so the answer is B.", 1),
        ("The answer is B because it is not a dog. The other option is C.", 1),
        ("The answer is B & C", None),
        ("Option B is correct.", 1),
    ],
)
def test_a_reply_is_read_only_if_it_names_one_option(reply, place):
    assert picked_place(reply, ["A", "B", "C"], ["A dog runs.", "A cat sleeps.", "A cow eats."]) == place


def test_a_number_is_not_read_by_its_first_digits():
    numbers = [str(number) for number in range(1, 1001)]
    replies = ["Answer: 12.", "Answer: 1,000", "Answer: 3.5"]
    assert [picked_place(reply, numbers, ["a class"] * 1000) for reply in replies] == [11, None, None]
