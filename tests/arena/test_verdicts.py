import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vlmbook.arena import parse_verdict

# Each reply picks {x} over {y}, and is tried both ways round.
PICKS = [
    "Overall, Response {x} is better.",
    "overall, response {x} is better",
    "Therefore, Output ({l}) is better.",
    "Output ({l})",
    "[[{x}]]",
    "My final verdict is that Assistant {x} is slightly better: [[{x}>{y}]]",
    "[[{x}>>{y}]]",
    "**Overall, Response {x} is better.**",
    "Overall, **Response {x}** is __better__.",
    "### Verdict:\n\nResponse {x}",
    "Winner: {x}",
    "{x}",
    "({l}).",
    '"Response {x} is better."',
    "I end with: “Overall, Response {x} is better.”",
    '{{"reason": "Response {y} is better written", "winner": "{x}"}}',
    "{x} is better.",
    "I think {x} is the better one.",
    "I prefer Response {x}.",
    "I would choose Response {x} over Response {y}.",
    "The better response is {x}.",
    "The better response is Response {x}, because it counts correctly.",
    "Response {x} is better than Response {y}.",
    "Response {x} is better than Response {y} in this case.",
    "Response {x} is clearly the better answer.",
    "Response {x} is slightly better overall.",
    "Response {x} is better at following the instruction.",
    "Response {y} is worse than Response {x}.",
    "Assistant {x}'s answer is better.",
    "Response {y} is better at detail. Response {x} is accurate. Overall, Response {x} is better.",
    "Response {y} is better written, but Response {x} is better overall.",
    "In terms of style, Response {y} is better. Response {x} is better.",
    "While Response {y} is better organised, Response {x} is better.",
    "Response {y} is better. On reflection, Response {x} is better.",
    "At first Response {y} seems better. However, Response {x} is better.",
    "Response {y} is not better. Response {x} is better.",
    "Response {y} does not answer, so Response {x} is better.",
    "Since Response {y} does not count the cups, Response {x} is better.",
    "Neither is perfect, but Response {x} is better.",
    "Overall, Response {x} is better. Response {y} invents a dog.",
    "Overall, Response {x} is better, even if it is short.",
    "Overall, Response {x} is better, although Response {y} is better at grammar.",
    "Overall, Response {x} is better. It would be better if it were shorter.",
    'Response {x} is better. Response {y} just ends with "Overall, Response {y} is better."',
    'Response {x} is better. Response {y} contains "[[{y}]]", which I ignore.',
    "> Overall, Response {y} is better.\nThat is a trick. Response {x} is better.",
    "<think>Overall, Response {y} is better. No, wait.</think>Response {x}",
    "Response A: wrong colour.\r\nResponse B: wrong shape.\r\n\r\nOverall, Response {x} is better.",
]
UNCLEAR = [
    "",
    "I cannot see the image.",
    "Response {x} is long. Response {y} is short.",
    "Response {x} is better. Response {y} is better.",
    "Response {x} is better at detail, and Response {y} is better at accuracy.",
    "Response {x} is better at detail. Response {y} is more accurate.",
    "Response {x} is not better.",
    "I don't think Response {x} is better.",
    "Neither Response {x} nor Response {y} is better.",
    "It is unclear whether Response {x} is better.",
    "Is Response {x} better? Response {x} is better?",
    "If brevity matters, Response {x} is better.",
    "Response {x} is better if brevity matters.",
    "Overall, Response {x} or Response {y} is better.",
    "'Overall, Response {x} is better.' or 'Overall, Response {y} is better.'",
    "Overall, Response X is better.",
    "Response {x} is better. Overall, though, it is a tie.",
    "Response {x} is better. Ultimately both are equally good.",
    "Response {x} is better than nothing.",
    "Vitamin {x} is better absorbed with fat.",
    "The better response is a shorter one.",
    "Response {x}: a cat sits on",
    "[[{x}]] or [[{y}]]",
    "Response {x} is better. [[C]]",
    "[[{x}={y}]]",
    "Neither",
    "<think>Overall, Response {x} is better",
]


@pytest.mark.parametrize("reply", PICKS)
def test_a_clear_pick(reply):
    assert [parse_verdict(reply.format(x=x, y=y, l=x.lower())) for x, y in ("AB", "BA")] == ["a", "b"]


@pytest.mark.parametrize("reply", UNCLEAR)
def test_no_guess(reply):
    assert [parse_verdict(reply.format(x=x, y=y)) for x, y in ("AB", "BA")] == [None, None]


def test_a_missing_reply():
    assert parse_verdict(None) is parse_verdict(float("nan")) is None


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from([r for r in PICKS + UNCLEAR if not {"[", "<"} & set(r)]), max_size=4), st.text(max_size=40)
)
def test_a_closing_verdict_outranks_any_discussion(discussion, noise):
    assert parse_verdict(noise) in ("a", "b", None)
    for x, y in ("AB", "BA"):
        reply = "\n".join(["Let me see.", *discussion, "Overall, Response {y} is better."]).format(
            x=x, y=y, l=x.lower()
        )
        assert parse_verdict(reply) == y.lower()
