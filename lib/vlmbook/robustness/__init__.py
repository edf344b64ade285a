"""Does a model hold up under distribution shift, beyond what its accuracy on a reference predicts?

| Step | Start with |
|---|---|
| Read | `load_dataset`, `load_experiment`, `read_results` |
| Measure | `zero_shot`, `probe_results`, `interpolate` |
| Estimate | `accuracy`, `compare_models`, `load_comparison`, `effective_robustness` |
| Compare training data | `source_gaps`, `scale_effects`, `mixing_effects` |
| Report | `describe_robustness`, `plot_scatter` |
"""

from vlmbook.aliases import keep_old_names
from vlmbook.datasets.catalogue import load_dataset
from vlmbook.datasets.corruptions import corrupt
from vlmbook.datasets.dataset import Dataset
from vlmbook.datasets.layouts import image_folder, image_table
from vlmbook.datasets.names import SHIFTS, is_known, title
from vlmbook.models import interpolate
from vlmbook.robustness.analysis.comparison import Comparison, load_comparison
from vlmbook.robustness.analysis.differences import Differences
from vlmbook.robustness.analysis.effects import (
    baseline_fits,
    baseline_models,
    effective_robustness,
    rank_among,
    source_trends,
)
from vlmbook.robustness.analysis.mixtures import mixing_effects, place_mixtures
from vlmbook.robustness.analysis.points import scaled_points, usable, with_average
from vlmbook.robustness.analysis.predictions import (
    accuracy,
    class_drops,
    compare_models,
    confident_errors,
    reference_and_shifts,
)
from vlmbook.robustness.analysis.sizes import scale_effects
from vlmbook.robustness.analysis.sources import compare_sources, rank_sources, source_gaps
from vlmbook.robustness.analysis.trends import Trend, fit_trend
from vlmbook.robustness.explorers import explore_errors, explore_trends
from vlmbook.robustness.findings import (
    describe_lead,
    describe_mixing,
    describe_robustness,
    describe_size,
    describe_sources,
    what_is_missing,
)
from vlmbook.robustness.inputs.accuracies import PUBLISHED, exclude_below, excluded, published, read_results
from vlmbook.robustness.inputs.experiment import load_experiment
from vlmbook.robustness.inputs.predictions import read_predictions
from vlmbook.robustness.measure.controlled import source_and_size_results
from vlmbook.robustness.measure.differences import why_different
from vlmbook.robustness.measure.lineup import join_runs, load_lineup
from vlmbook.robustness.measure.mixing import ensemble, ensemble_path, interpolation_path
from vlmbook.robustness.measure.probes import probe_predictions, probe_results
from vlmbook.robustness.measure.scorers import knows_classes
from vlmbook.robustness.measure.scoring import zero_shot
from vlmbook.robustness.measure.separation import near_duplicates
from vlmbook.robustness.plots.differences import plot_differences
from vlmbook.robustness.plots.predictions import error_cards, plot_accuracies, plot_class_drops, plot_errors
from vlmbook.robustness.plots.scatter import plot_scatter
from vlmbook.robustness.plots.training import plot_ensembles, plot_mixtures, plot_ranking, plot_scale

__all__ = [
    "PUBLISHED",
    "SHIFTS",
    "Comparison",
    "Dataset",
    "Differences",
    "Trend",
    "accuracy",
    "baseline_fits",
    "baseline_models",
    "class_drops",
    "compare_models",
    "compare_sources",
    "confident_errors",
    "corrupt",
    "describe_lead",
    "describe_mixing",
    "describe_robustness",
    "describe_size",
    "describe_sources",
    "effective_robustness",
    "ensemble",
    "ensemble_path",
    "error_cards",
    "exclude_below",
    "excluded",
    "explore_errors",
    "explore_trends",
    "fit_trend",
    "image_folder",
    "image_table",
    "interpolate",
    "interpolation_path",
    "is_known",
    "join_runs",
    "knows_classes",
    "load_comparison",
    "load_dataset",
    "load_experiment",
    "load_lineup",
    "mixing_effects",
    "near_duplicates",
    "place_mixtures",
    "plot_accuracies",
    "plot_class_drops",
    "plot_differences",
    "plot_ensembles",
    "plot_errors",
    "plot_mixtures",
    "plot_ranking",
    "plot_scale",
    "plot_scatter",
    "probe_predictions",
    "probe_results",
    "published",
    "rank_among",
    "rank_sources",
    "read_predictions",
    "read_results",
    "reference_and_shifts",
    "scale_effects",
    "scaled_points",
    "source_and_size_results",
    "source_gaps",
    "source_trends",
    "title",
    "usable",
    "what_is_missing",
    "why_different",
    "with_average",
    "zero_shot",
]

keep_old_names(__name__)
