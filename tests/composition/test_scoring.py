import re

import numpy as np
import pandas as pd
import pytest

import vlmbook as vb
from tests.composition.scenes import KITCHEN, Scorer, noise, pictures, save
from vlmbook import InputError, composition, data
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


def test_results_from_a_spreadsheet(skill, tmp_path):
    results = composition.score(Scorer(name="007"), skill).drop(columns=["negatives", "path"])
    typed = results.assign(correct=results.correct.map({True: "TRUE", False: "no"}), level=results.level.str.lower())
    typed.rename(columns=str.title).to_csv(tmp_path / "r.csv", sep=";", decimal=",", index=False, encoding="utf-8-sig")
    read = composition.read_results(tmp_path / "r.csv")
    pd.testing.assert_frame_equal(regression_load(read, pool=True), regression_load(results, pool=True))
    typed.rename(columns={"model": "Run name"}).to_csv(tmp_path / "r.csv", index=False)
    assert set(composition.read_results(tmp_path / "r.csv", model="Run name").model) == {"007"}
    for change, message in [({"correct": "maybe"}, "correct is 'maybe'"), ({"image": " "}, "image is empty")]:
        typed[:3].assign(**change).to_csv(tmp_path / "r.csv", index=False)
        with pytest.raises(InputError, match=f"row 2: {message}"):
            composition.read_results(tmp_path / "r.csv")


def test_results_scored_elsewhere_pair_by_their_counts_whatever_rows_a_model_lacks():
    trials = pd.DataFrame({"image": "a", "level": "O", "skill": "object", "objects": [2, 3], "correct": [False, True]})
    rows = pd.concat([trials.assign(model="mine"), trials[1:].assign(model="other")]).assign(attributes=0, relations=0)
    [gap] = vb.compare(composition.read_results(rows), "mine", "other").itertuples()
    assert (gap.estimate, gap.missing) == (0, 1)


def test_compass_release(tmp_path):
    parts = [{"There is a cup.": ["There is a jar."], "replaced": "object"}]
    parts += [{"replaced": "attribute", "There is a red cup.": ["There is a blue cup."]}]
    for image in ("1", "2"):
        save(tmp_path / "gt-caption/l2-OA" / f"{image}.json", {"2": "A red cup.", "3": "A big red cup."})
        save(
            tmp_path / "compositional-integration/l2-OA/composed" / f"{image}.json",
            {"2": ["A red jar.", "A blue cup."]},
        )
        save(tmp_path / "compositional-integration/l2-OA/decomposed" / f"{image}.json", {"2": parts})
    with pytest.warns(UserWarning, match="Skipped 3 trials"):
        trials = composition.read_compass(tmp_path, pictures(tmp_path / "photos", ["1"]))
    assert trials[["level", "setting", "skill", "objects", "attributes"]].to_numpy().tolist() == [
        ["OA", "composed", "all", 1, 1],
        ["OA", "decomposed", "object", 1, 1],
        ["OA", "decomposed", "attribute", 1, 1],
    ]
    assert composition.discarded(trials)["count"].tolist() == [2, 3]
    results = composition.score(Scorer(lambda text: "jar" not in text and "A blue" not in text), trials)
    assert composition.group_scores(results).score.tolist() == [1, 0]
    save(tmp_path / "gt-caption/l2-OA/1.json", ["A red cup."])
    with pytest.raises(InputError, match=r"1\.json.*not in COMPASS's layout"):
        composition.read_compass(tmp_path)


@pytest.mark.parametrize(("negatives", "parts"), [(2, 3), (5, 3), (3, 2)])
def test_a_compass_caption_keeps_its_own_chance_whatever_its_complexity(tmp_path, negatives, parts):
    alone = [{f"There is a cup {n}.": ["There is a jar."], "replaced": "object"} for n in range(parts)]
    save(tmp_path / "gt-caption/l3/1.json", {"3": "A big red cup."})
    save(tmp_path / "compositional-integration/l3/composed/1.json", {"3": [f"Jar {n}." for n in range(negatives)]})
    save(tmp_path / "compositional-integration/l3/decomposed/1.json", {"3": alone})
    with pytest.warns(UserWarning, match="1 of 1 captions have more or fewer"):
        trials = composition.read_compass(tmp_path, pictures(tmp_path / "photos", ["1"]))
    results = composition.score(Scorer(), trials)
    assert composition.group_scores(results).chance.tolist() == pytest.approx([1 / (negatives + 1), 0.5**parts])
    assert trials.objects.isna().all() == (parts != 3)
    assert composition.group_scores(results[:-1]).score.isna().tolist() == [False, True]


@pytest.mark.filterwarnings("ignore:.*a negative is the caption itself")
def test_sugarcrepe(mirror, tmp_path):
    files = data.fetch_all("sugarcrepe", "*.json")
    copies = [save(tmp_path / name, data.read_json(path)) for name, path in files.items()]
    assert len(composition.read_sugarcrepe(tmp_path)) == 7511
    entries = pd.DataFrame(data.read_json(copies[0]).values())
    exported = tmp_path / "exported" / copies[0].name
    exported.parent.mkdir()
    entries.to_json(exported, orient="records")
    entries.to_json(exported.with_suffix(".jsonl"), orient="records", lines=True)
    entries.to_parquet(exported.with_suffix(".parquet"))
    for file in exported.parent.iterdir():
        assert composition.read_sugarcrepe([file]).equals(composition.read_sugarcrepe(copies[0]))
    with pytest.warns(UserWarning, match="Skipped 7,158 trials"):
        trials = composition.read_sugarcrepe("sugarcrepe")
    recalls = composition.recall(composition.score(Scorer(), trials), by="level")
    assert (recalls.trials.sum(), set(recalls.chance), len(recalls)) == (353, {0.5}, 7)
    with pytest.raises(InputError, match=r"no column 'negative'\. Its columns are filename, caption"):
        composition.read_sugarcrepe(save(copies[0], {"0": {"filename": "a.jpg", "caption": "A cat."}}))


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
