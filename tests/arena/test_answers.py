import json

import pandas as pd
import pytest
from PIL import Image

import vlmbook as vb
from tests.arena import example
from tests.models.chat_server import completion, serving
from vlmbook import InputError, arena
from vlmbook.models.chat import ChatClient

TASKS = arena.read_tasks(example.TASKS)
FILE = example.answers("Newcomer").drop(columns="model")


def test_the_multi_image_layout(tmp_path):
    row = {
        "instruction_category": "pairs",
        "images": json.dumps(["https://example.org/one.png", "https://example.org/two.png"]),
        "instruction": "What changed?",
        "gpt4_prediction": "The cube moved.",
        "reference_output": "moved",
        "images_dense_captions": '["A cube.", "No cube.", NaN]',
        "human_ratings_gpt4_correct": "True",
        "human_ratings_problem_in_caption": "FALSE",
    }
    pd.DataFrame([row, row | {"instruction": "Why?", "human_ratings_problem_in_caption": "TRUE"}]).to_csv(
        tmp_path / "t.csv"
    )
    (task,) = arena.judgeable(arena.read_tasks(tmp_path / "t.csv")).itertuples()
    assert (task.reference, task.caption, len(task.images)) == (
        "The cube moved.",
        "Image 1: A cube.\nImage 2: No cube.",
        2,
    )


def test_a_caption_past_the_limit_is_refused():
    with pytest.raises(InputError, match="row 1: the caption is past the limit"):
        arena.read_tasks(example.TASKS.assign(caption="x" * 10_001))


def test_answers_match_by_image_name_and_words():
    file = FILE.assign(
        image="https://example.org/" + FILE["image"], instruction=FILE["instruction"].str.replace(" ", "  ")
    )
    answers = arena.read_answers(file.rename(columns={"answer": "Mine prediction"}), TASKS)
    assert answers["task"].tolist() == TASKS["task"].tolist()
    assert answers["model"][0] == "Mine"
    assert arena.check_answers(answers, TASKS, strict=True).empty


@pytest.mark.parametrize(
    ("written", "matches"), [("the cat__ hat", True), ("the catâ€™s hat", True), ("the dog’s hat", False)]
)
def test_only_damage_from_an_encoding_is_forgiven(written, matches):
    tasks = arena.read_tasks(example.TASKS[:1].assign(instruction="the cat’s hat"))
    assert (arena.read_answers(FILE[:1].assign(instruction=written), tasks)["task"][0] != "") == matches


def test_what_is_missing_repeated_empty_or_unknown_is_named(tmp_path):
    file = pd.concat([FILE[1:], FILE[1:2], FILE[2:3].assign(image="other.jpg")], ignore_index=True)
    file.loc[2, "answer"], file.loc[3, "answer"] = " ", "NA"
    file.to_csv(tmp_path / "mine.csv", index=False)
    answers = arena.read_answers(tmp_path / "mine.csv", TASKS)
    problems = arena.check_answers(answers, TASKS).set_index("problem")
    assert problems["row"].fillna(0).to_dict() == {"missing": 0, "repeated": 7, "empty": 4, "unknown": 8}
    with pytest.raises(InputError, match=r"mine, 1 missing: 'How many cups are full\?'\nmine, 1 repeated: row 7"):
        arena.check_answers(answers, TASKS, strict=True)


def test_two_columns_of_answers_are_ambiguous():
    file = FILE.assign(**{"Old Answer": "x"})
    with pytest.raises(InputError, match=r"cannot tell which of .*'Old Answer' holds"):
        arena.read_answers(file, TASKS)
    assert set(arena.read_answers(file, TASKS, column="Old answer")["answer"]) == {"x"}


def test_the_submission_has_the_official_columns_and_the_exact_answers(tmp_path):
    tasks = pd.concat([TASKS, TASKS[:1]])
    answers = arena.read_answers(FILE.assign(answer='- a, "b"\nc'), tasks, model="Mine v2")
    written = pd.read_csv(arena.write_submission(answers, tasks, tmp_path / "predictions.csv"))
    assert written.columns.tolist() == ["instruction", "instruction_category", "image", "Mine v2 prediction"]
    assert written["Mine v2 prediction"].tolist() == ['- a, "b"\nc'] * 7
    assert arena.check_answers(arena.read_answers(tmp_path / "predictions.csv", tasks), tasks).empty
    with pytest.raises(InputError, match="row 6 has no answer"):
        arena.write_submission(answers[:5], tasks, tmp_path / "predictions.csv")


def test_generating_from_one_image_or_several(tmp_path, cache):
    Image.new("RGB", (4, 4)).save(tmp_path / "a.png")
    images = ["a.png", '["a.png", "a.png", "a.png"]', "a.png", "absent.png"]
    tasks = arena.with_image_files(arena.read_tasks(example.TASKS[:4].assign(image=images)), tmp_path)
    with serving(lambda parts: (400, {}) if "shop" in parts[-1]["text"] else f"{len(parts) - 1} seen") as server:
        client = ChatClient("mine", server.url)
        with pytest.raises(InputError, match="no image files"):
            arena.generate_answers(client, tasks)
        with pytest.warns(UserWarning, match="1 of 3 calls to mine failed"):
            answers = arena.generate_answers(client, tasks.dropna(subset="files"))
    assert answers["answer"].tolist() == ["1 seen", "3 seen"]
    assert arena.check_answers(answers, tasks)["problem"].tolist() == ["missing"] * 2


def test_a_cut_off_answer_and_a_refusal_are_answers_and_reasoning_is_not(tmp_path, cache):
    Image.new("RGB", (4, 4)).save(tmp_path / "a.png")
    tasks = arena.with_image_files(arena.read_tasks(example.TASKS[:3].assign(image="a.png")), tmp_path)
    script = iter(
        [
            completion("<think>Hm.</think>Three", "length"),
            completion(None, refusal="No."),
            completion("<think>", "length"),
        ]
    )
    with serving(lambda parts: next(script)) as server, pytest.warns(UserWarning, match="limit of 8 tokens") as caught:
        answers = arena.generate_answers(ChatClient("mine", server.url, max_tokens=8, concurrency=1), tasks)
    assert answers[["answer", "cut_off"]].to_numpy().tolist() == [["Three", True], ["No.", False]]
    assert [str(each.message)[:12] for each in caught] == ["1 of 3 calls", "1 of 2 answe"]
    with pytest.warns(UserWarning, match="taken off 6 answers"):
        assert set(arena.read_answers(FILE.assign(answer="<think>Hm.</think> 3"), TASKS)["answer"]) == {"3"}


@pytest.mark.parametrize("header", ["MyModel-7B prediction", "MyModel-7B_Answers", "MyModel-7B (output)"])
def test_a_header_keeps_the_spelling_of_the_model(header):
    assert set(arena.read_answers(FILE.rename(columns={"answer": header}), TASKS)["model"]) == {"MyModel-7B"}


@pytest.mark.parametrize(
    ("instruction", "written"),
    [
        ("请描述这张图片里的天气", "Count the chairs."),
        ("几把椅子", "什么颜色"),
        ("What does 猫 mean?", "What does dog mean?"),
    ],
)
def test_other_words_are_not_damage(instruction, written):
    tasks = arena.read_tasks(example.TASKS[:1].assign(instruction=instruction))
    assert arena.read_answers(FILE[:1].assign(instruction=written), tasks)["task"].tolist() == [""]


@pytest.mark.parametrize("root", ["", "https://example.org/"])
def test_images_of_one_name_in_two_folders_are_two_tasks(root, tmp_path):
    images = [f"{root}cat/1.jpg", f"{root}dog/1.jpg"]
    tasks = arena.read_tasks(example.TASKS[:2].assign(image=images, instruction="What is it?"))
    file = pd.DataFrame({"image": ["dog\\1.jpg", "./cat/1.jpg", "1.jpg", "cow/1.jpg"], "answer": list("dc??")})
    answers = arena.read_answers(file.assign(instruction="What is it?"), tasks, model="m")
    assert answers["task"].tolist() == [*tasks["task"][::-1], "", ""]
    assert pd.read_csv(arena.write_submission(answers, tasks, tmp_path / "p.csv"))["m prediction"].tolist() == [
        "c",
        "d",
    ]
    (tmp_path / "1.jpg").touch()
    assert arena.with_image_files(tasks, tmp_path)["files"].tolist() == [None, None]


def test_a_written_caption_has_no_reasoning_in_it(cache, photos):
    with serving(lambda parts: "<think>Hm.</think> A cat.") as server:
        tasks = arena.with_short_captions(ChatClient("writer", server.url), TASKS[:1].assign(files=[photos[:1]]))
    assert tasks["short_caption"].tolist() == ["A cat."]


def test_answers_from_each_kind_of_caption_are_graded_and_an_unclear_grade_is_missing(cache):
    def respond(prompt):
        if "Is the response correct?" not in prompt:
            return "vague" if "A photo." in prompt else "exact"
        return "Perhaps" if "banana" in prompt else "**Yes**, it is." if "exact" in prompt else "No."

    with serving(respond) as server:
        client, tasks = ChatClient("reader", server.url, retries=0), TASKS.assign(short_caption="A photo.")
        with pytest.raises(InputError, match="no short_caption"):
            arena.generate_answers(client, TASKS, caption="short_caption")
        kinds = ("caption", "short_caption")
        answers = pd.concat(arena.generate_answers(client, tasks, model=kind, caption=kind) for kind in kinds)
        graded = arena.score_answers(answers.merge(tasks[["task", "reference"]]), None, client)
    assert vb.summarize(graded)[["estimate", "n", "missing"]].to_numpy().tolist() == [[1, 5, 1], [0, 5, 1]]
