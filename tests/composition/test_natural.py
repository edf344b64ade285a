"""The natural design: salient captions, and negatives that are balanced among the graphs."""

import re
import runpy
from collections import Counter

import pytest

from tests.composition.scenes import KITCHEN, Scorer, as_gqa, difference, save
from vlmbook import InputError, composition
from vlmbook.composition.graphs import Box
from vlmbook.composition.writing.negatives import ruled_out
from vlmbook.data.files import bundled

TOO_FEW = "ignore:.*graphs show too few"


def swapped(trial):
    """The true word, then the four false ones, without their articles."""
    changes = [difference(trial.caption, negative) for negative in trial.negatives]
    return [re.sub(r"^an? ", "", word.lower()) for word in (changes[0][1], *(change[2] for change in changes))]


def test_each_word_is_the_answer_about_one_time_in_five_that_it_is_offered(natural):
    for skill in ("object", "attribute"):
        words = [swapped(trial) for trial in natural[natural.skill == skill].itertuples()]
        offers, answers = Counter(word for each in words for word in each), Counter(each[0] for each in words)
        common = [word for word, count in offers.items() if count >= 70]
        assert len(common) >= 8
        assert [word for word in common if not 0.15 < answers[word] / offers[word] < 0.25] == []


def test_a_word_frequency_rule_solves_the_papers_trials_and_not_these(tri_he, natural):
    rule = runpy.run_path(str(bundled("data_manifests") / "recipes/composition.py"))["WordFrequency"](tri_he)
    recalls = composition.recall(composition.score_blind(rule, natural))
    assert recalls.skill.tolist() == ["object", "attribute", "relation"]
    assert (recalls.recall - 0.2).abs().max() < 0.05
    first = composition.skill_trials(tri_he[:100], per_image=1, design="paper")
    assert composition.score_blind(rule, first).correct.mean() > 0.4


@pytest.mark.filterwarnings(TOO_FEW)
def test_a_caption_leaves_out_what_would_give_its_object_away(tmp_path):
    homes = {"surfboard": "ocean", "racket": "net", "kite": "meadow", "skateboard": "ramp", "frisbee": "lawn"}
    scenes = [
        {"objects": {"a": ("man", []), "b": (gear, []), "c": (home, []), "d": ("sign", [])}, "relations": []}
        for gear, home in homes.items()
    ]
    file = save(tmp_path / "graphs.json", as_gqa({str(image): scene for image, scene in enumerate(scenes * 6)}))
    trials = composition.skill_trials(composition.read_scene_graphs(file), levels=["O"])
    about_gear = trials.caption[[swapped(trial)[0] in homes for trial in trials.itertuples()]]
    assert len(about_gear) > 30
    assert not about_gear.str.contains("|".join(homes.values())).any()
    assert about_gear.str.contains("a man").all() and about_gear.str.contains("a sign").any()


def test_four_distinct_negatives_replace_one_primitive_that_the_graph_does_not_state(tri_he, natural):
    graphs = {graph.image: graph for graph in tri_he}
    for trial in natural.itertuples():
        truth, *false = swapped(trial)
        assert len({trial.caption, *trial.negatives}) == 5
        assert trial.complexity == trial.objects + trial.attributes + trial.relations
        if trial.skill == "object" and truth.count(" ") == 0:
            assert {thing.name for thing in graphs[trial.image].objects}.isdisjoint(false)
    assert not natural.duplicated(["image", "skill", "part"]).any()


def test_captions_vary_their_frame_and_name_no_lone_part(natural):
    assert not natural.caption.str.startswith("There is").any()
    assert natural.caption.str.split().str[:3].str.join(" ").value_counts(normalize=True).iloc[0] < 0.25
    assert not natural.caption.str.contains(r"\ban? (?:nose|leg|eye|tail|ear|hand|wheel)[,.]|\ba [aeio]").any()


def test_fewer_trials_are_a_subset_and_their_text_comes_back_by_its_version(tri_he, natural):
    fewer = composition.skill_trials(tri_he[::-1], per_image=0.2)
    assert (
        set(fewer.version) == {2} and 55 <= fewer.skill.value_counts().min() <= fewer.skill.value_counts().max() == 60
    )
    stored = composition.without_text(composition.score(Scorer(), fewer))
    assert composition.with_text(stored, natural).caption.tolist() == fewer.caption.tolist()
    first = composition.skill_trials(tri_he[:9], version=1)
    assert set(first.version) == {1} and composition.with_text(stored, first).empty


@pytest.mark.filterwarnings(TOO_FEW)
def test_integration_trials_make_each_replacement_whole_and_alone(graphs):
    trials = composition.write_trials(graphs, skill_captions=0, integration_captions=2)
    for _, caption in trials.groupby(["image", "level", "complexity"]):
        whole, *parts = caption.itertuples()
        assert len(whole.negatives) == len(parts) == whole.complexity
        for negative, part in zip(whole.negatives, parts, strict=True):
            new_words = Counter(re.findall(r"\w+", part.negatives[0].lower())) - Counter(
                re.findall(r"\w+", part.caption.lower())
            )
            assert set(new_words) - {"a", "an"} <= set(re.findall(r"\w+", negative.lower()))
    assert composition.group_scores(composition.score(Scorer(), trials)).score.count() > 80


@pytest.mark.filterwarnings(TOO_FEW)
def test_a_spatial_negative_is_one_that_the_boxes_rule_out(tmp_path):
    scene = as_gqa({"1": {"objects": {"c": ("cup", []), "l": ("lamp", [])}, "relations": [("c", "left of", "l")]}})
    scene["1"]["objects"]["c"] |= {"x": 0, "y": 0, "w": 10, "h": 10}
    scene["1"]["objects"]["l"] |= {"x": 12, "y": 2, "w": 10, "h": 10}
    trials = composition.skill_trials(composition.read_scene_graphs(save(tmp_path / "g.json", scene)))
    negatives = {text for each in trials.negatives[trials.skill == "relation"] for text in each}
    false = ["to the right of", "below", "inside", "around", "far from"]
    assert negatives == {f"A cup is {word} a lamp." for word in false}
    assert ruled_out(Box(0, 0, 90, 90), Box(40, 40, 50, 50)).isdisjoint({"around", "next to"})


def test_too_few_graphs_to_balance_are_warned_of_and_own_menus_are_used(read, tmp_path):
    graphs = read({"objects": {"a": ("femur", []), "b": ("ruler", [])}, "relations": []})
    with pytest.raises(InputError, match="Add your words"):
        composition.skill_trials(graphs)
    words = tmp_path / "words.yml"
    words.write_text("menus: {objects: {bones: {words: 'femur, tibia, rib, skull, pelvis'}}}")
    with pytest.warns(UserWarning, match="too few objects to balance"):
        trials = composition.skill_trials(graphs, lexicon=words)
    assert sorted(swapped(trials.iloc[0])) == ["femur", "pelvis", "rib", "skull", "tibia"]
    words.write_text("objects: {groups: {anatomy: {bones: 'femur/thigh bone, tibia, rib, skull, pelvis'}}}")
    with pytest.warns(UserWarning, match="too few objects to balance"):
        assert swapped(composition.skill_trials(graphs, lexicon=words).iloc[0])[0] == "femur"
    words.write_text("menus: {objects: {bones: {words: 'femur, tibia'}}}")
    with pytest.raises(InputError, match="'bones' needs five or more"):
        composition.skill_trials(graphs, lexicon=words)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"version": 3}, "Unknown design"),
        ({"version": 2, "candidates": 12}, "one design"),
        ({"version": 1, "design": "natural"}, "one design"),
        ({"per_image": 0.5, "design": "paper"}, "is a fraction"),
    ],
)
def test_no_option_is_ignored(read, options, message):
    with pytest.raises(InputError, match=message):
        composition.skill_trials(read(KITCHEN), **options)


@pytest.mark.filterwarnings(TOO_FEW)
def test_own_graphs_get_the_natural_design_unless_another_is_named(graphs):
    def version(**options):
        return composition.write_trials(graphs[:6], **options).version.unique().tolist()

    assert (version(), version(design="paper"), version(version=1)) == ([2], [1], [1])
    assert set(composition.skill_trials(graphs[:6]).version) == {2}
