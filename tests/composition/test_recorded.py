import pytest
import yaml

import vlmbook as vb
from vlmbook import composition
from vlmbook.data.files import bundled

TABLES = [f"composition_{name}" for name in ("results", "blind", "balanced", "photos", "photos_blind", "wording")]


def test_the_default_runs_trials_are_among_those_of_every_recorded_model(tri_he):
    profile = yaml.safe_load((bundled("notebooks") / "figures.yml").read_text())["default"]["30_score_captions"]
    trials = composition.write_trials(tri_he, profile["graphs"]["tri_he"], **profile.get("options", {}))
    found = composition.with_text(vb.recorded("composition_photos"), trials)
    assert found.groupby("model").size().tolist() == [len(trials)] * 3 and trials.image.nunique() <= 125


@pytest.mark.slow
@pytest.mark.parametrize("name", TABLES)
def test_every_recorded_trial_is_written_again_with_its_photo(name, tri_he):
    """If this fails, a design has changed. Users' stored results need it, so make the change a new version."""
    recorded = vb.recorded(name)
    found = composition.with_text(recorded)
    assert len(found) == len(recorded) == found.caption.count() == found.path.count()


def test_without_the_photos_every_row_is_kept(monkeypatch, cache):
    monkeypatch.delenv("VLMBOOK_MIRROR", raising=False)
    recorded = vb.recorded("composition_wording")
    assert composition.with_text(recorded).item.equals(recorded.item)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["siglip2-base", "siglip-base", "smolvlm-256m-untiled", "openai-community/gpt2"])
def test_a_few_rows_measure_the_same_again(tri_he, name):
    is_blind = "gpt2" in name
    if is_blind:
        trials = composition.write_trials(tri_he, 1, design="paper", levels=["OA", "OR", "OAR"])
    else:
        trials = composition.write_trials(tri_he, 1).head(2)
    try:
        model = name if is_blind else vb.load_model(name, precision="float32")
        again = (composition.score_blind if is_blind else composition.score)(model, trials)
    except vb.Unreachable as error:
        pytest.skip(str(error))
    recorded = vb.recorded("composition_blind" if is_blind else "composition_photos").query("model == @name")
    assert again.margin.tolist() == pytest.approx(recorded.set_index("item").margin[again.item].tolist(), abs=1e-3)


@pytest.mark.parametrize("name", TABLES)
def test_recorded_tables_hold_ids_and_numbers(name):
    names = {"dataset", "model", "image", "level", "setting", "skill", "ladder", "adds", "protocol"}
    assert set(vb.recorded(name).select_dtypes(exclude=["number", "bool"])) <= names | {"item", "cluster", "origin"}
