"""Do people prefer its answers, and can the automatic judge be trusted? After VisIT-Bench (arXiv 2308.06595).

| Step | Start with |
|---|---|
| Read | `read_battles`, `read_scores`, `read_answers` |
| Measure | `generate_answers`, `judge`, `score_battles`, `collect_votes` |
| Estimate | `leaderboard`, `mean_scores`, `win_rates`, `agreement`, `audit` |
| Report | `headline_findings`, `plot_leaderboard`, `explore_battles` |
"""

from vlmbook.aliases import keep_old_names
from vlmbook.arena.analysis.audits import audit
from vlmbook.arena.analysis.contents import ablation_rates, reference_correctness
from vlmbook.arena.analysis.human_agreement import agreement, rank_agreement, rater_agreement
from vlmbook.arena.analysis.mean_scores import mean_scores, score_differences
from vlmbook.arena.analysis.online_elo import elo, elo_shuffles
from vlmbook.arena.analysis.ratings import leaderboard, rating_gaps
from vlmbook.arena.analysis.wins import elo_table, head_to_head, reference_of, win_rates
from vlmbook.arena.explorers.ballots import collect_votes
from vlmbook.arena.explorers.cards import battle_card, battle_cards, battles_of, worst_losses
from vlmbook.arena.explorers.panels import explore_battles, explore_families, explore_judges, explore_ratings
from vlmbook.arena.findings import describe_rating, headline_findings, score_finding
from vlmbook.arena.inputs.answers import (
    check_answers,
    read_answers,
    reference_answers,
    released_answers,
    write_submission,
)
from vlmbook.arena.inputs.battle_files import read_battles
from vlmbook.arena.inputs.battles import REFERENCE
from vlmbook.arena.inputs.public import ARENAS, RECORDED, SCORES, public_battles, public_scores, published_table
from vlmbook.arena.inputs.tasks import judgeable, read_tasks, visit_bench, with_image_files
from vlmbook.arena.measure.ablation import ablation_requests, caption_ablation, with_short_captions
from vlmbook.arena.measure.answering import answer_requests, generate_answers
from vlmbook.arena.measure.judging import answer_pairs, judge, judge_requests
from vlmbook.arena.measure.phrases import verbs_and_objects
from vlmbook.arena.measure.schedules import next_battles, paper_schedule, random_schedule, voted_pairs
from vlmbook.arena.measure.scored import score_battles
from vlmbook.arena.measure.text_metrics import metric_battles, score_answers
from vlmbook.arena.measure.verdicts import parse_verdict
from vlmbook.arena.measure.voting import BallotBox
from vlmbook.arena.plots.contents import plot_objects, plot_rates, plot_verbs
from vlmbook.arena.plots.judges import plot_agreement, plot_audit, plot_rank_agreement
from vlmbook.arena.plots.ratings import plot_comparison, plot_elo_order, plot_leaderboard, plot_published, plot_scores
from vlmbook.arena.plots.wins import plot_families, plot_head_to_head
from vlmbook.data.scores import read_scores
from vlmbook.models.chat import cost
from vlmbook.models.local_chat import load_chat

__all__ = [
    "ARENAS",
    "RECORDED",
    "REFERENCE",
    "SCORES",
    "BallotBox",
    "ablation_rates",
    "ablation_requests",
    "agreement",
    "answer_pairs",
    "answer_requests",
    "audit",
    "battle_card",
    "battle_cards",
    "battles_of",
    "caption_ablation",
    "check_answers",
    "collect_votes",
    "cost",
    "describe_rating",
    "elo",
    "elo_shuffles",
    "elo_table",
    "explore_battles",
    "explore_families",
    "explore_judges",
    "explore_ratings",
    "generate_answers",
    "head_to_head",
    "headline_findings",
    "judge",
    "judge_requests",
    "judgeable",
    "leaderboard",
    "load_chat",
    "mean_scores",
    "metric_battles",
    "next_battles",
    "paper_schedule",
    "parse_verdict",
    "plot_agreement",
    "plot_audit",
    "plot_comparison",
    "plot_elo_order",
    "plot_families",
    "plot_head_to_head",
    "plot_leaderboard",
    "plot_objects",
    "plot_published",
    "plot_rank_agreement",
    "plot_rates",
    "plot_scores",
    "plot_verbs",
    "public_battles",
    "public_scores",
    "published_table",
    "random_schedule",
    "rank_agreement",
    "rater_agreement",
    "rating_gaps",
    "read_answers",
    "read_battles",
    "read_scores",
    "read_tasks",
    "reference_answers",
    "reference_correctness",
    "reference_of",
    "released_answers",
    "score_answers",
    "score_battles",
    "score_differences",
    "score_finding",
    "verbs_and_objects",
    "visit_bench",
    "voted_pairs",
    "win_rates",
    "with_image_files",
    "with_short_captions",
    "worst_losses",
    "write_submission",
]

keep_old_names(__name__)
