"""Score trials with a model, or with one that never sees the image."""

import math
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from vlmbook import data, stats
from vlmbook.composition.marks import unmarked
from vlmbook.composition.recalls import recall
from vlmbook.composition.tables import BOX, TIE, checked, flattened, scored, with_chosen, with_partners
from vlmbook.data.files import PathLike
from vlmbook.data.results import stamp
from vlmbook.errors import InputError, listed
from vlmbook.models import GenerativeModel, load_language_model
from vlmbook.models.conversations import Chat
from vlmbook.models.loading import as_model, score_and_flag
from vlmbook.models.multiple_choice import MultipleChoice

FIRST_IMAGES = 30  # that are scored towards a `width`
MOST_GROWTH = 2  # from one step to the next, since a forecast from few images is rough
_TRIALS_AT_ONCE, _CROPS_AT_ONCE = 20_000, 2_000

Scoring = Callable[[pd.DataFrame], pd.DataFrame]  # trials to their results, under the same index


def score(
    model: Any,
    trials: pd.DataFrame,
    *,
    skip_unreadable: bool = False,
    marks: PathLike | None = None,
    width: float | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """Scores: the trials, each with how the model did on it. Trials with no `path` name their picture in `image`.

    model: one from `load_model`, a chat model, or any object with a `name` and `score_pairs(paths, texts)`.
    marks: a file from `review`. The trials that it marks are left out, and counted in `marked_bad`.
    width: take images in a random order, by `seed`, until every skill's recall is known to ± so many points.

    `score` is 1, and `correct` true, if the caption scored above every negative. `margin` is its lead over the best,
    whose place is `rival`. `beaten` is the share that scored below it, and `chosen` the text that won.
    """
    scorer: Any = as_model(model)
    trials = checked(trials, [])
    if "path" not in trials and "image" in trials:
        trials = trials.assign(path=trials.image.map(str))
    if "path" in trials and trials.path.isna().any():
        raise InputError("These trials have no pictures. Read them again with images=, the folder that holds those.")
    if skip_unreadable and (unreadable := data.unreadable_images(map(Path, trials.path.unique()))):
        names = listed((path.name for path in unreadable), quote=False)
        warnings.warn(f"Skipped the trials of {len(unreadable):,} unreadable images: {names}.", stacklevel=2)
        trials = trials[~with_partners(trials, trials.path.isin(list(map(str, unreadable))))]
        trials = trials.assign(skipped=len(unreadable))
    trials = unmarked(_valid(checked(trials, ["path"])), marks)
    scoring = partial(_results, partial(_choices if isinstance(scorer, MultipleChoice) else _pairs, scorer))
    return stamp(scored(scoring(trials) if width is None else _until(scoring, trials, width, seed)))


def score_blind(language_model: Any, trials: pd.DataFrame, *, marks: PathLike | None = None) -> pd.DataFrame:
    """Scores with no image. A language model, or the hub's name for one, picks the text with the lowest perplexity.

    A generative or chat model takes the trials by its own rule, as "NAME, no image". `perplexity` is the caption's,
    and `hardest` that of the negative nearest to it.
    """
    trials = unmarked(_valid(trials), marks)
    model: Any = load_language_model(language_model) if isinstance(language_model, str) else language_model
    model = MultipleChoice(model) if isinstance(model, Chat) else model
    if isinstance(model, MultipleChoice):
        return stamp(scored(_results(partial(_choices, model.blind), trials).assign(perplexity=np.nan, hardest=np.nan)))
    if not hasattr(model, "perplexity"):
        name = getattr(model, "name", type(model).__name__)
        raise InputError(f"{name} cannot score a text with no image. Use a language model or a generative model.")
    return stamp(scored(_results(partial(_perplexities, model), trials)))


def _valid(trials: pd.DataFrame) -> pd.DataFrame:
    trials, limit = checked(trials, ["caption", "negatives"]), data.MAX_CAPTION_CHARS
    for row, (caption, negatives) in enumerate(zip(trials.caption.tolist(), trials.negatives.tolist(), strict=True)):
        if not isinstance(negatives, list | tuple | np.ndarray) or not len(negatives):
            raise InputError(f"Trial {row} has no list of negatives, but {negatives!r:.60}. Give it one or more.")
        if not all(isinstance(text, str) and len(text) <= limit for text in (caption, *negatives)):
            raise InputError(f"Trial {row} has a caption that is not text of at most {limit:,} characters. Mend it.")
    return trials.assign(image=trials.get("image", trials.get("path", trials.caption)))


def _results(scoring: Scoring, trials: pd.DataFrame) -> pd.DataFrame:
    """A trial with several true captions is taken with each, and does as well as its worst."""
    if "paraphrases" not in trials:
        return scoring(trials)
    more = [list(each) if pd.api.types.is_list_like(each) else [] for each in trials.paraphrases]
    truths = pd.Series([[first, *rest] for first, rest in zip(trials.caption, more, strict=True)], trials.index)
    each = trials.assign(caption=truths, truths=truths.map(len)).explode("caption")
    results = scoring(each.reset_index(names="_trial"))
    answered = results[results.groupby("_trial").margin.transform("size") == results.truths]
    worst = answered.loc[answered.groupby("_trial").margin.idxmin()].set_index("_trial")
    chance = [1 / math.comb(row.truths + row.choices - 1, row.truths) for row in worst.itertuples()]
    return worst.drop(columns="truths").assign(caption=trials.caption, chance=chance).rename_axis(None)


def _pairs(model: Any, trials: pd.DataFrame) -> pd.DataFrame:
    parts, step = [], _CROPS_AT_ONCE if BOX[0] in trials else _TRIALS_AT_ONCE
    for start in range(0, len(trials), step):
        some = trials.iloc[start : start + step]
        texts, owners = flattened(some)
        with _pictures(some) as paths:
            scores, cut = score_and_flag(model, paths[owners].tolist(), texts)
        parts.append(_outcomes(some, model.name, scores, owners).assign(truncated=np.bincount(owners, cut) > 0))
    results = pd.concat(parts)
    return results.assign(protocol=model.protocol) if isinstance(model, GenerativeModel) else results


@contextmanager
def _pictures(trials: pd.DataFrame) -> Iterator[np.ndarray]:
    """The path of each trial's picture or, where it has a box, of a crop that lasts as long as the block."""
    paths = trials.path.to_numpy(object).copy()
    with tempfile.TemporaryDirectory() as folder:
        boxes = trials.groupby(["path", *BOX]).indices if set(BOX) <= set(trials) else {}
        for number, ((path, x, y, width, height), rows) in enumerate(boxes.items()):
            if min(width, height) < 1:
                raise InputError(f"A box on {path} is empty. Give it a width and a height in pixels.")
            paths[rows] = crop = str(Path(folder, f"{number}.png"))
            data.open_image(path).crop((x, y, x + width, y + height)).save(crop, compress_level=1)
        yield paths


def _choices(model: MultipleChoice, trials: pd.DataFrame) -> pd.DataFrame:
    """A chat model's scores are shares of its picks. It also gets `picked_first`, `picked_last` and `unanswered`."""
    trials = trials.reset_index(drop=True)
    options = [[caption, *negatives] for caption, negatives in zip(trials.caption, trials.negatives, strict=True)]
    with _pictures(trials if model.sees else trials[[]].assign(path="")) as paths:
        choices = model.choose(paths.tolist(), options)
    unanswered = with_partners(trials, pd.Series(~choices.answered))
    if unanswered.any():
        why = f"Most often: {choices.answers.problem.mode()[0].rstrip('.')}"
        if unanswered.all():
            raise InputError(f"{model.name} answered none of the {len(trials):,} trials. {why}.")
        warnings.warn(f"Left out {unanswered.sum():,} trials that {model.name} did not answer. {why}.", stacklevel=4)

    picks = choices.answers.dropna(subset="position")
    ends = pd.DataFrame({"picked_first": picks.position == 1, "picked_last": picks.position == picks.options})
    kept = trials[~unanswered].join(ends.astype(float).groupby(picks["item"]).mean())
    results = _outcomes(kept, model.name, np.concatenate([choices.scores[i] for i in kept.index]), flattened(kept)[1])
    return results.assign(truncated=False, protocol=model.protocol, unanswered=unanswered.sum())


def _perplexities(model: Any, trials: pd.DataFrame) -> pd.DataFrame:
    texts, owners = flattened(trials)
    perplexities = np.asarray(model.perplexity(texts), dtype=float)
    if isinstance(model, GenerativeModel):
        blind = model.blind
        results = _outcomes(trials, blind.name, blind.score_texts(texts), owners).assign(protocol=blind.protocol)
    else:
        results = _outcomes(trials, model.name, -np.log(perplexities), owners)
    own, negatives = _parted(perplexities, owners)
    nearest = (negatives.value - own[negatives.trial]).abs().groupby(negatives.trial).idxmin()
    return results.assign(perplexity=own, hardest=negatives.value[nearest].to_numpy())


def _parted(values: np.ndarray, owners: np.ndarray) -> tuple[np.ndarray, pd.DataFrame]:
    """Each trial's value for its caption, and a row for each negative."""
    first = np.diff(owners, prepend=-1) > 0
    return values[first], pd.DataFrame({"trial": owners[~first], "value": values[~first]})


def _outcomes(trials: pd.DataFrame, name: str, scores: np.ndarray, owners: np.ndarray) -> pd.DataFrame:
    scores = np.asarray(scores, dtype=float)
    if not np.isfinite(scores).all():
        caption = trials.caption.iloc[owners[np.isfinite(scores).argmin()]]
        raise InputError(f"{name} gave no finite score for {caption!r}. Check its weights, or try float32.")
    own, negatives = _parted(scores, owners)
    lead = own[negatives.trial] - negatives.value
    each = negatives.assign(lead=lead.where(lead.abs() > TIE, 0.0), beaten=lead > TIE).groupby("trial")
    margin, rival = each.lead.min().to_numpy(), each.cumcount()[each.lead.idxmin()].to_numpy()
    results = trials.drop(columns=["item", "chance"], errors="ignore")  # they may be another model's results
    results = results.assign(model=name, correct=margin > 0, margin=margin, beaten=each.beaten.mean().to_numpy())
    results = with_chosen(results.assign(rival=rival, choices=each.size().to_numpy() + 1))
    return results.assign(similarity=own) if "group" in trials else results  # to compare a group's two images


def _until(scoring: Scoring, trials: pd.DataFrame, width: float, seed: int) -> pd.DataFrame:
    """It stops on the intervals' width, and never on what they show. A file's first images may be unlike the rest."""
    if not 0.5 <= width <= 50:
        raise InputError(f"width is {width}. Give the interval's reach in points, from 0.5 to 50: 3 means ± 3.")
    skills = checked(trials, ["skill"], ["skill", "pair"]).skill.nunique()
    clusters = trials.filter(["dataset"]).assign(cluster=trials.get("cluster", trials.image).fillna(trials.image))
    place = clusters.groupby(list(clusters), sort=False).ngroup()
    available, wanted, done, started = place.max() + 1, FIRST_IMAGES, 0, time.monotonic()
    place, parts = place.map(pd.Series(np.random.default_rng(seed).permutation(available))), []
    while True:
        parts.append(scoring(trials[place.between(done, wanted - 1)]))
        done, results = min(wanted, available), pd.concat(parts, ignore_index=True)
        recalls = recall(results[results.setting.isin(["skill", "pair"])] if "setting" in results else results)
        widest = recalls.loc[(recalls.upper - recalls.lower).idxmax()]
        needed = stats.Estimate(widest.recall, widest.lower, widest.upper, done).n_for_margin(width / 100)
        needed = needed if recalls.skill.nunique() == skills else MOST_GROWTH * done  # else one has yet to come up
        forecast = f"± {width:g} points needs about {round(needed * len(results) / done):,} trials on {needed:,} images"
        if needed <= done or done == available:
            break
        if len(parts) == 1:
            minutes = (time.monotonic() - started) / 60 * (min(needed, available) / done - 1)
            print(f"{forecast}, of {available:,} at hand: {math.ceil(minutes):,} more minutes.")
        wanted = min(max(needed, done + FIRST_IMAGES // 3), MOST_GROWTH * done)
    if needed > done:
        warnings.warn(f"The trials ran out after {done:,} images. {forecast}.", stacklevel=3)
    if "unanswered" in results:
        results["unanswered"] = sum(part.unanswered.max() for part in parts)
    return results
