import json
import zipfile

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.arena.helpers import table
from vlmbook import InputError, arena
from vlmbook.arena.battles import REFERENCE, instruction_codes
from vlmbook.data import origin

pytestmark = pytest.mark.filterwarnings("ignore:.*taken as independent")
EXPECTED = [["x", "y", "a"], ["y", "z", "b"], ["z", "x", "tie"]]


@pytest.fixture
def read(tmp_path):
    def read(content, name="votes.csv", **options):
        text = content if isinstance(content, str) else "\n".join(map(json.dumps, content))
        (tmp_path / name).write_bytes(text.encode())
        return arena.read_battles(tmp_path / name, **options)

    return read


def results(battles):
    return battles[["model_a", "model_b", "winner"]].to_numpy().tolist()


@pytest.mark.parametrize(
    "text",
    [
        "model_a,model_b,winner\nx,y,a\ny,z,b\nz,x,tie\n",
        "\ufeffOur votes;;\r\n\r\nModel A;Model B;Winner\r\nx ;y;A\r\n;;\r\ny;z;Model B\r\nz;x;Draw\r\n",
        "left,right,winner\nx,y,left\ny,z,right\nz,x,tie\n",
        "model_a\tmodel_b\twin\nx\ty\tmodel_a\ny\tz\tmodel_b\nz\tx\ttie (bothbad)\n",
        "Model 1,Model 2,Preferred\nx,y,x\ny,z,Z\nz,x,tie\n",
        "A,B,Winner\nx,y,x\ny,z,z\nz,x,tie\n",
        "model_a,model_b,winner_model_a,winner_model_b,winner_tie\nx,y,1,0,0\ny,z,0,1,0\nz,x,0,0,1\n",
        "model_1,model_2,g1_winner,g2_winner\nx,y,model_1,model_1\ny,z,model_2,model_2\nz,x,model_1,model_2\n",
    ],
)
def test_spellings_of_the_same_votes(read, text):
    assert results(read(text)) == EXPECTED


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "json", "parquet"])
def test_names_that_look_like_something_else_are_kept(tmp_path, suffix):
    votes, path = table(("NA", "007", "a"), ("None", "1.50", "b"), instruction=["1", "1"]), tmp_path / f"v.{suffix}"
    getattr(votes, "to_" + suffix.replace("xlsx", "excel"))(path)
    assert results(arena.read_battles(path)) == results(votes)


def test_models_called_a_and_b(read):
    assert read("model_a,model_b,winner\nb,a,a\na,b,a\n")["winner"].tolist() == ["a", "a"]
    assert read("model_a,model_b,winner\nB,A,a\nA,C,b\n")["winner"].tolist() == ["a", "b"]
    assert read("model_a,model_b,winner\nB,A,A\nA,C,C\n")["winner"].tolist() == ["b", "b"]
    with pytest.raises(InputError, match="row 2: the winner 'A' could be a side or a model's name"):
        read("model_a,model_b,winner\nB,A,A\n")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("model_a,model_b,winner\nx,y,a\n\nx,x,a\n", r"votes.csv, row 4: 'x' battles itself"),
        ("model_a,model_b,winner\nx,y,a\nx,y,{both}\n", r"votes.csv, row 3: the winner '\{both\}' is not known"),
        ("model_a,model_b,winner\nx,y,\nx,y,1\n", r"row 2: the winner '' .* row 3"),
        ("model_a,model_b,winner\nx,,a\n", "row 2: a model's name is missing"),
        ("model_a,model_b,winner\nx,,\n", "row 2"),
        ("model_a,model_b,rating\nx,y,5\n", "no column 'winner'. Its columns are model_a, model_b, rating. "),
        ("model_a,winner\nx,a\n", "no column 'model_b'"),
        ("model_a,model_b,winner\n", "no rows"),
        ("model_a,model_b,winner,weight\nx,y,a,heavy\n", "row 2, column 'weight'"),
    ],
)
def test_bad_files_are_named_with_their_row(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_names_that_differ_only_in_capitals_are_pointed_out(read):
    with pytest.warns(UserWarning, match="'GPT', 'gpt' differ only in capitals"):
        read("model_a,model_b,winner\nGPT,y,a\ngpt,y,b\n")


def test_an_accent_is_the_same_however_it_is_encoded(read):
    text = "model_a,model_b,winner\nB\u00e9ta 7B,y,a\nBe\u0301ta\u00a07B,y,B\u00e9ta  7B\n"
    assert results(read(text)) == [["B\u00e9ta 7B", "y", "a"]] * 2


def test_a_prompt_column_of_an_unknown_name_is_pointed_out_and_can_be_named(read):
    text = "Brief ID,model_a,model_b,winner\n7,x,y,a\n7,y,x,a\n8,x,y,b\n"
    with pytest.warns(UserWarning, match="what 3 of 3 battles asked, .* independent.* instruction="):
        read(text)
    assert read(text, instruction="brief_id")["instruction"].tolist() == ["7", "7", "8"]
    with pytest.raises(
        InputError, match=r"no column 'brief'. Its columns are Brief ID, model_a, model_b, winner. Give"
    ):
        read(text, instruction="brief")


def test_a_row_number_is_not_taken_for_the_instruction_in_silence(read):
    text = "uid,Prompt,model_a,model_b,winner\n1,Why?,x,y,a\n2,Why?,y,x,a\n3,How?,x,y,b\n"
    with pytest.warns(UserWarning, match="took the column 'Prompt' as the instruction, and not 'uid'"):
        assert read(text)["instruction"].tolist() == ["Why?", "Why?", "How?"]
    assert read(text, instruction="uid")["instruction"].tolist() == ["1", "2", "3"]
    with pytest.warns(UserWarning, match="what 3 of 3 battles asked"):
        read(text.replace("Prompt", "Brief"))
    with pytest.warns(UserWarning, match="took the column 'Vote' as winner, and not 'Result'"):
        read("instruction,model_a,model_b,Vote,Result\n1,x,y,a,b\n")


def test_numbered_answers_go_with_numbered_models(read):
    [battle] = read("question,model_2,answer_1,model_1,answer_2,vote\nWhy?,y,Mine,x,Yours,y\n").itertuples()
    assert (battle.instruction, battle.model_a, battle.answer_a, battle.winner) == ("Why?", "x", "Mine", "b")


def test_chatbot_arena_conversations_give_answers_and_lengths(read):
    def chat(content):
        return [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": content}]

    row = {"question_id": 7, "model_a": "x", "model_b": "y", "winner": "both_bad", "judge": "arena_user_1"}
    row |= {"conversation_a": chat("Hi"), "conversation_b": chat([{"type": "text", "text": "Good day"}])}
    (battle,) = read([row], "arena.jsonl").itertuples()
    assert (battle.instruction, battle.winner, battle.answer_b, battle.length_a) == ("7", "tie", "Good day", 2)


def test_arena_hard_games_swap_sides_and_weigh_strong_wins(read):
    rows = [
        {"uid": "q1", "model": "new", "games": [{"score": "B>>A", "judgment": {"answer": "Why"}}, {"score": "A>B"}]},
        {"uid": "q2", "model": "new", "games": [{"score": "A=B"}, None]},
    ]
    with pytest.warns(UserWarning, match="1 of 4 have no verdict .* row 2"):
        battles = read(rows, "new.jsonl", baseline="old")
    assert results(battles) == [["old", "new", "b"], ["new", "old", "a"], ["old", "new", "tie"]]
    assert battles[["instruction", "weight", "reason_ab"]].iloc[0].tolist() == ["q1", 3, "Why"]
    assert read([rows[0] | {"baseline": "named"}], "new.jsonl")["model_a"][0] == "named"


def test_visit_bench_human_votes(read):
    battles = read(
        "image_url,instruction,A,B,A_model,B_model,model_selection.A,model_selection.B\n"
        "cat.png,Name it.,Tom,Whiskers,x,human_verified_reference,FALSE,TRUE\ndog.png,Name it.,Rex,,y,x,TRUE,FALSE\n"
    )
    assert results(battles) == [["x", REFERENCE, "b"], ["y", "x", "a"]]
    assert battles[["image", "length_b"]].to_numpy().tolist() == [["cat.png", 8], ["dog.png", 0]]


def test_visit_bench_judged_battles_need_both_orders(tmp_path):
    common = {"A_model": "x", "B_model": "y", "A": "Yes", "B": "No", "instruction": "Is it?", "image_url": "cat.png"}
    common |= {
        "instruction_category": "vqa",
        "engine": "gpt-4",
        "auto_evaluation_cot": [{"cot": "1st"}, {"cot": "2nd"}],
    }
    orders = [["x", "x"], ["y", "y"], ["x", "y"], ["x", "tie"], ["tie", "tie"]]
    with zipfile.ZipFile(tmp_path / "battles.json.zip", "w") as archive:
        archive.writestr("battles.json", json.dumps([common | {"auto_evaluation_result": each} for each in orders]))
    battles = arena.read_battles(tmp_path / "battles.json.zip")
    assert battles["winner"].tolist() == ["a", "b", "tie", "tie", "tie"]
    assert battles.loc[2, ["family", "judge", "verdict_ba", "reason_ba"]].tolist() == ["vqa", "gpt-4", "b", "2nd"]


NAMES = st.text("abcxyzNA07 ,;\"'$_é漢", min_size=1, max_size=6).map(lambda name: " ".join(f"m{name}m".split()))


@settings(max_examples=12, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(NAMES, NAMES.map("{}2".format), st.sampled_from(["a", "b", "tie"])), min_size=1, max_size=8),
    st.sampled_from(",;\t"),
    st.booleans(),
)
@pytest.mark.filterwarnings("ignore:.*differ only in capitals")
def test_any_votes_survive_a_round_trip(tmp_path_factory, rows, separator, by_name):
    votes, path = table(*rows), tmp_path_factory.mktemp("votes") / "votes.csv"
    names = pd.Series([{"a": a, "b": b}.get(winner, winner) for a, b, winner in rows])
    (votes.assign(winner=names) if by_name else votes).to_csv(path, sep=separator, index=False)
    assert results(arena.read_battles(path)) == results(votes)


def test_a_folder_gives_each_table_once_and_is_named_as_the_origin(tmp_path):
    votes = table(*EXPECTED)
    (tmp_path / ".ipynb_checkpoints").mkdir()
    for name in ("a.csv", ".ipynb_checkpoints/a-checkpoint.csv", "~$b.xlsx"):
        votes.to_csv(tmp_path / name, index=False)
    votes.to_excel(tmp_path / "b.xlsx", index=False)
    votes.to_csv(tmp_path / "c.tsv", sep="\t", index=False)
    votes.to_parquet(tmp_path / "d.parquet")
    assert results(arena.read_battles(tmp_path)) == EXPECTED * 4
    assert origin(arena.read_battles(tmp_path)) == f"read from {tmp_path.name}"
    assert origin(arena.read_battles(tmp_path / "a.csv")) == "read from a.csv"


def test_a_file_without_weights_counts_once_beside_one_with_them(tmp_path):
    table(*EXPECTED, weight=3).to_csv(tmp_path / "a.csv", index=False)
    table(*EXPECTED).to_csv(tmp_path / "b.csv", index=False)
    assert arena.read_battles(tmp_path)["weight"].tolist() == [3, 3, 3, 1, 1, 1]


def test_a_broken_link_in_a_folder_of_battles_is_named(tmp_path):
    (tmp_path / "a.csv").write_text("instruction,model_a,model_b,winner\nWhy?,one,two,a\n")
    (tmp_path / "moved.csv").symlink_to(tmp_path / "gone.csv")
    with pytest.raises(InputError, match=r"moved\.csv"):
        arena.read_battles(tmp_path)


def test_alpaca_eval_gives_its_discrete_win_rate(tmp_path):
    preferences = [1.97, 2, 1.51, 1.02, 1.5, 0, None]
    common = {"generator_1": "base", "generator_2": "new", "output_1": "Hm.", "output_2": "Yes.", "annotator": "j"}
    rows = [
        common | {"instruction": f"Is it {n}?", "dataset": "koala", "preference": p} for n, p in enumerate(preferences)
    ]
    (tmp_path / "annotations.json").write_text(json.dumps(rows))
    (tmp_path / "leaderboard.csv").write_text(",win_rate\nnew,58.3\n")
    with pytest.warns(UserWarning, match="1 of 7 have no verdict"):
        battles = arena.read_battles(tmp_path)
    assert battles["winner"].tolist() == ["b", "b", "b", "a", "tie", "tie"]
    assert battles.loc[0, ["model_b", "answer_b", "judge", "family"]].tolist() == ["new", "Yes.", "j", "koala"]


def test_a_linked_folder_is_read_and_a_copied_file_counts_once(tmp_path):
    for folder, rows in (("read", EXPECTED), ("elsewhere", EXPECTED[:1])):
        (tmp_path / folder).mkdir()
        table(*rows).to_csv(tmp_path / folder / "votes.csv", index=False)
    (tmp_path / "read/x").symlink_to(tmp_path / "elsewhere")
    table(*EXPECTED).to_csv(tmp_path / "read/votes (1).csv", index=False)
    with pytest.warns(UserWarning, match="is a copy of"):
        assert results(arena.read_battles(tmp_path / "read")) == EXPECTED + EXPECTED[:1]


def test_a_conversation_gives_its_prompt_where_ids_only_number_the_votes(read):
    def vote(number):
        chat = [{"role": "user", "content": f"Count to {number % 2}."}, {"role": "assistant", "content": f"{number}"}]
        return {"uid": number, "model_a": "x", "model_b": "y", "winner": "a", "conversation_a": chat}

    assert instruction_codes(read(list(map(vote, range(4))), "votes.jsonl")).tolist() == [0, 1, 0, 1]
