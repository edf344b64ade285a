import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

import vlmbook as vb
from tests.datasets.test_layouts import write_export
from vlmbook import InputError, robustness
from vlmbook.datasets.dataset import Category, Dataset, Example
from vlmbook.models.conversations import Chat, ChatFailure, Reply, parts_of
from vlmbook.robustness import scoring
from vlmbook.robustness.experiment import Experiment

from .conftest import Classifier, index_shown

TEMPLATE = "a photo of a {}"


@pytest.fixture
def fish(tree):
    return robustness.image_folder(
        tree({f"{wnid}/{n}.png": i for i, wnid in enumerate(["n01440764", "n01443537"]) for n in range(3)})
    )


def on(dataset, templates=None):
    return Experiment([dataset], [], [], [dataset], templates)


def test_the_template_ensemble_is_open_clips(tiny_model):
    import torch
    from open_clip import OPENAI_IMAGENET_TEMPLATES, build_zero_shot_classifier

    class Peer:
        """Lets open_clip build its classifier from the same embeddings."""

        def __call__(self, texts=None, text=None):  # as a tokenizer, and as open_clip 4 calls a model
            return {"text_features": text} if texts is None else torch.from_numpy(tiny_model.embed_texts(texts))

        def encode_text(self, vectors, normalize=False):
            return vectors

    dataset = robustness.load_dataset("shapes_filled")
    names = [category.label for category in dataset.classes]
    weights = build_zero_shot_classifier(Peer(), Peer(), names, OPENAI_IMAGENET_TEMPLATES, device="cpu")
    images = torch.from_numpy(tiny_model.embed_images([example.path for example in dataset.examples]))
    confidence, predicted = (tiny_model.logit_scale * images @ weights).softmax(1).max(1)

    predictions = robustness.zero_shot(tiny_model, dataset)
    assert predictions.prediction.tolist() == [names[i] for i in predicted]
    np.testing.assert_allclose(predictions.confidence, confidence, rtol=1e-4)


def test_predictions_are_scores_for_the_verbs(tree, oracle):
    dataset = robustness.image_folder(tree({"tench/a.png": 0, "goldfish/b.png": 0, "goldfish/c.png": 1}))
    scores = robustness.zero_shot(oracle, dataset, "{}")
    assert scores.set_index("item").score.to_dict() == {"goldfish/b.png": 0, "goldfish/c.png": 1, "tench/a.png": 1}
    assert (scores.score.dtype, set(scores.origin), scores.path.tolist()) == (float, {"measured"}, dataset.paths)
    assert vb.summarize(scores, by="label").estimate.tolist() == [0.5, 1]


def test_chunks_do_not_change_the_table(fish, oracle, monkeypatch):
    whole = robustness.zero_shot(oracle, fish, ["{}", "a {}"])
    monkeypatch.setattr(scoring, "CHUNK", 4)
    monkeypatch.setattr(scoring, "PROMPT_CHUNK", 1)
    pd.testing.assert_frame_equal(robustness.zero_shot(oracle, fish, ["{}", "a {}"]), whole)


@pytest.mark.parametrize("templates", ["a photo", [], ["{}", "a {c}"], [None]])
def test_a_template_needs_a_place_for_the_name(fish, oracle, templates):
    with pytest.raises(InputError, match="template needs"):
        robustness.zero_shot(oracle, fish, templates)


@pytest.mark.parametrize(
    ("templates", "own", "other"),
    [([], ("{}",), ("a photo of a {}",)), (None, ("{}",), None), ("my {}", ("my {}",), ("my {}",))],
)
def test_a_datasets_own_templates_win_unless_the_user_sets_some(tree, tmp_path, templates, own, other):
    export = write_export(tmp_path / "pets", ["cat", "dog"], [0, 1], tree({"a.png": 1}) / "a.png")
    experiment = robustness.load_experiment([export, "shapes_filled"], templates=templates)
    assert [test.templates for test in experiment.tests] == [own, other]
    assert ("`templates` replaces them" if templates else "they are used") in experiment.notes[0]


def test_an_unreadable_image_is_named_or_skipped_and_counted(fish, oracle, tmp_path):
    (tmp_path / "tree/n01440764/1.png").write_bytes(b"not an image")
    with pytest.raises(InputError, match=r"1\.png.*skip_unreadable=True"):
        robustness.zero_shot(oracle, fish, "{}")
    with pytest.warns(UserWarning, match=r"Skipped 1 .*1\.png"):
        predictions = robustness.zero_shot(oracle, fish, "{}", skip_unreadable=True)
    row = robustness.accuracy(predictions).iloc[0]
    assert (row.accuracy, row.n, row.skipped, row.partial) == (1, 5, 1, False)


@pytest.mark.parametrize(("pooling", "winner"), [("max", "pair"), ("mean", "single")])
def test_a_classifiers_probabilities_pool_within_a_class(tree, pooling, winner):
    classes = (Category("pair", ("pair",), (1, 2)), Category("single", ("single",), (3,)))
    dataset = Dataset("d", classes, (Example("a", str(tree({"a.png": 0}) / "a.png"), 0),), pooling=pooling)
    model = Classifier({0: dict(zip((1, 2, 3), np.log([0.5, 0.1, 0.4]), strict=True))})
    row = robustness.zero_shot(model, dataset).iloc[0]
    assert row.prediction == winner
    assert row.confidence == pytest.approx(0.5 / 0.9 if pooling == "max" else 0.4 / 0.7)


def test_a_classifier_needs_imagenet_classes_and_finite_logits(fish, tree):
    with pytest.raises(InputError, match="knows only ImageNet's classes"):
        robustness.zero_shot(Classifier({0: {}}), robustness.image_folder(tree({"a/a.png": 0, "b/b.png": 0}, "own")))
    for broken in (np.nan, np.inf):
        with pytest.raises(InputError, match="gave NaN"):
            robustness.zero_shot(Classifier({0: {1: broken}, 1: {}}), fish)


def test_an_ensemble_mixes_logits(fish):
    a = Classifier({0: {0: 3, 1: 0}, 1: {0: 1, 1: 0}}, "a")  # sure and right on tench, unsure and wrong on goldfish
    b = Classifier({0: {0: 0, 1: 1}, 1: {0: 0, 1: 3}}, "b")
    path = on(fish).mix([a, b])
    assert path.accuracy.tolist() == [0.5] * 3 + [1] * 5 + [0.5] * 3  # both are right from a weight of 1/4 to 3/4
    assert path.weight.tolist() == pytest.approx(np.arange(11) / 10) and set(path.path) == {"Outputs of a to b"}
    with pytest.raises(InputError, match="Give two models"):
        on(fish).mix([a, b, a])


def test_an_ensemble_skips_an_unreadable_image_once(fish, oracle, tmp_path):
    (tmp_path / "tree/n01440764/1.png").write_bytes(b"not an image")
    with pytest.warns(UserWarning, match="Skipped 1") as caught:
        path = Experiment([fish], [], [], [fish], ["{}"], skip_unreadable=True).mix([oracle, oracle])
    assert (len(caught), set(path.n), set(path.skipped), set(path.accuracy)) == (1, {5}, {1}, {1})


def test_measured_models_are_ensembled_without_decoding_an_image(tiny_model, monkeypatch):
    dataset = robustness.load_dataset("shapes_outline")
    alone = robustness.zero_shot(tiny_model, dataset, TEMPLATE).correct.mean()
    monkeypatch.setattr("PIL.Image.open", lambda *_: pytest.fail("an image was decoded again"))
    assert on(dataset, [TEMPLATE]).mix([tiny_model, tiny_model]).accuracy.tolist() == [alone] * 11


@pytest.mark.slow
def test_class_lists_statistics_and_plots_need_no_torch():
    code = """
import sys
from vlmbook import robustness as r
from vlmbook.datasets import imagenet
imagenet.labels(), imagenet.templates()
study = r.load_comparison()
r.describe_robustness(study), r.plot_scatter(study.own, **study.axes)
print(sorted({"torch", "timm", "open_clip", "transformers"} & set(sys.modules)))
"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "[]\n"


@pytest.mark.parametrize(
    ("dataset", "stock"),
    [
        ("imagenet_samples", 0.859),
        ("geirhos_edges", 0.906),
        ("geirhos_silhouettes", 0.825),
        ("geirhos_cue_conflict", 0.381),
    ],
)
def test_recorded_siglip2_agrees_with_stock_transformers(dataset, stock):
    accuracies = robustness.accuracy(vb.recorded("predictions")).set_index(["model", "dataset"])
    assert accuracies.accuracy["siglip2-base", dataset] == pytest.approx(stock, abs=0.02)


@pytest.mark.slow
@pytest.mark.parametrize("spec", ["siglip2-base", "siglip-base", "timm:resnet18.a1_in1k"])
def test_recorded_rows_measure_the_same_again(mirror, spec):
    dataset = robustness.load_dataset("geirhos_cue_conflict").sample(4)
    try:
        again = robustness.zero_shot(vb.load_model(spec, precision="float32"), dataset, TEMPLATE)
    except vb.Unreachable as error:
        pytest.skip(str(error))
    both = again.merge(vb.recorded("predictions"), on=["model", "dataset", "image"])
    assert len(both) == 4
    assert both.prediction_x.tolist() == both.prediction_y.tolist()
    np.testing.assert_allclose(both.confidence_x, both.confidence_y, atol=2e-3)


@pytest.mark.parametrize("width", [101, 1001, 21_843])
def test_a_classifier_of_other_classes_is_refused(fish, width):
    model = Classifier({})
    model.classify = lambda paths, border: np.zeros((len(paths), width))
    with pytest.raises(InputError, match=f"has {width:,} outputs"):
        robustness.zero_shot(model, fish)


def test_any_object_that_embeds_is_a_model(fish, oracle):
    class Plain:
        name = "plain"

        def embed_images(self, paths):
            return 3 * oracle.embed_images(paths)

        def embed_texts(self, texts):
            return oracle.embed_texts(texts).tolist()

    assert robustness.zero_shot(Plain(), fish, "{}").correct.all()
    assert set(on(fish, ["{}"]).mix([oracle, Plain()]).accuracy) == {1}


def test_a_classifier_of_ones_own_classes_is_matched_by_name(tree, fish):
    pets = robustness.image_folder(tree({"Guinea_pig/a.png": 0, "dog/b.png": 1}, "pets"))
    model = Classifier({})
    model.classify = lambda paths, border: np.array([[0, 9, 1], [2, 9, 1]], float)
    model.classes = ("dog", "horse", "guinea pig")
    assert robustness.zero_shot(model, pets).correct.tolist() == [True, True]
    model.classes = ("dog", "horse", "cat")
    with pytest.raises(scoring.UnknownClasses, match="no output for 'Guinea_pig'"):
        robustness.zero_shot(model, pets)
    model.classes, model.classify = None, lambda paths, border: np.eye(2)[[index_shown(path, 0) for path in paths]]
    with pytest.warns(UserWarning, match="read in the order of the classes: 'tench', 'goldfish'"):
        assert robustness.zero_shot(model, fish).correct.all()


def test_a_generative_model_ranks_names_and_brings_its_blind_self(generative_spec, fish):
    seeing = vb.load_model(generative_spec, "cpu", "float32")
    both = on(fish).classify(seeing)
    predictions, guesses = both[:6], both[6:]
    best = seeing.score_names(fish.paths, ["tench", "goldfish"]).argmax(axis=1)
    assert predictions.prediction.tolist() == [["tench", "goldfish"][index] for index in best]
    assert set(predictions.protocol) == {"likelihood of each name"}
    assert (guesses.correct.mean(), guesses.prediction.nunique()) == (0.5, 1)
    study = robustness.load_comparison(both)
    assert {found.model for found in robustness.describe_robustness(study)} == {seeing.name}


class Answerer(Chat):
    name, max_tokens = "answerer", None

    def __init__(self, answer):
        self.answer = answer

    def _identity(self):
        return self.answer.__name__

    def _send(self, pending, resuming):
        return {key: self.answer(parts_of(messages[0])[0]["path"]) for key, messages in pending.items()}


def test_a_chat_model_answers_multiple_choice_and_a_failure_is_no_miss(fish, cache):
    def knows(path):
        return Reply(["tench", "goldfish"][index_shown(path, 0)], "stop")

    def fails(path):
        return ChatFailure("the server is away")

    predictions = robustness.zero_shot(Answerer(knows), fish)
    assert (predictions.correct.all(), set(predictions.protocol)) == (True, {"multiple choice"})
    with pytest.raises(InputError, match="no answer for 6 images of tree: the server is away"):
        robustness.zero_shot(Answerer(fails), fish)


def test_the_rank_counts_the_classes_ahead_and_the_first_wins_a_tie(monkeypatch):
    monkeypatch.setattr(scoring, "_CELLS_IN_CACHE", 100)
    logits = np.random.default_rng(0).integers(4, size=(200, 9)).astype(np.float32)
    targets = np.arange(200) % 9
    best, rank = scoring.ranked(logits, targets)[["best", "rank"]].to_numpy().T
    order = np.argsort(-logits, axis=1, kind="stable")
    assert (best == order[:, 0]).all() and (order[np.arange(200), rank - 1] == targets).all()
    np.testing.assert_allclose(scoring.ranked(logits, targets).confidence, softmax(logits, 1).max(1), rtol=1e-5)
