import pandas as pd
import pytest

from tests.composition.scenes import Scorer
from vlmbook import InputError, composition
from vlmbook.composition.explorers.review import review


@pytest.fixture(scope="module")
def plenty():
    images = pd.Series(range(600)).repeat(2)
    trials = pd.DataFrame({"image": images.map(str), "skill": ["object", "relation"] * 600}).reset_index(drop=True)
    return trials.assign(
        caption=[f"a dog {row}" for row in trials.index], negatives=[[f"a cat {row}"] for row in trials.index]
    )


def reach(results):
    recalls = composition.recall(results)
    return 50 * (recalls.upper - recalls.lower).max()


def test_images_are_added_until_the_intervals_are_narrow_enough(plenty):
    said = []
    results = composition.score_until(Scorer(), plenty, 6, say=said.append)
    assert 5.5 < reach(results) <= 6
    whole = composition.score(Scorer(), plenty).set_index("caption")
    assert results.correct.tolist() == whole.correct[results.caption].tolist()
    forecast, outcome = said
    assert 0.7 < int(forecast.split("about ")[1].split()[0]) / len(results) < 1.3 and "more minutes" in forecast
    assert outcome == f"rule's recalls are known to ± {reach(results):.1f} points from {len(results) // 2} images."


@pytest.mark.slow
def test_a_file_whose_first_third_is_easier_is_still_covered(plenty):
    def rule(text):
        row = int(text.split()[-1])
        return float((row < 400 or row % 8 < 2) == ("dog" in text))

    truth = composition.score(Scorer(rule), plenty).correct.mean()
    runs = [composition.score_until(Scorer(rule), plenty, 10, seed=seed, say=str) for seed in range(40)]
    recalls = pd.concat(map(composition.recall, runs))
    assert truth == 0.5 and max(map(len, runs)) < 400
    assert ((recalls.lower < truth) & (truth < recalls.upper)).mean() >= 0.95


def test_running_out_says_how_much_more_is_needed(plenty):
    said = []
    results = composition.score_until(Scorer(), plenty[:200], 3, say=said.append)
    assert len(results) == 200 and said[-1].startswith("The trials ran out.") and "on 1,0" in said[-1]
    with pytest.raises(InputError, match="3 means ± 3"):
        composition.score_until(Scorer(), plenty, 0.03)


def test_a_marked_trial_is_left_out_and_counted_until_its_mark_is_taken_back(skill, tmp_path):
    trials, marks = skill[:8].assign(image="-x"), tmp_path / "bad.csv"
    with pytest.raises(InputError, match=r"bad\.csv"):
        composition.score(Scorer(), trials, marks=marks)
    for card in review(trials, marks)[1].page(0)[1:3]:
        card.buttons[0].action()
    for results in (
        composition.score(Scorer(), trials, marks=marks),
        composition.score_blind(Scorer(len), trials, marks=marks),
    ):
        assert results.caption.tolist() == trials.caption.drop([1, 2]).tolist()
        assert set(composition.recall(results).marked_bad) == {2}
        assert composition.describe_scoring(results) == ["2 trials of rule were left out as marked bad."]

    count, cards = review(trials, marks, marked_only=True)
    assert count == "2 of these 8 trials are marked bad."
    for card in cards.page(0):
        assert card.buttons[0].label == "Take back"
        card.buttons[0].action()
    assert len(composition.score(Scorer(), trials, marks=marks)) == 8


def test_a_mark_takes_the_rest_of_its_integration_caption_or_ladder_with_it(integration, skill, tmp_path):
    captions = integration[(integration.image == "kitchen") & (integration.level == "O") & (integration.complexity < 4)]
    rungs = skill[:4].assign(setting="ladder", ladder=list("aabb"))
    for number, trials in enumerate((captions, rungs)):
        marks = tmp_path / f"{number}.csv"
        review(trials, marks)[1].page(0)[0].buttons[0].action()
        assert len(composition.score(Scorer(), trials, marks=marks)) == (4, 2)[number]
