"""The ballot box. Every vote here is cast by a program, into a temporary folder."""

import json
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

from tests.arena import example
from vlmbook import InputError, StorageError, arena
from vlmbook.arena.booth import Booth
from vlmbook.arena.schedules import most_telling_pair

PAIRS = example.pairs()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "votes.jsonl"


def longer(ballot):
    return "a" if len(ballot.battle["answer_a"]) > len(ballot.battle["answer_b"]) else "b"


def vote(box, times):
    for _ in range(times):
        ballot = box.next()
        box.cast(ballot, longer(ballot))


def test_a_rater_sees_each_pair_once_on_either_side_and_read_battles_reads_the_votes(path):
    vote(arena.BallotBox(PAIRS, path, "Ana"), 8)
    vote(after_a_restart := arena.BallotBox(PAIRS, path, "Ana"), 10)
    assert after_a_restart.next() is None
    votes = arena.read_battles(path)
    assert len({(row.instruction, frozenset([row.model_a, row.model_b])) for row in votes.itertuples()}) == 18
    assert 4 <= len(votes.merge(PAIRS, on=["instruction", "model_a", "model_b"])) <= 14
    for row in votes.itertuples():
        assert row.answer_a == example.answers(row.model_a).set_index("instruction")["answer"][row.instruction]
    assert set(votes["selection"]) == {"random", "active"}


def test_raters_at_once_lose_no_vote_and_repeat_each_others_pairs(path):
    def rate(name):
        box = arena.BallotBox(PAIRS, path, name, random_share=0.5, repeat_share=0.5)
        vote(box, 4)
        box.undo()
        vote(box, 2)

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(rate, ["Ana", "Bo", "Cy"]))
    votes = arena.read_battles(path)
    assert votes["rater"].value_counts().to_dict() == {"Ana": 5, "Bo": 5, "Cy": 5}
    assert arena.rater_agreement(votes).value == 1


def test_a_skip_is_no_vote_and_undo_takes_back_only_ones_own(path):
    ana, bo = (arena.BallotBox(PAIRS, path, name) for name in ("Ana", "Bo"))
    assert ana.undo() is None and ana.votes() is None
    ana.cast(skipped := ana.next(), "skip")
    vote(bo, 1)
    assert (ana.progress(), bo.progress()) == ((0, 1), (1, 1))
    assert ana.votes()["rater"].tolist() == ["Bo"]
    assert ana.undo() == skipped
    assert ana.votes()["rater"].tolist() == ["Bo"]


@pytest.mark.parametrize("kept", [5, 40, -1])
def test_a_vote_cut_off_by_a_power_cut_spoils_no_other(path, kept):
    vote(arena.BallotBox(PAIRS, path, "Ana"), 2)
    first, second = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(first + second[:kept])
    box = arena.BallotBox(PAIRS, path, "Ana")
    assert len(box.votes()) == 1 + (kept == -1)
    vote(box, 1)
    assert len(arena.read_battles(path)) == 2 + (kept == -1)


def test_the_most_telling_pair_has_the_model_that_is_least_known():
    known = pd.DataFrame([("x", "y", "a"), ("x", "y", "b")] * 20, columns=["model_a", "model_b", "winner"])
    assert "z" in most_telling_pair(known, [("x", "y"), ("x", "z"), ("y", "z")])


def test_the_browser_gets_no_name_and_a_double_press_is_one_vote(path, monkeypatch):
    booth = Booth(arena.BallotBox(PAIRS, path, "Ana"))
    shown = booth.page
    assert not any(model in json.dumps(shown) for model in example.MODELS)
    for _ in range(2):
        booth.choose("b", shown["turn"])
    assert arena.read_battles(path)[["answer_b", "winner"]].to_numpy().tolist() == [[shown["b"], "b"]]
    booth.choose("undo", booth.page["turn"])
    assert (booth.page["a"], booth.page["b"], booth.page["done"]) == (shown["a"], shown["b"], 0)

    path.unlink()
    path.mkdir()
    with pytest.raises(StorageError):
        booth.box.cast(booth.ballot, "a")
    booth.choose("a", booth.page["turn"])
    assert "could not be written" in booth.page["problem"] and booth.page["a"] == shown["a"]


def test_a_file_of_something_else_is_never_written_to(path):
    path.write_text('{"instruction": "1", "model_a": "x"}\n')
    with pytest.raises(InputError, match="other than collected votes"):
        arena.BallotBox(PAIRS, path, "Ana")
    with pytest.raises(InputError, match="Raters need both answers"):
        arena.BallotBox(PAIRS.drop(columns="answer_b"), path, "Ana")


def test_pairs_are_read_with_a_winner_or_without(tmp_path):
    for winner, has_one in (({}, False), ({"Winner": ""}, False), ({"Winner": "a"}, True)):
        PAIRS.assign(**winner).to_csv(tmp_path / "pairs.csv", index=False)
        pairs = arena.read_battles(tmp_path / "pairs.csv", unjudged=True)
        assert ("winner" in pairs, pairs["answer_b"].tolist()) == (has_one, PAIRS["answer_b"].tolist())


def test_a_vote_belongs_to_the_two_answers_that_were_seen(path):
    vote(arena.BallotBox(PAIRS, path, "Ana"), 18)
    renewed = PAIRS.assign(answer_a=PAIRS["answer_a"].mask(PAIRS["model_a"] == "Newcomer", "A new answer."))
    box = arena.BallotBox(renewed, path, "Ana")
    assert box.progress() == (6, 6) and "Newcomer" not in box.votes()[["model_a", "model_b"]].to_numpy()
    vote(box, 12)
    assert box.next() is None and len(box.votes()) == 18 and len(arena.BallotBox(PAIRS, path, "Ana").votes()) == 18


def test_two_versions_of_a_models_answers_are_read_whole_and_never_rated_as_one(path):
    vote(arena.BallotBox(PAIRS, path, "Ana"), 18)
    renewed = PAIRS.assign(answer_a=PAIRS["answer_a"].mask(PAIRS["model_a"] == "Newcomer", "A new answer."))
    vote(box := arena.BallotBox(renewed, path, "Ana"), 12)
    votes = arena.read_battles(path)
    assert len(votes) == 30
    without_texts = PAIRS.drop(columns=["answer_a", "answer_b"]).assign(winner="a")
    for table in (votes, votes.drop(columns="study")):
        for pool in (arena.leaderboard, arena.wins, lambda votes: arena.leaderboard(without_texts, human=votes)):
            with pytest.raises(InputError, match=r"versions of the answers of 'Newcomer'.*\.votes\(\)"):
                pool(table)

    # The judge read the new answers on four of the six instructions. No old answer counts, on the other two either.
    judged = renewed[renewed["instruction"].isin(renewed["instruction"].unique()[:4])].assign(winner="a")
    with pytest.warns(UserWarning) as caught:
        assert arena.leaderboard(judged, human=votes, samples=20).loc["Newcomer", "votes"] == 8
    assert "16 of 30 votes are on other answers" in str(caught[0].message)
    assert len(arena.wins(box.votes())) == 36


def test_samples_of_one_answer_in_one_table_of_pairs_are_one_model(path):
    sampled = pd.concat([PAIRS[:2], PAIRS[:2].assign(answer_a="Another try.")])
    vote(box := arena.BallotBox(sampled, path, "Ana"), 4)
    assert len(arena.wins(box.votes())) == len(arena.wins(arena.read_battles(path))) == 8
    as_released = arena.read_battles(path).drop(columns="study")
    assert arena.agreement(as_released, sampled.assign(winner="a"), raters=None, against="raters")["pairs"].max() > 0


def test_another_study_in_the_same_file_is_neither_counted_nor_undone(path):
    vote(arena.BallotBox(PAIRS, path, "Ana"), 5)
    before = path.read_bytes()
    box = arena.BallotBox(PAIRS.assign(instruction=PAIRS["instruction"] + " Be brief."), path, "Ana")
    assert (box.progress(), box.votes(), box.undo(), path.read_bytes()) == ((0, 0), None, None, before)


@pytest.mark.parametrize("header", ["question", "Prompt", "query"])
def test_a_rater_sees_the_question_and_not_its_id(path, header):
    ids = "q" + PAIRS.groupby("instruction").ngroup().astype(str)
    pairs = arena.read_battles(PAIRS.rename(columns={"instruction": header}).assign(question_id=ids), unjudged=True)
    assert Booth(arena.BallotBox(pairs, path, "Ana")).page["instruction"] in set(PAIRS["instruction"])


@pytest.mark.parametrize("link", ["symlink_to", "hardlink_to"])
def test_undo_keeps_a_link_to_a_shared_file(path, tmp_path, link):
    vote(arena.BallotBox(PAIRS, shared := tmp_path / "shared.jsonl", "Bo"), 2)
    getattr(path, link)(shared)
    vote(box := arena.BallotBox(PAIRS, path, "Ana"), 3)
    vote(arena.BallotBox(PAIRS, shared, "Bo"), 1)
    box.undo()
    vote(box, 2)
    assert arena.read_battles(shared)["rater"].tolist() == ["Bo", "Bo", "Ana", "Ana", "Bo", "Ana", "Ana"]


def test_an_older_copy_and_an_export_add_no_vote(path, tmp_path):
    vote(box := arena.BallotBox(PAIRS, path, "Ana"), 4)
    (tmp_path / "votes copy.jsonl").write_bytes(path.read_bytes())
    vote(box, 3)
    arena.read_battles(path).to_excel(tmp_path / "votes.xlsx", index=False)
    votes = arena.read_battles(tmp_path)
    assert len(votes) == 7 and not arena.rater_agreement(votes).known


def test_a_file_as_the_first_release_wrote_it_opens_whole(path):
    path.write_text(
        '{"instruction": "How many cups are full?", "image": "", "family": "Counting", "model_a": "Terse", '
        '"model_b": "Newcomer", "answer_a": "5", "answer_b": "Three cups are full.", "winner": "b", "judge": "human", '
        '"rater": "Ana", "selection": "random", "time": "2026-01-01T00:00:00+00:00"}\n'
    )
    assert arena.BallotBox(PAIRS, path, "Ana").votes()["winner"].tolist() == ["b"]


def test_a_file_saved_again_by_pandas_keeps_its_votes(path):
    counts = PAIRS[:3].assign(instruction=["1", "2", "3"], answer_a="4", answer_b="5")
    vote(arena.BallotBox(counts, path, "Ana"), 3)
    pd.read_json(path, lines=True).assign(image=None).to_json(path, orient="records", lines=True)
    assert arena.BallotBox(counts, path, "Ana").progress() == (3, 3)


def test_the_same_ids_and_answers_under_other_questions_are_other_pairs(path):
    vote(arena.BallotBox(PAIRS.assign(prompt="Which?"), path, "Ana"), 3)
    assert [arena.BallotBox(PAIRS.assign(prompt=text), path, "Ana").progress()[0] for text in ("Which?", "Why?")] == [
        3,
        0,
    ]
