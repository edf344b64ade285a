"""Which skill breaks as captions grow, and is joint reasoning to blame? After COMPASS, arXiv 2609.31456.

Trials come from `read_trials` or `write_trials`. `score` and `score_blind` turn them into scores, for the verbs.
"""

from vlmbook.composition.benchmarks import read_compass
from vlmbook.composition.graph_files import read_scene_graphs, scene_graphs
from vlmbook.composition.load import ladder_load, length_findings, slope_table
from vlmbook.composition.marks import review
from vlmbook.composition.panels import plot_load
from vlmbook.composition.recalls import group_scores, recall, skill_findings, untruncated
from vlmbook.composition.scoring import score, score_blind
from vlmbook.composition.tables import read_results
from vlmbook.composition.trial_files import read_sugarcrepe, read_trials
from vlmbook.composition.writing.paper import balance
from vlmbook.composition.writing.trials import discarded, skill_trials, with_text, without_text, write_trials

__all__ = [
    "balance",
    "discarded",
    "group_scores",
    "ladder_load",
    "length_findings",
    "plot_load",
    "read_compass",
    "read_results",
    "read_scene_graphs",
    "read_sugarcrepe",
    "read_trials",
    "recall",
    "review",
    "scene_graphs",
    "score",
    "score_blind",
    "skill_findings",
    "skill_trials",
    "slope_table",
    "untruncated",
    "with_text",
    "without_text",
    "write_trials",
]
