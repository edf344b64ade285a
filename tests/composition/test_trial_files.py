"""A user's own captions, and groups as in Winoground."""

import json

import numpy as np
import pandas as pd
import pytest

import vlmbook as vb
from tests.composition.scenes import Scorer, pictures
from vlmbook import InputError, composition, data
from vlmbook.composition.load import regression_load

NEGATIVES = ["a cat", 'it\'s a "cow", lying']


@pytest.fixture
def folder(tmp_path):
    pictures(tmp_path / "images", ["a", "b"])
    return tmp_path


def read(folder, name="mine.csv", **columns):
    pd.DataFrame(columns).to_csv(folder / name, index=False)
    return composition.read_trials(folder / name)


@pytest.mark.parametrize(
    "columns",
    [
        {"image": ["a.png"], "caption": "a dog", "negative": NEGATIVES[0], "Negative 2": NEGATIVES[1], "neg_3": ""},
        {"Image path": ["images/a.png"], "true_caption": "a dog", "negatives": json.dumps(NEGATIVES)},
        {"image_id": ["a"], "caption": " a dog ", "hard_negs": str(NEGATIVES)},
        {"filename": ["a.png"], "caption": "a dog", "negatives": str(np.array(NEGATIVES, object))},
    ],
)
def test_negatives_stand_in_columns_or_in_a_list(folder, columns):
    [trial] = read(folder, **columns).itertuples()
    assert (trial.caption, trial.negatives, trial.path) == ("a dog", NEGATIVES, str(folder / "images" / "a.png"))


def test_skills_give_recalls_and_counts_give_slopes(folder):
    pairs = {"image": ["a", "b"], "caption": "a dog", "negative": "a cat", "Skill": ["Objects", "colour"]}
    recalls = composition.recall(composition.score(Scorer(lambda text: "dog" in text), read(folder, **pairs)))
    assert recalls[["skill", "recall", "chance"]].to_numpy().tolist() == [["object", 1, 0.5], ["colour", 1, 0.5]]
    counted = read(folder, **pairs, objects=[1, 2], attributes=[0, 3])
    assert counted[["level", "setting", "complexity"]].to_numpy().tolist() == [["O", "skill", 1], ["OA", "skill", 5]]
    assert set(regression_load(composition.score(Scorer(), counted)).skill) == {"object", "colour"}


def test_trials_that_were_saved_read_back_as_they_were(integration, tmp_path):
    integration[:40].to_csv(tmp_path / "saved.csv", index=False)
    again = composition.read_trials(tmp_path / "saved.csv")
    pd.testing.assert_frame_equal(again[integration.columns], integration[:40], check_dtype=False)


def test_a_missing_picture_is_counted_and_trials_with_none_are_scored_blind(folder):
    with pytest.warns(UserWarning, match=r"Skipped 1 trials whose pictures \(gone.png\)"):
        trials = read(folder, image=["a.png", "gone.png"], caption="a dog", negative="a cat")
    assert composition.discarded(trials)["count"].tolist() == [1] == [len(trials)]
    unseen = composition.read_trials(pd.DataFrame({"image": ["gone.png"], "caption": "a dog", "negative": "a cat"}))
    assert len(composition.score_blind(Scorer(len), unseen)) == 1
    with pytest.raises(InputError, match="images="):
        composition.score(Scorer(), unseen)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"Photo": ["a"], "Caption": "x", "Other": "y"}, "no column 'image' or 'negative'. Its columns are Photo, Cap"),
        ({"image": ["a", "b"], "True caption": ["x", " "], "foil": "y"}, "row 3: True caption is empty"),
        ({"image": ["a", "b"], "caption": "x", "Foil": ["y", "[]"]}, "row 3: Foil is empty"),
        ({"image": ["a"], "caption": "x", "foil": "y", "objects": 2}, "no column 'skill'"),
        ({"image": ["c"], "caption": "x", "foil": "y"}, "holds none of the pictures, such as c"),
    ],
)
def test_bad_tables_are_named_in_the_users_words(folder, columns, message):
    with pytest.raises(InputError, match=message):
        read(folder, **columns)


def test_what_would_change_the_score_is_said(folder):
    for column in ("bbox_x", "box", "Negative image 2", "image_3", "is_valid"):
        with pytest.raises(InputError, match=f"{column}' would change the score"):
            read(folder, image=["a.png"], caption="x", negative="y", **{column: 1})
    with pytest.raises(InputError, match="'negative' would change the score"):
        read(folder, image_0=["a"], image_1="b", caption_0="x", caption_1="y", negative="z")
    with pytest.warns(UserWarning, match="row 2: a negative is the caption itself"):
        read(folder, image=["a.png"], caption="x", negative="x")


def test_groups_get_winogrounds_three_scores(folder):
    count = 600
    scores = np.random.default_rng(0).random((count, 2, 2))  # group, caption, image
    captions = {f"caption_{n}": [f"{group} {n}" for group in range(count)] for n in (0, 1)}
    trials = read(folder, image_0="a", image_1="b", **captions)

    class Lookup:
        name = "random"

        def score_pairs(self, paths, texts):
            pairs = zip(paths, texts, strict=True)
            return np.array([scores[(*map(int, text.split()), int(path.endswith("b.png")))] for path, text in pairs])

    results = composition.score(Lookup(), trials)
    text = (scores[:, 0, 0] > scores[:, 1, 0]) & (scores[:, 1, 1] > scores[:, 0, 1])
    image = (scores[:, 0, 0] > scores[:, 0, 1]) & (scores[:, 1, 1] > scores[:, 1, 0])
    groups = composition.group_scores(results.sample(frac=1, random_state=0))
    table, chance = vb.summarize(groups, by="measure"), groups.groupby("measure", sort=False).chance.mean().to_numpy()
    assert table.estimate.tolist() == pytest.approx([text.mean(), image.mean(), (text & image).mean()])
    assert ((table.lower < chance) & (chance < table.upper) & (table.n == count)).all()
    assert not composition.group_scores(
        composition.score_blind(Scorer(lambda text: 1 + int(text[-1])), trials)
    ).score.any()
    assert set(composition.group_scores(results.assign(protocol="multiple choice")).dropna().measure) == {"text"}
    assert composition.group_scores(results[1:]).score.isna().sum() == 3

    released = results.drop(columns=["item", "score", "cluster", "chance"]).rename(columns={"similarity": "score"})
    opened = data.load_table(data.save_table(released, folder / "released.parquet", kind="trial results"))
    assert opened.score.equals(results.score) and opened.similarity.equals(results.similarity)
    assert composition.group_scores(opened).score.equals(composition.group_scores(results).score)


@pytest.mark.parametrize(
    "columns",
    [
        {"caption": "long one", "caption2": ["x", "longer one", ""]},
        {"Caption 1": "long one", "Caption 2": ["x", "longer one", ""]},
        {"positive": "long one", "positive_2": ["x", "longer one", ""]},
        {"captions": ['["long one", "x"]', '["long one", "longer one"]', '["long one"]']},
    ],
)
def test_every_true_caption_must_beat_the_negatives(folder, columns):
    results = composition.score(Scorer(len), read(folder, image=list("aab"), negative="false", trial=1, **columns))
    assert results.score.tolist() == [0, 1, 1] and set(results.caption) == {"long one"}
    assert results.chance.tolist() == pytest.approx([1 / 3, 1 / 3, 1 / 2])


def test_other_columns_are_kept_to_group_by(folder):
    trials = read(folder, image=["a", "b"], caption="long one", foil=["x", "the longest"], site=["x", "y"], group=1)
    recalls = vb.summarize(composition.score(Scorer(len), trials), by=["site", "own_group"])
    assert recalls[["dataset", "site", "estimate"]].to_numpy().tolist() == [["mine.csv", "x", 1], ["mine.csv", "y", 0]]
