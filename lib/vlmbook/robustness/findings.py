"""What a comparison says of each of the user's models."""

import pandas as pd

from vlmbook import stats
from vlmbook.datasets.names import AVERAGE, BLIND, title
from vlmbook.robustness.comparison import Comparison
from vlmbook.robustness.effects import effective_robustness
from vlmbook.robustness.trends import are_probes, trend_points
from vlmbook.stats.estimates import MATTERS
from vlmbook.stats.findings import describe
from vlmbook.stats.slices import slices
from vlmbook.stats.verbs import compare, summarize

STUDY = "robustness"


def describe_robustness(study: Comparison) -> list[stats.Finding]:
    """Findings on the user's models, those against their peers first.

    The peers are published CLIP models where the test sets have some, and otherwise `study.rivals`, image by image.
    Then comes each model's effective robustness or, where the baseline supports none, what it loses on each shift.
    With one test set, it is the model's accuracy and its weakest classes instead.
    """
    own, found = study.own[study.own.source != BLIND], list[stats.Finding]()
    if study.peers:
        peers = study.population[study.population.source != "Other"]  # such as those tuned further, on COCO
        heights = effective_robustness(own, peers, leave_one_out=True, **study.axes)
        found += _heights(heights, study, study.peers).values()
    if len(study.rivals) > 1:
        found += describe(compare(study.scores, study.rivals[0], study.rivals[1:]), items="images", study="comparison")
    effects = effective_robustness(own, study.baseline, leave_one_out=True, **study.axes)
    stated = _heights(effects, study, "linear probes" if are_probes(study.baseline) else "the baseline's models")
    found += stated.values()
    for model, rows in own[~own.model.isin(stated)].groupby("model", sort=False):
        notes = effects.note[effects.model == model]
        found += [_losses(rows, study, notes.iloc[-1])] if len(notes) else _alone(rows, study)
    return found


def _heights(effects: pd.DataFrame, study: Comparison, others: str) -> dict[str, stats.Finding]:
    """For each model that has an estimate, the clearest first: that on the shifts' average, or else on the first."""
    known, found = effects.dropna(subset="estimate"), {}
    average_first = known.sort_values("dataset", key=lambda shifts: shifts != AVERAGE, kind="stable")
    for _, row in average_first.drop_duplicates("model").sort_values("p", kind="stable").iterrows():
        on = f"across {len(study.shifts)} shifts" if row.dataset == AVERAGE else f"on {title(row.dataset)}"
        rivals = f"{others} of its accuracy on {title(study.reference)}"
        n, items = (row.n, "images") if pd.notna(row.n) else (row.baseline_models, "baseline models")
        found[row.model] = stats.finding(
            STUDY,
            row.model,
            stats.Estimate(row.estimate, row.lower, row.upper, int(n), row.p_holm),
            question=f"whether {row.model} is more robust {on} than {rivals}",
            above=f"{row.model} is more robust {on} than {rivals},",
            below=f"{row.model} is less robust {on} than {rivals},",
            level=f"{row.model} is as robust {on} as {rivals}",
            items=f"{items}, a part of the data" if row.partial else items,
            matters=MATTERS["share"],
            comparisons=len(known),
            remedy="Such models differ that much among themselves, so it takes a baseline of models more like it.",
        )
    return found


def _losses(own: pd.DataFrame, study: Comparison, obstacle: str) -> stats.Finding:
    """One model's drop to each shift, from the reference on the same classes where that was measured."""
    model, sizes, references = own.model.iloc[0], dict[str, list[str]](), set()
    for shift in study.shifts:
        reference = study.reference_for(shift, own)
        for row in trend_points(own, shift, reference=reference).itertuples():
            drop = row.reference - row.shifted
            size = f"{stats.signed(100 * abs(drop))} points"
            if pd.notna(row.reference_n + row.shifted_n):
                lower, upper = stats.difference_interval(row.reference, row.reference_n, row.shifted, row.shifted_n)
                estimate = stats.Estimate(drop, float(lower), float(upper), int(row.shifted_n))
                size = (estimate if drop >= 0 else -estimate).stated("images")
            sizes.setdefault("loses" if drop >= 0 else "gains", []).append(f"{size} on {title(shift)}")
            references.add(reference)
    start = title(study.reference) + ("" if references == {study.reference} else " of the same classes")
    changes = " and ".join(f"{verb} {', '.join(each)}" for verb, each in sizes.items())
    text = f"Against {start}, {model} {changes}. Cannot tell whether that is unusual, since {obstacle}."
    return stats.Finding(STUDY, model, text, conclusive=False)


def _alone(own: pd.DataFrame, study: Comparison) -> list[stats.Finding]:
    """One model that has no pair of accuracies: those that it has, its weakest classes, and what they are taken for."""
    model = own.model.iloc[0]
    if len(scores := study.scores[study.scores.model == model]):
        values = summarize(scores)
    else:
        lower, upper = stats.exact_interval(own.accuracy, own.n)
        values = own[["model"]].assign(dataset=own.dataset.map(title), estimate=own.accuracy)
        values = values.assign(lower=lower, upper=upper, n=own.n)
    found = describe(values, items="images", measure="gets", study=STUDY)
    if (scores.score == 0).any() and "prediction" in scores:
        found += describe(slices(scores, "label").query("estimate < 0"), items="images", study=STUDY)[:1]
        confusions = scores[scores.score == 0].value_counts(["label", "prediction"], sort=True).head(3)
        pairs = [f"{label} for {prediction} ({count:,})" for (label, prediction), count in confusions.items()]
        found.append(stats.Finding(STUDY, model, f"{model} most often takes {', '.join(pairs)}.", conclusive=True))
    return found
