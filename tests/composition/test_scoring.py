import re

import numpy as np
import pandas as pd
import pytest

import vlmbook as vb
from tests.composition.scenes import KITCHEN, Scorer, noise
from vlmbook import InputError, composition
from vlmbook.composition.load import regression_load


def test_outcomes_match_a_plain_loop(skill, integration):
    trials = pd.concat([skill[:200], integration[:200]])
    for row in composition.score(Scorer(), trials).itertuples():
        own, others = noise(row.caption), np.array([noise(text) for text in row.negatives])
        assert row.margin == pytest.approx(own - others.max())
        assert (row.correct, row.rival, row.choices) == (own > others.max(), others.argmax(), len(others) + 1)
        assert row.score == float(row.correct) and row.cluster == row.image and row.origin == "measured"
        assert (
            re.sub(r"[][]", "", row.chosen).split()
            == (row.caption if row.correct else row.negatives[row.rival]).split()
        )
        assert row.beaten == pytest.approx((own > others).mean())


@pytest.mark.parametrize("rule", [lambda _: 0.25, lambda text: 0.25 + 1e-8 * noise(text)])
def test_a_constant_scorer_gets_zero(skill, integration, rule):
    for trials in (skill, integration):
        results = composition.score(Scorer(rule), trials[:500])
        assert not results.correct.any()
        assert not results.margin.any()


def test_a_real_model_is_scored_by_its_cosines(tiny_model, skill):
    results = composition.score(tiny_model, skill[:12])
    for row in results.itertuples():
        cosines = tiny_model.embed_texts([row.caption, *row.negatives]) @ tiny_model.embed_images([row.path])[0]
        assert row.margin == pytest.approx(cosines[0] - cosines[1:].max(), abs=1e-5)


def test_truncation_alone_looks_like_load_until_it_is_taken_out(skill):
    truths = {caption[:60] for caption in skill.caption}
    scorer = Scorer(lambda text: (text in truths) + 1.2 * noise(text), context=60)
    results = composition.score(scorer, skill[skill.skill == "object"])
    with_all, without = (regression_load(r, pool=True) for r in (results, composition.untruncated(results)))
    assert (with_all.upper < -0.02).all()
    assert (without.p > 0.005).all()


def test_numbers_travel_without_text_and_find_their_own_trials_again(graphs, skill):
    results = composition.score(Scorer(), skill[:60])
    numbers = composition.without_text(results)
    assert not {"caption", "negatives", "path", "chosen"} & set(numbers)
    assert composition.with_text(numbers, skill)[results.columns].equals(results)
    assert composition.with_text(numbers, composition.skill_trials(graphs[:2], seed=1, design="paper")).empty


def test_an_unreadable_image_is_named_and_skipped_only_on_request(tiny_model, skill, tmp_path):
    (tmp_path / "cut.png").write_bytes(b"\x89PNG")
    trials = pd.concat([skill[:2], skill[2:4].assign(path=str(tmp_path / "cut.png"))])
    with pytest.raises(InputError, match=r"cut\.png"):
        composition.score(tiny_model, trials)
    with pytest.warns(UserWarning, match=r"1 unreadable images: cut\.png"):
        assert len(composition.score(tiny_model, trials, skip_unreadable=True)) == 2


def test_bad_trials(skill, read):
    for trials, message in [
        (composition.skill_trials(read(KITCHEN), design="paper"), "images="),
        (skill[:0], "no trials"),
        (skill.drop(columns="negatives"), "no column 'negatives'"),
        (skill[:2].assign(negatives="a dog"), "no list of negatives"),
        (skill[:2].assign(caption="x" * 10_001), "10,000 characters"),
    ]:
        with pytest.raises(InputError, match=message):
            composition.score(Scorer(), trials)
    with pytest.raises(InputError, match="no finite score"):
        composition.score(Scorer(lambda _: np.nan), skill[:2])


def test_two_models_and_the_blind_baseline_pair_by_item_with_or_without_text(skill):
    mine, other = (composition.score(Scorer(rule, name), skill) for rule, name in [(noise, "mine"), (len, "other")])
    blind = composition.without_text(composition.score_blind(Scorer(len, "blind"), skill[::-1]))
    gaps = vb.compare(pd.concat([mine, other, blind]), "mine", ["other", "blind"])
    assert gaps.estimate.tolist() == pytest.approx([mine.score.mean() - each.score.mean() for each in (other, blind)])
    assert (gaps.missing == 0).all() and (gaps.n == skill.image.nunique()).all()


@pytest.fixture(scope="module")
def plenty():
    rows = range(1200)
    texts = {"caption": [f"a dog {row}" for row in rows], "negatives": [[f"a cat {row}"] for row in rows]}
    return pd.DataFrame({"image": [str(row // 2) for row in rows], "skill": ["object", "relation"] * 600, **texts})


def test_images_are_added_until_the_intervals_are_narrow_enough(plenty, capsys):
    results = composition.score(Scorer(), plenty, width=6)
    recalls = composition.recall(results)
    assert 5.5 < 50 * (recalls.upper - recalls.lower).max() <= 6
    assert results.score.tolist() == composition.score(Scorer(), plenty).set_index("item").score[results.item].tolist()
    assert 0.7 < int(capsys.readouterr().out.split("about ")[1].split()[0]) / len(results) < 1.3


def test_running_out_says_how_much_more_is_needed(plenty):
    with pytest.warns(UserWarning, match=r"ran out after 100 images.*on 1,\d\d\d images"):
        assert len(composition.score(Scorer(), plenty[:200], width=3)) == 200
    with pytest.raises(InputError, match="3 means ± 3"):
        composition.score(Scorer(), plenty, width=0.03)


@pytest.mark.slow
def test_a_file_whose_first_third_is_easier_is_still_covered(plenty):
    def rule(text):
        row = int(text.split()[-1])
        return float((row < 400 or row % 8 < 2) == ("dog" in text))

    truth = composition.score(Scorer(rule), plenty).correct.mean()
    runs = [composition.score(Scorer(rule), plenty, width=10, seed=seed) for seed in range(40)]
    recalls = pd.concat(map(composition.recall, runs))
    assert truth == 0.5 and max(map(len, runs)) < 400
    assert ((recalls.lower < truth) & (truth < recalls.upper)).mean() >= 0.95
