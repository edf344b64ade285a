"""Do people prefer its answers, and can the automatic judge be trusted? After VisIT-Bench (arXiv 2308.06595)."""

from vlmbook.arena.answers import (
    answer_requests,
    check_answers,
    generate_answers,
    read_answers,
    reference_answers,
    released_answers,
    write_submission,
)
from vlmbook.arena.audits import audit
from vlmbook.arena.battles import REFERENCE
from vlmbook.arena.content_plots import plot_objects, plot_shares, plot_verbs
from vlmbook.arena.contents import (
    ablation_rates,
    ablation_requests,
    caption_ablation,
    reference_correctness,
    verbs_and_objects,
    with_short_captions,
)
from vlmbook.arena.datasets import ARENAS, RECORDED, public_battles, published_table
from vlmbook.arena.formats import read_battles
from vlmbook.arena.human_agreement import agreement, rank_agreement
from vlmbook.arena.judge_plots import plot_agreement, plot_audit, plot_rank_agreement
from vlmbook.arena.judging import cost, judge, judge_requests
from vlmbook.arena.metrics import metric_battles, score_answers
from vlmbook.arena.online import elo, elo_shuffles
from vlmbook.arena.plots import plot_comparison, plot_elo_order, plot_families, plot_head_to_head, plot_leaderboard
from vlmbook.arena.ratings import leaderboard, rating_gaps
from vlmbook.arena.schedules import next_battles, paper_schedule, random_schedule, voted_pairs
from vlmbook.arena.tasks import judgeable, read_tasks, visit_bench, with_image_files
from vlmbook.arena.verdicts import parse_verdict
from vlmbook.arena.views import battle_card, battles_of, standing, worst_losses
from vlmbook.arena.wins import elo_table, head_to_head, reference_of, win_rates
from vlmbook.models.local_chat import load_chat

__all__ = [
    "ARENAS",
    "RECORDED",
    "REFERENCE",
    "ablation_rates",
    "ablation_requests",
    "agreement",
    "answer_requests",
    "audit",
    "battle_card",
    "battles_of",
    "caption_ablation",
    "check_answers",
    "cost",
    "elo",
    "elo_shuffles",
    "elo_table",
    "generate_answers",
    "head_to_head",
    "judge",
    "judge_requests",
    "judgeable",
    "leaderboard",
    "load_chat",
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
    "plot_rank_agreement",
    "plot_shares",
    "plot_verbs",
    "public_battles",
    "published_table",
    "random_schedule",
    "rank_agreement",
    "rating_gaps",
    "read_answers",
    "read_battles",
    "read_tasks",
    "reference_answers",
    "reference_correctness",
    "reference_of",
    "released_answers",
    "score_answers",
    "standing",
    "verbs_and_objects",
    "visit_bench",
    "voted_pairs",
    "win_rates",
    "with_image_files",
    "with_short_captions",
    "worst_losses",
    "write_submission",
]
