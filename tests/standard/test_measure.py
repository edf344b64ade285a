import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import top_k_accuracy_score

import vlmbook as vb
from vlmbook import InputError, standard
from vlmbook.datasets.dataset import Dataset, Example, named_classes
from vlmbook.standard import measure

from .conftest import Lookup


def as_captions(pairs):
    return pd.DataFrame(pairs, columns=["image", "caption"]).assign(path=lambda rows: rows.image)


def ranks(scores, direction):
    return scores[scores.direction == direction]["rank"].tolist()


@pytest.mark.parametrize("block", [1, 500, 2**26])
def test_ranks_equal_those_of_a_sorted_list(monkeypatch, block):
    monkeypatch.setattr(measure, "_SIMILARITIES_AT_ONCE", block)
    monkeypatch.setattr(measure, "_EMBEDDED_AT_ONCE", 7)
    rng = np.random.default_rng(0)
    pairs = [(f"i{rng.integers(30)}", f"t{rng.integers(60)}") for _ in range(100)]  # with shared and repeated captions
    kinds = rng.normal(size=(40, 5))  # so that many embeddings are equal
    vectors = {name: kinds[rng.integers(40)] for pair in pairs for name in pair}
    images, texts = list(dict.fromkeys(image for image, _ in pairs)), [text for _, text in pairs]

    def rank(query, candidates):
        right = [(query, other) in pairs or (other, query) in pairs for other in candidates]
        near = [vectors[query] @ vectors[other] / np.linalg.norm(vectors[other]) for other in candidates]
        return 1 + [is_right for _, is_right in sorted(zip(-np.array(near), right, strict=True))].index(True)

    scores = standard.retrieval(Lookup(vectors), as_captions(pairs))
    assert ranks(scores, "image_to_text") == [rank(image, texts) for image in images]
    assert ranks(scores, "text_to_image") == [rank(text, images) for text in texts]
    means = vb.summarize(scores, by="direction")
    assert means.n.tolist() == [len(images)] * 2
    assert means.estimate.tolist() == pytest.approx([np.mean(np.equal(ranks(scores, d), 1)) for d in means.direction])


def test_a_model_that_sees_no_difference_misses_everything():
    pairs = [(f"i{i}", f"t{i}.{k}") for i in range(37) for k in range(3)]
    same = np.random.default_rng(0).normal(size=300)
    scores = standard.retrieval(Lookup({name: same for pair in pairs for name in pair}), as_captions(pairs))
    assert (set(ranks(scores, "image_to_text")), set(ranks(scores, "text_to_image"))) == ({109}, {37})


def test_items_pair_in_any_order_and_a_part_is_not_the_benchmark():
    rng = np.random.default_rng(0)
    captions = as_captions([(f"i{i // 3}", f"t{i}") for i in range(30)]).assign(dataset="coco")
    model = Lookup({name: rng.normal(size=4) for name in {*captions.image, *captions.caption}})
    first, second = (standard.retrieval(model, rows).set_index("item") for rows in (captions, captions[::-1]))
    assert first["rank"].to_dict() == second["rank"].to_dict()
    assert set(first.dataset) == {"coco (part)"}
    model.vectors["t4"] = np.full(4, np.nan)
    with pytest.raises(InputError, match="'t4' is not finite"):
        standard.retrieval(model, captions)


def test_ranking_holds_one_block_at_a_time(monkeypatch):
    monkeypatch.setattr(measure, "_SIMILARITIES_AT_ONCE", 2**18)
    queries, candidates = np.random.default_rng(0).normal(size=(2, 4000, 8)).astype(np.float32)
    tracemalloc.start()
    measure._ranks(queries, candidates, np.arange(4000), np.arange(4000), np.ones(4000, int))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * 4000**2 / 10


def test_a_second_run_embeds_nothing(tiny_spec, photos):
    captions = pd.DataFrame({"image": photos, "caption": [f"photo number {i}" for i in range(len(photos))]})
    first = standard.retrieval(vb.load_model(tiny_spec, "cpu", "float32"), captions)
    again = vb.load_model(tiny_spec, "cpu", "float32")
    pd.testing.assert_frame_equal(standard.retrieval(again, captions), first)
    assert "adapter" not in vars(again.runner)


@pytest.fixture
def blobs(tmp_path):
    """A model under which six classes overlap, and a function that draws a dataset of them."""
    rng, model = np.random.default_rng(0), Lookup({})
    centres = 3 + 0.6 * rng.normal(size=(6, 12))

    def draw(name, per_class, labels="abcdef"):
        examples = []
        for target, label in enumerate(labels):
            for number in range(per_class):
                (file := tmp_path / f"{name}-{label}-{number}").write_text(file.name)
                model.vectors[file.name] = centres["abcdef".index(label)] + rng.normal(size=12)
                examples.append(Example(file.name, str(file), target))
        return Dataset(name, named_classes(labels), tuple(examples))

    return model, draw


def test_the_probe_is_a_logistic_regression_that_never_sees_the_test_labels(blobs):
    model, draw = blobs
    train, test = draw("train", 30), draw("test", 50)
    found = standard.linear_probe(model, train, test)
    rows, test_rows = (
        r / np.linalg.norm(r, axis=1)[:, None] for r in map(model.embed_images, (train.paths, test.paths))
    )
    reference = LogisticRegression(C=1 / found.penalty[0] / rows.var(axis=0).sum(), tol=1e-9, max_iter=10_000)
    chances = reference.fit(rows.astype(float), train.targets).predict_proba(test_rows)
    assert found.confidence.to_numpy() == pytest.approx(chances.max(axis=1), abs=0.01)
    for k in (1, 5):
        assert found["rank"].le(k).mean() == pytest.approx(top_k_accuracy_score(test.targets, chances, k=k), abs=0.005)
    assert found.score.mean() > 0.55
    wrong = replace(test, examples=tuple(e._replace(target=(e.target + 1) % 6) for e in test.examples))
    assert standard.linear_probe(model, train, wrong).prediction.equals(found.prediction)


def test_classes_are_matched_by_name_and_shots_are_drawn_by_seed(blobs):
    model, draw = blobs
    train, test = draw("train", 10), draw("test", 40, "fb")
    assert standard.linear_probe(model, train, test, 5).score.mean() > 0.4
    one, same, other = (standard.linear_probe(model, train, test, 1, seed=seed).confidence for seed in (0, 0, 1))
    assert one.equals(same) and not one.equals(other)
    for sets, shots, message in [
        ((train, test), 11, "'a' has only 10"),
        ((train, test), 0, "shots is 0"),
        ((test, train), None, "no image of 'a', 'c', 'd', 'e'"),
        ((test, test), None, "is a test image too"),
    ]:
        with pytest.raises(InputError, match=message):
            standard.linear_probe(model, *sets, shots)


def test_a_test_image_is_not_trained_on(blobs):
    model, draw = blobs
    train, test = draw("train", 3, "ab"), draw("test", 5, "ab")
    with pytest.warns(UserWarning, match="does not train on 'test-a-0'"):
        leaky = standard.linear_probe(model, replace(train, examples=train.examples + test.examples), test)
    assert leaky.confidence.equals(standard.linear_probe(model, train, test).confidence)
