"""Every interval and test, once, as pure functions. All intervals are 95%, and one rule turns them into findings.

statsmodels takes a second to import and a run that only measures never needs it, so each function imports its own.
"""

# The names that are not in `__all__` are for the rest of the library.
# ruff: noqa: F401
from vlmbook.stats.bootstrap import bootstrap, small_sample_factor
from vlmbook.stats.estimates import ALPHA, Estimate, beyond_noise, holm, signed, with_verdicts
from vlmbook.stats.findings import Finding, finding
from vlmbook.stats.lines import Line, fit_line
from vlmbook.stats.means import mean, paired_difference
from vlmbook.stats.proportions import difference_interval, exact_interval, finite_share, proportion
from vlmbook.stats.regression import fit_slopes, slopes
from vlmbook.stats.scores import checked_scores, shared_items

__all__ = [
    "Finding",
    "Line",
    "bootstrap",
    "difference_interval",
    "exact_interval",
    "finding",
    "fit_line",
    "fit_slopes",
    "holm",
    "mean",
    "paired_difference",
    "proportion",
    "slopes",
    "with_verdicts",
]
