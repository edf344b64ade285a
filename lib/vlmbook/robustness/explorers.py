"""Explorers for a notebook. Both answer from tables alone."""

from collections.abc import Mapping, Sequence
from functools import cache, partial

import pandas as pd

from vlmbook.data import as_list, select
from vlmbook.data.selection import ALL
from vlmbook.datasets.names import AVERAGE, SHIFTS, title
from vlmbook.display import theme
from vlmbook.display.charts import Axis, Chart
from vlmbook.display.explore import Choice, explorer
from vlmbook.robustness.analysis.effects import above_trend, baseline_models
from vlmbook.robustness.analysis.points import MIN_FAMILY, complete, families, finite, fittable, pairs, trend_of
from vlmbook.robustness.analysis.predictions import confident_errors
from vlmbook.robustness.analysis.trends import SCALES, Trend, enough_for_trend
from vlmbook.robustness.plots.predictions import error_cards
from vlmbook.robustness.plots.scatter import NAMED, NOTHING
from vlmbook.stats import Estimate

_NO_BASELINE = "(none)"


def explore_trends(
    accuracies: pd.DataFrame,
    baselines: Mapping[str, pd.DataFrame],
    shifts: Sequence[str] = SHIFTS,
    *,
    reference: str = "imagenet",
    highlight: pd.DataFrame | None = None,
    predictions: pd.DataFrame | None = None,
) -> None:
    """One panel of the scatter. Choose the shift, scale, sources and baseline. Hover to name a model, and click on it.

    A click gives the model's effective robustness and the images that it gets wrong, where those are known: from its
    `predictions`, or from the `mistakes` that `probe_results` kept. The models in `highlight` are starred.
    """
    table, own = complete(accuracies), complete(NOTHING if highlight is None else highlight)
    table = table[~table.model.isin(own.model)]
    bases = {name: pd.DataFrame(baseline_models(base)) for name, base in baselines.items()}
    by_image = None if predictions is None else pd.DataFrame(predictions)
    shifts = as_list(shifts)

    @cache
    def baselines_for(shift: str) -> list[str]:
        return [name for name, base in bases.items() if len(pairs(base, shift, reference))] or [_NO_BASELINE]

    @cache
    def cloud_on(shift: str, scale: str) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, Trend]]:
        cloud, stars = (_placed(each, shift, reference, scale) for each in (table, own))
        trends = {source: trend_of(models, scale) for source, models in families(cloud, scale, MIN_FAMILY).items()}
        return cloud, stars, trends

    @cache
    def baseline_on(name: str, shift: str, scale: str) -> tuple[pd.DataFrame, Trend | None]:
        points = _placed(bases.get(name, NOTHING), shift, reference, scale)
        fitted = fittable(points, scale)
        return points, trend_of(fitted, scale) if enough_for_trend(fitted.reference) else None

    def view(shift: str, scale: str, baseline: str, sources: Sequence[str] = ()) -> Chart:
        cloud, stars, trends = cloud_on(shift, scale)
        base, trend = baseline_on(baseline, shift, scale)

        def opens(point: pd.Series) -> list[object]:
            datasets = [name for name in shifts if name != AVERAGE] if shift == AVERAGE else [shift]
            errors = _errors(point.model, datasets, by_image, bases.get(baseline, NOTHING))
            return [_summary(point, shift, reference, trend, base), *errors]

        chart = Chart(*(Axis(f"{title(name)}, top-1", scale, percent=True) for name in (reference, shift)))
        draw = partial(chart.points, x="x", y="y", name="model", hover="source", opens=opens)
        draw(base, label=baseline, colour=theme.GREY, marker="dot")
        if trend:
            x = trend.grid()
            chart.line(x, trend.predict(x), *trend.prediction(x), label=baseline, colour=theme.GREY)
        draw(cloud[cloud.source.isin(sources)], by="source")
        for source in filter(trends.__contains__, sources):
            x = trends[source].grid()
            chart.line(x, trends[source].predict(x), *trends[source].band(x), label=source)
        named_by = "model" if len(stars) <= NAMED else "source"
        return draw(
            stars,
            by=named_by,
            marker="star",
            left="reference_lower",
            right="reference_upper",
            lower="shifted_lower",
            upper="shifted_upper",
        )

    explorer(
        view,
        shift=Choice(shifts, list(map(title, shifts))),
        scale=list(SCALES),
        **({"sources": set(table.source)} if len(table) else {}),
        baseline=lambda shift, **_: baselines_for(shift),
    )


def _placed(table: pd.DataFrame, shift: str, reference: str, scale: str) -> pd.DataFrame:
    points = pairs(table, shift, reference)
    return points.assign(x=finite(points, "reference", scale), y=finite(points, "shifted", scale))


def _summary(point: pd.Series, shift: str, reference: str, trend: Trend | None, baseline: pd.DataFrame) -> str:
    text = f"{point.model}: {point.reference:.1%} on {title(reference)}, and {point.shifted:.1%} on {title(shift)}."
    if trend is None:
        return text
    [height] = above_trend(point.to_frame().T.infer_objects(), trend, baseline).itertuples()
    estimate = Estimate(height.effective_robustness, height.lower, height.upper)
    outside = " It is outside the baseline's range." if height.extrapolated else ""
    return f"{text} Effective robustness, in points: {estimate.text()}.{outside}"


def _errors(model: str, datasets: list[str], predictions: pd.DataFrame | None, baseline: pd.DataFrame) -> list[object]:
    """How many images a model gets wrong, and their cards."""
    images = NOTHING if predictions is None else predictions[predictions.dataset.isin(datasets)]
    if len(own := images[images.model == model]):
        return _wrong(own)
    probe = baseline[(baseline.model == model) & baseline.dataset.isin(datasets)]
    if probe.empty or images.empty or "mistakes" not in probe:
        return ["Its answers for single images are not known, so there are none to show."]
    listed = probe[["dataset", "mistakes", "mistaken_for"]].explode(["mistakes", "mistaken_for"])
    listed = listed.rename(columns={"mistakes": "image", "mistaken_for": "prediction"})
    rows = listed.merge(images.filter(["dataset", "image", "label", "path"]).drop_duplicates(["dataset", "image"]))
    wrong = round(((1 - probe.accuracy) * probe.n).sum())
    kept = f" {len(rows):,} of them were kept." if len(rows) < wrong else ""
    return [f"{wrong:,} of {probe.n.sum():,.0f} images are wrong.{kept}", error_cards(rows)]


def _wrong(rows: pd.DataFrame) -> list[object]:
    errors = confident_errors(rows, n=len(rows))
    return [f"{len(errors):,} of {len(rows):,} images are wrong.", error_cards(errors)]


def explore_errors(predictions: pd.DataFrame) -> None:
    """From a model, a dataset and a class to all the images that it gets wrong, the most confident first."""
    table = pd.DataFrame(predictions)  # without its provenance, which pandas would copy at every step

    @cache
    def run(model: str, dataset: str) -> pd.DataFrame:
        return table[(table.model == model) & (table.dataset == dataset)]

    def datasets(model: str) -> Choice:
        own = table[table.model == model].groupby("dataset", sort=False).correct.mean()
        return Choice(list(own.index), list(map(title, own.index)), start=own.idxmin())

    def labels(model: str, dataset: str) -> list[str]:
        rows = run(model, dataset)
        errors = (~rows.correct).groupby(rows.label).sum()
        return [ALL, *errors[errors > 0].sort_values(ascending=False, kind="stable").index]

    def view(model: str, dataset: str, label: str) -> list[object]:
        return _wrong(select(run(model, dataset), label=label))

    explorer(view, model=list(table.model.unique()), dataset=datasets, label=labels)
