import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import vlmbook as vb
from tests.arena.helpers import table
from vlmbook import arena
from vlmbook.arena import text_metrics

ANSWERS = [
    "A small dog runs across the wet grass.",
    "two cups stand on the the table",
    "the train leaves from platform seven at noon today",
    "nothing alike here",
]
REFERENCES = [
    "a brown dog runs across the grass",
    "two blue cups stand on the table",
    "the Leeds train leaves from platform seven",
    "a window with dark clouds",
]
# From sacrebleu 2.6, rouge-score 0.1.2 and pycocoevalcap 1.2, on these sentences in lower case without punctuation.
PEERS = {
    "BLEU-4": [0.38260294, 0.48892302, 0.46713798, 0],
    "ROUGE-L": [0.8, 0.85714286, 0.75, 0],
    "CIDEr": [4.42686353, 5.54676707, 5.24073882, 0],
}


@pytest.mark.parametrize("name", PEERS)
def test_metrics_match_their_reference_libraries(name):
    assert text_metrics.METRICS[name](ANSWERS, REFERENCES) == pytest.approx(PEERS[name])
    assert text_metrics.METRICS[name](["", "word", ""], ["word", "", ""]) == [0, 0, 0]


def test_meteor_counts_a_synonym():
    try:
        synonym, other = text_metrics.meteor(["the quick dog", "the wet dog"], ["the fast dog"] * 2)
    except vb.Unreachable as error:
        pytest.skip(str(error))
    assert synonym > other


@settings(max_examples=100, derandomize=True, deadline=None)
@given(*[st.lists(st.sampled_from("abc"), max_size=12)] * 2)
def test_rouge_l_matches_the_textbook_table(one, other):
    row = [0] * (len(other) + 1)
    for word in one:
        above = row[:]
        for j, theirs in enumerate(other, 1):
            row[j] = above[j - 1] + 1 if word == theirs else max(above[j], row[j - 1])
    assert text_metrics.rouge_l([" ".join(one)], [" ".join(other)]) == [2 * row[-1] / max(1, len(one + other))]


def test_the_higher_score_wins_and_the_reference_sits_out():
    said = {"gold": "three cups are full", "near": "three cups", "far": "a very long answer about something else"}
    battles = table(("far", "near", "a"), ("near", "far", "a"), ("gold", "far", "a"), instruction="q")
    battles = arena.read_battles(
        battles.assign(answer_a=battles["model_a"].map(said), answer_b=battles["model_b"].map(said))
    )
    judged = arena.score_battles(arena.score_answers(battles, "gold", "ROUGE-L"))
    assert judged[["instruction", "model_a", "model_b", "winner"]].to_numpy().tolist() == [["q", "far", "near", "b"]]


def test_recorded_scores_can_be_measured_again(mirror):
    recorded = vb.recorded("llmfao_scores").query("metric == 'ROUGE-L'").reset_index(drop=True)
    again = arena.score_answers(arena.public_battles("llmfao", texts=True), "GPT 4", "ROUGE-L")
    columns = ["instruction", "model", "score"]
    pd.testing.assert_frame_equal(again[columns], recorded[columns], check_dtype=False)
