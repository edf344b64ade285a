"""Does a model hold up under distribution shift, beyond what its accuracy on a reference predicts?

| Step | Start with |
|---|---|
| Read | `load_dataset`, `load_experiment`, `read_predictions`, `read_results` |
| Measure | `zero_shot` gives scores for the verbs, and `probe_results` a baseline |
| Estimate | `load_comparison`, `effective_robustness`, `trend_points`, `source_gaps` |
| Report | `describe_robustness`, `plot_scatter` |
"""

from vlmbook.datasets.corruptions import corrupt
from vlmbook.datasets.loading import image_folder, image_table, load_dataset
from vlmbook.robustness.comparison import load_comparison
from vlmbook.robustness.differences import plot_differences, why_different
from vlmbook.robustness.effects import effective_robustness, rank_among
from vlmbook.robustness.experiment import load_experiment
from vlmbook.robustness.findings import describe_robustness
from vlmbook.robustness.predictions import accuracy, suspect_labels
from vlmbook.robustness.probes import probe_results
from vlmbook.robustness.results import excluded, read_results
from vlmbook.robustness.saved import read_predictions
from vlmbook.robustness.scatter import plot_scatter
from vlmbook.robustness.scoring import join_runs, zero_shot
from vlmbook.robustness.trends import source_gaps, trend_points

__all__ = [
    "accuracy",
    "corrupt",
    "describe_robustness",
    "effective_robustness",
    "excluded",
    "image_folder",
    "image_table",
    "join_runs",
    "load_comparison",
    "load_dataset",
    "load_experiment",
    "plot_differences",
    "plot_scatter",
    "probe_results",
    "rank_among",
    "read_predictions",
    "read_results",
    "source_gaps",
    "suspect_labels",
    "trend_points",
    "why_different",
    "zero_shot",
]
