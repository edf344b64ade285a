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
    "Response {y} gives a better structure. Overall, I think Response {x} should win.",
    "Response {x} provides a better answer because it counts correctly.",
    "Overall, Response {x} gives a better description.",
    "Overall, Response {x} is better. However, Response {y} is also polite.",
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
# Each praises {y} for something and then favours {x}, in words that the parser need not know.
TURNS = [
    "Response {y} offers a better tone, but it is factually wrong. Overall, Response {x} is more helpful.",
    "Response {y} provides a better description, but Response {x} is more accurate overall.",
    "Response {y} gives a better structure. Overall, I think Response {x} should win.",
    "Response {y} is stronger stylistically, but the correct answer is Response {x}.",
    "Response {y} offers better formatting. Response {x} gets the count right, which matters most.",
    "Response {y} is better, at a glance. However, only Response {x} reads the sign correctly.",
    "Response {y} seems better, but it invents a dog. Response {x} sticks to the image.",
    "Response {y} is superior grammatically; Response {x} answers the question.",
    "Overall, Response {y} gives a better introduction, but Response {x} solves the problem.",
    "Response {y} is the stronger essay, yet Response {x} is the one that follows the instruction.",
    "Response {y} wins on style. Response {x} takes it on substance.",
    "Response {y} wins points for brevity. Ultimately, my vote goes to Response {x}.",
    "Response {y} outperforms Response {x} in fluency. Still, Response {x} is the right one.",
    "Response {y} does a better job of setting the scene. That said, Response {x} has the edge.",
    "Response {y} provides the best opening line. In the end I side with Response {x}.",
    "I prefer Response {y} for its tone, but Response {x} deserves the win.",
    "Response {y} is preferable stylistically. On balance, Response {x} comes out ahead.",
    "Response {y} is better than Response {x} at rhyming. All in all, {x} is more useful.",
    "Output ({m}) gives a better explanation, whereas Output ({l}) reaches the right total.",
    "Assistant {y} offers a slightly better layout. Assistant {x} is far more accurate.",
    "Response {y} appears stronger. Nevertheless, the image supports Response {x}.",
    "Response {y} is a better read, though Response {x} is the more faithful of the two.",
    "Response {y} is better for children. Therefore, for this adult user, go with Response {x}.",
    "Response {y} is shorter, so Response {y} is better there. Overall, Response {x} is more complete.",
]


@pytest.mark.parametrize("reply", TURNS)
def test_praise_for_the_loser_is_no_verdict(reply):
    for x, y in ("AB", "BA"):
        assert parse_verdict(reply.format(x=x, y=y, l=x.lower(), m=y.lower())) in (x.lower(), None)


@pytest.mark.parametrize("reply", PICKS)
def test_a_clear_pick(reply):
    assert [parse_verdict(reply.format(x=x, y=y, l=x.lower())) for x, y in ("AB", "BA")] == ["a", "b"]


@pytest.mark.parametrize("reply", UNCLEAR)
def test_no_guess(reply):
    assert [parse_verdict(reply.format(x=x, y=y)) for x, y in ("AB", "BA")] == [None, None]


def test_a_missing_reply():
    assert parse_verdict(None) is parse_verdict(float("nan")) is None


@settings(max_examples=60, derandomize=True, deadline=None)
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
