"""Does a model hold up under distribution shift, beyond what its ImageNet accuracy predicts?"""

from vlmbook.robustness.dataset import Dataset
from vlmbook.robustness.effects import (
    baseline_models,
    effective_robustness,
    source_trends,
    standing,
    usable,
    what_is_missing,
)
from vlmbook.robustness.explorers import explore_errors, explore_trends
from vlmbook.robustness.layouts import image_folder, image_table, load_dataset
from vlmbook.robustness.metrics import accuracy, class_drops, compare_models, confident_errors, reference_and_shifts
from vlmbook.robustness.names import SHIFTS, title
from vlmbook.robustness.plots import (
    plot_accuracies,
    plot_class_drops,
    plot_ensembles,
    plot_errors,
    plot_mixtures,
    plot_ranking,
    plot_scale,
)
from vlmbook.robustness.questions import compare_sources, place_mixtures, rank_sources, scale_effects
from vlmbook.robustness.results import PUBLISHED, exclude_below, excluded, published, read_results
from vlmbook.robustness.scatter import plot_scatter
from vlmbook.robustness.scoring import ensemble, ensemble_path, zero_shot
from vlmbook.robustness.trends import Trend, fit_trend

__all__ = [
    "PUBLISHED",
    "SHIFTS",
    "Dataset",
    "Trend",
    "accuracy",
    "baseline_models",
    "class_drops",
    "compare_models",
    "compare_sources",
    "confident_errors",
    "effective_robustness",
    "ensemble",
    "ensemble_path",
    "exclude_below",
    "excluded",
    "explore_errors",
    "explore_trends",
    "fit_trend",
    "image_folder",
    "image_table",
    "load_dataset",
    "place_mixtures",
    "plot_accuracies",
    "plot_class_drops",
    "plot_ensembles",
    "plot_errors",
    "plot_mixtures",
    "plot_ranking",
    "plot_scale",
    "plot_scatter",
    "published",
    "rank_sources",
    "read_results",
    "reference_and_shifts",
    "scale_effects",
    "source_trends",
    "standing",
    "title",
    "usable",
    "what_is_missing",
    "zero_shot",
]
