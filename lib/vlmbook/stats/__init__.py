"""Every interval and test, once, as pure functions. All intervals are 95%, and one rule turns them into findings.

statsmodels takes a second to import and a run that only measures never needs it, so each function imports its own.
"""

from vlmbook.stats.bootstrap import bootstrap, percentile_interval, small_sample_factor
from vlmbook.stats.estimates import ALPHA, Estimate, beyond_noise, holm, signed, with_verdicts
from vlmbook.stats.findings import Finding, finding
from vlmbook.stats.lines import Line, fit_line
from vlmbook.stats.means import mean, paired_difference
from vlmbook.stats.proportions import difference_interval, exact_interval, finite_share, lead_over_chance, proportion
from vlmbook.stats.regression import fit_slopes, slopes
from vlmbook.stats.scores import checked_scores, shared_items

__all__ = [
    "ALPHA",
    "Estimate",
    "Finding",
    "Line",
    "beyond_noise",
    "bootstrap",
    "checked_scores",
    "difference_interval",
    "exact_interval",
    "finding",
    "finite_share",
    "fit_line",
    "fit_slopes",
    "holm",
    "lead_over_chance",
    "mean",
    "paired_difference",
    "percentile_interval",
    "proportion",
    "shared_items",
    "signed",
    "slopes",
    "small_sample_factor",
    "with_verdicts",
]
