import json
import re
from collections import Counter

import numpy as np
import pandas as pd
import pytest

from tests.composition.scenes import KITCHEN, Scorer, difference, noise, papers_integration, papers_skill
from vlmbook import InputError, composition, data
from vlmbook.composition.writing.captions import write
from vlmbook.composition.writing.lexicon import load_lexicon
from vlmbook.composition.writing.scenes import Primitive, Replacements, Scene
from vlmbook.data import drawn

COUNTS = ["objects", "attributes", "relations"]


def everything(graph):
    scene = Scene(graph, load_lexicon())
    objects = [Primitive("object", noun.text, place) for place, noun in enumerate(scene.nouns)]
    others = [primitive for each in (*scene.attributes, *scene.links) for primitive in each]
    return scene, list(dict.fromkeys(objects + others))


def offered(graph, word):
    scene, primitives = everything(graph)
    return set(Replacements(scene, Counter())[next(p for p in primitives if p.word == word)])


def scene_of(*objects, relations=()):
    things = {str(n): (each, []) if isinstance(each, str) else each for n, each in enumerate(objects)}
    return {"objects": things, "relations": [(str(a), predicate, str(b)) for a, predicate, b in relations]}


def without_articles(text):
    return re.sub(r"\ban\b", "a", text)


@pytest.mark.parametrize(
    ("scene", "caption"),
    [
        (scene_of("umbrella", "uniform", "suv", "tv"), "There is an suv, a tv, an umbrella and a uniform."),
        (scene_of("glasses", "grass", "sky"), "There are glasses, grass and the sky."),
        (scene_of("bus", "dress", "people"), "There is a bus, a dress and people."),
        (scene_of(("table", ["wooden", "brown", "old", "large"])), "There is a large old brown wooden table."),
        (scene_of(("cow", ["white", "black"])), "There is a black and white cow."),
        (scene_of("man", "hat", relations=[(0, "wears a", 1)]), "There is a man wearing a hat."),
        (scene_of("cat", "mice", relations=[(0, "chases", 1)]), "There is a cat chasing mice."),
        (scene_of("cars", "road", relations=[(0, "are on", 1)]), "There are cars on a road."),
        (scene_of("car", "wheels", relations=[(0, "has", 1)]), "There is a car with wheels."),
        (
            scene_of("girl", "books", "shelf", "zebra", relations=[(0, "looking at", 1), (1, "on", 2)]),
            "There is a zebra and a girl looking at books that are on a shelf.",
        ),
        (
            scene_of(("man", ["looking down"]), "sign", relations=[(0, "see tail light", 1)]),
            "There is a man and a sign.",
        ),
    ],
)
def test_captions_are_english(read, scene, caption):
    assert write(*everything(read(scene)[0])).text == caption


def test_a_replacement_changes_the_article_to_suit(read):
    scene, primitives = everything(read(scene_of(("apple", ["red"]), "owl"))[0])
    caption = write(scene, primitives)
    assert caption.replacing(primitives[2], "orange") == "There is an orange apple and an owl."
    assert caption.replacing(primitives[1], "duck") == "There is a red apple and a duck."


def test_a_caption_says_its_counts_and_no_more(skill):
    phrases = {
        "objects": [name for name, _ in KITCHEN["objects"].values()],
        "attributes": [word for _, words in KITCHEN["objects"].values() for word in words],
        "relations": ["wearing", "holding", "on", "under", "in"],
    }
    glue = {"There", "is", "are", "a", "an", "and", "that"}
    for trial in skill[skill.image == "kitchen"].itertuples():
        words = re.findall(r"\w+", trial.caption)
        assert all(sum(map(words.count, phrases[count])) == getattr(trial, count) for count in COUNTS), trial.caption
        assert len([word for word in words if word not in glue]) == trial.complexity


def test_levels_and_complexities(skill):
    assert set(skill.complexity) == set(range(2, 13))
    assert (skill[COUNTS].sum(axis=1) == skill.complexity).all()
    assert skill.objects.max() <= 11
    for level, trials in skill.groupby("level"):
        assert set(trials.skill) == {name for name in ("object", "attribute", "relation") if name[0].upper() in level}
        assert ((trials.attributes > 0) == ("A" in level)).all()
        assert ((trials.relations > 0) == ("R" in level)).all()


def test_counts_vary_apart_enough_for_a_regression(skill, tri_he):
    for trials in (
        skill,
        papers_skill(tri_he[:30]),
        papers_skill(composition.scene_graphs("drawn", 15)),
    ):
        for level in ("OA", "OR", "OAR"):
            counts = trials.loc[trials.level == level, [count for count in COUNTS if count[0].upper() in level]]
            assert np.diag(np.linalg.inv(counts.corr())).max() < 4  # variance inflation


def test_a_skill_trial_has_four_distinct_negatives_that_each_change_one_phrase(skill):
    for trial in skill.itertuples():
        assert len({trial.caption, *trial.negatives}) == 5
        for negative in trial.negatives:
            _, old, new, _ = difference(without_articles(trial.caption), without_articles(negative))
            assert max(len(old.split()), len(new.split())) <= 4, (trial.caption, negative)


def test_drawn_captions_are_true_and_their_negatives_false():
    """Sentences are parsed back, with no help from the writer, and checked against the drawing's own graph."""
    folder = drawn.scenes(15)
    raw = json.loads((folder / "scene_graphs.json").read_text())
    relations = "to the left of|to the right of|above|below|inside|around|next to|far from"

    def holds(sentence, shapes):
        adjectives, relation, subject, last = [], None, None, None
        for word in re.findall(rf"{relations}|\w+", sentence.removeprefix("There is")):
            if word in drawn.OUTLINES:
                if word not in shapes or not set(adjectives) <= set(shapes[word]["attributes"]):
                    return False
                if relation and {"name": relation, "object": word} not in shapes[subject]["relations"]:
                    return False
                adjectives, subject, last, relation = [], subject if relation else word, word, None
            elif word == "that":
                subject = last
            elif re.fullmatch(relations, word):
                relation = word
            elif word not in ("a", "an", "and", "is"):
                adjectives.append(word)
        return True

    graphs = composition.read_scene_graphs(folder)
    for trial in pd.concat([papers_skill(graphs), papers_integration(graphs)]).itertuples():
        assert holds(trial.caption, raw[trial.image]["objects"]), trial.caption
        assert not any(holds(negative, raw[trial.image]["objects"]) for negative in trial.negatives), trial.negatives


@pytest.mark.parametrize(
    ("scene", "word", "never", "but"),
    [
        (scene_of("dog", "cats"), "dog", {"cat", "puppy", "dogs", "animal"}, "fox"),
        (scene_of("person"), "person", {"man", "woman", "people"}, "robot"),
        (scene_of("man", "skier"), "man", {"woman", "girl"}, "dog"),
        (scene_of("bike"), "bike", {"bicycle", "motorcycle"}, "scooter"),
        (scene_of("man", "hand"), "hand", {"nose", "arm"}, "paw"),
        (scene_of("cups"), "cups", {"bowl", "glasses"}, "bowls"),
        (scene_of(("car", ["silver"]), ("taxi", ["dark blue"])), "silver", {"gray", "blue"}, "red"),
        (scene_of(("cow", ["brown", "black and white"])), "brown", {"black", "white"}, "red"),
        (scene_of(("dog", ["big"])), "big", {"large"}, "small"),
        (scene_of("cup", "box", relations=[(0, "on top of", 1)]), "on top of", {"on"}, "under"),
        (scene_of("cup", "box", relations=[(0, "on", 1), (1, "behind", 0)]), "on", {"in front of"}, "under"),
        (scene_of("cow", "grass", relations=[(0, "standing in", 1)]), "standing in", {"standing on"}, "lying on"),
        (
            scene_of("man", "hat", "person", "cap", relations=[(0, "wearing", 1), (2, "holds", 3)]),
            "wearing",
            {"holding"},
            "buying",
        ),
    ],
)
def test_a_replacement_is_never_true_nor_a_near_word(read, scene, word, never, but):
    words = offered(read(scene)[0], word)
    assert but in words
    assert not words & never


def test_no_replacement_is_a_class_or_member_of_anything_in_the_photo_by_gqas_own_hierarchy(tri_he):
    classes = data.read_json(data.fetch("gqa_vocabulary", "gqa_class_hierarchy.json"))
    lexicon, checked = load_lexicon(), 0
    for graph in tri_he:
        scene, primitives = everything(graph)
        names, replacements = {noun.lemma for noun in scene.nouns}, Replacements(scene, Counter())
        words = {lexicon.noun(word).lemma for p in primitives if p.skill == "object" for word in replacements[p]}
        assert not words & (names | {member for name in names for member in classes.get(name, ())})
        assert not names & {member for word in words for member in classes.get(word, ())}
        checked += len(words)
    assert checked > 10_000


def test_integration_makes_the_same_replacement_in_both_settings(integration, skill):
    some = integration[integration.image.isin(integration.image.unique()[:3])]
    for _, trials in some.groupby(["image", "level", "complexity"]):
        whole, *parts = trials.itertuples()
        assert (whole.setting, len(whole.negatives), len(parts)) == ("composed", whole.complexity, whole.complexity)
        assert [sum(part.skill + "s" == count for part in parts) for count in COUNTS] == list(trials[COUNTS].iloc[0])
        for negative, part in zip(whole.negatives, parts, strict=True):
            changes = [
                Counter(re.findall(r"\w+", without_articles(new))) - Counter(re.findall(r"\w+", without_articles(old)))
                for old, new in [(whole.caption, negative), (part.caption, *part.negatives)]
            ]
            assert changes[0] == changes[1]
    shared = integration[integration.setting == "composed"].merge(skill, on=["image", "level", "complexity"])
    assert len(shared) > 500
    assert (shared.caption_x == shared.caption_y).all()


@pytest.mark.parametrize("make", [papers_skill, papers_integration])
def test_a_smaller_request_gives_a_subset_and_a_new_seed_new_trials(graphs, make):
    def rows(trials):
        return set(trials.assign(negatives=trials.negatives.map(tuple)).itertuples(index=False))

    everything = rows(make(graphs[:8]))
    few = make(graphs[7:2:-1], per_image=2, levels=["OA", "OAR"])
    assert rows(few) < everything
    assert (few.groupby("image")["level"].nunique() == 2).all()
    assert len(rows(make(graphs[:8], seed=1)) & everything) < len(everything) / 3


def test_spare_candidates_extend_the_usual_four(graphs, skill):
    spare = papers_skill(graphs[:3], candidates=12)
    assert spare.negatives.str[:4].tolist() == skill.negatives[: len(spare)].tolist()
    assert spare.negatives.str.len().max() == 12


def test_the_similarity_threshold_tightens_at_six_primitives(graphs):
    class Encoder:  # every two words have a cosine of 0.92
        def embed_texts(self, words):
            return np.c_[np.full(len(words), 0.92**0.5), 0.08**0.5 * np.eye(len(words))]

    trials = papers_skill(graphs[:1], levels=["OA"], encoder=Encoder())
    assert set(trials.complexity) == {2, 3, 4, 5}
    report = composition.discarded(trials).set_index(["what", "why"])["count"]
    failed = report.xs("no four distinct negatives in 10 attempts", level="why").sum()
    assert report["replacement", "too similar to the original"] == 10 * failed > 0


def test_a_users_own_words(read, tmp_path):
    graphs = read(scene_of("femur", "tibia"))
    (tmp_path / "bones.yml").write_text("objects: {groups: {anatomy: {bones: 'femur/thigh bone, tibia, rib, ulna'}}}")
    trials = papers_integration(graphs, lexicon=tmp_path / "bones.yml")
    assert set(trials[trials.setting == "decomposed"].negatives.explode()) == {"There is a rib.", "There is an ulna."}
    (tmp_path / "bones.yml").write_text("objects: [femur]")
    with pytest.raises(InputError, match=r"bones\.yml is not a word list"):
        papers_skill(graphs, lexicon=tmp_path / "bones.yml")


def test_bad_requests(graphs, read):
    with pytest.raises(InputError, match="Unknown level 'OAX'"):
        papers_skill(graphs, levels=["OAX"])
    with pytest.raises(InputError, match="Two graphs have the image id 'kitchen'"):
        papers_skill([graphs[0], graphs[0]])
    with pytest.raises(InputError, match="read_scene_graphs"):
        papers_skill([{"objects": {}}])
    with pytest.raises(InputError, match=r"No trial came of these graphs.*too few primitives"):
        papers_skill(read(scene_of("dog")))


def test_balancing_puts_the_caption_at_every_rank_equally_often(graphs, skill):
    spare = composition.skill_trials(graphs, candidates=12)
    truths = set(spare.caption)
    model = Scorer(lambda text: 20 + 30 * noise(text) + 9 * (text not in truths))
    assert composition.score_blind(model, skill).correct.mean() > 0.4

    balanced = composition.balance(model, spare)
    blind = composition.score_blind(model, balanced)
    assert (pd.crosstab(blind.skill, blind.beaten, normalize="index") == 0.2).all(axis=None)
    both = balanced.merge(spare, on=["image", "level", "complexity", "skill", "caption"])
    assert all(len(set(a) & set(b)) == 4 for a, b in zip(both.negatives_x, both.negatives_y, strict=True))
    report = composition.discarded(balanced)
    assert report[report.why.str.contains("balancing")]["count"].sum() == len(spare) - len(balanced) < len(spare) / 2

    with pytest.raises(InputError, match="No trial can be balanced"):
        composition.balance(Scorer(lambda text: 1 + (text not in truths)), spare[:50])
