"""Score photo after photo until the intervals are as narrow as the user wants."""

import math
import time
from collections.abc import Callable

import numpy as np
import pandas as pd

from vlmbook import stats
from vlmbook.composition.analysis.recall import recall
from vlmbook.composition.inputs.tables import checked
from vlmbook.composition.measure.scoring import Candidate, score
from vlmbook.data.files import PathLike
from vlmbook.data.results import stamp
from vlmbook.errors import InputError

FIRST_IMAGES = 30
MOST_GROWTH = 2  # from one step to the next, since a forecast from few images is rough


def score_until(
    model: Candidate,
    trials: pd.DataFrame,
    width: float | None,
    *,
    marks: PathLike | None = None,
    seed: int = 0,
    say: Callable[[str], None] = print,
) -> pd.DataFrame:
    """`score` on the trials of more and more images, until every skill's recall is known to ± `width` points.

    After the first few images it says how many trials and minutes that should take, and at the end whether it got
    there. It stops on the intervals' width, and never on what they show. With no `width`, all are scored.
    Images are taken in a seeded random order, since a file's first ones may be unlike the rest.
    """
    if width is None:
        return score(model, trials, marks=marks)
    if not 0.5 <= width <= 50:
        raise InputError(f"width is {width}. Give the interval's reach in points, from 0.5 to 50: 3 means ± 3.")
    trials = checked(trials, ["image", "skill"], "composition.skill_trials")
    skills = checked(trials, [], "composition.skill_trials", ["skill", "pair"]).skill.nunique()
    place = trials.groupby([key for key in ("dataset", "image") if key in trials], sort=False).ngroup()
    available, wanted = place.max() + 1, FIRST_IMAGES
    place = place.map(pd.Series(np.random.default_rng(seed).permutation(available)))
    parts: list[pd.DataFrame] = []
    done, started = 0, time.monotonic()
    while True:
        parts.append(score(model, trials[place.between(done, wanted - 1)], marks=marks))
        done = min(wanted, available)
        results = _joined(parts)
        needed, reach = _images_needed(results, done, width, skills)
        forecast = f"about {round(needed * len(results) / done):,} trials on {needed:,} images"
        if needed <= done or done == available:
            break
        if len(parts) == 1:
            minutes = (time.monotonic() - started) / 60 * (min(needed, available) / done - 1)
            say(f"± {width:g} points needs {forecast}, of {available:,} at hand: {math.ceil(minutes):,} more minutes.")
        wanted = min(max(needed, done + FIRST_IMAGES // 3), MOST_GROWTH * done)

    outcome = f"{results.model.iloc[0]}'s recalls are known to ± {reach:.1f} points from {done:,} images"
    say(f"{outcome}." if needed <= done else f"The trials ran out. {outcome}, and ± {width:g} needs {forecast}.")
    return stamp(results)


def _joined(parts: list[pd.DataFrame]) -> pd.DataFrame:
    """Counts of what was left out add up over the parts."""
    results = pd.concat(parts, ignore_index=True)
    for count in results.columns.intersection(["unanswered", "marked_bad"]):
        results[count] = sum(part[count].iloc[0] for part in parts)
    return results


def _images_needed(results: pd.DataFrame, images: int, width: float, skills: int) -> tuple[int, float]:
    """How many images in all would do, and the reach of the widest interval so far, in points."""
    asked = results[results.setting.isin(["skill", "pair"])] if "setting" in results else results
    if asked.skill.nunique() < skills:  # one has yet to come up
        return MOST_GROWTH * images, 50
    recalls = recall(asked)
    widest = recalls.loc[(recalls.upper - recalls.lower).idxmax()]
    estimate = stats.Estimate(widest.recall, widest.lower, widest.upper, images)
    return estimate.n_for_margin(width / 100), 50 * (widest.upper - widest.lower)
