"""Do people prefer its answers, and can the automatic judge be trusted? After VisIT-Bench (arXiv 2308.06595)."""

from vlmbook.arena.answers import (
    check_answers,
    generate_answers,
    read_answers,
    reference_answers,
    released_answers,
    with_short_captions,
    write_submission,
)
from vlmbook.arena.battle_files import public_battles, read_battles
from vlmbook.arena.battles import wins
from vlmbook.arena.booth import collect_votes
from vlmbook.arena.human_agreement import agreement, rater_agreement
from vlmbook.arena.judging import judge, judge_requests
from vlmbook.arena.ratings import leaderboard, plot_leaderboard, rating_gaps
from vlmbook.arena.schedules import paper_schedule, voted_pairs
from vlmbook.arena.scores import mean_scores, score_battles, score_differences, score_finding
from vlmbook.arena.tasks import judgeable, read_tasks, visit_bench, with_image_files
from vlmbook.arena.text_metrics import score_answers
from vlmbook.arena.verdicts import parse_verdict
from vlmbook.arena.voting import BallotBox
from vlmbook.data.scores import read_scores
from vlmbook.models.conversations import cost
from vlmbook.models.local_chat import load_chat

__all__ = [
    "BallotBox",
    "agreement",
    "check_answers",
    "collect_votes",
    "cost",
    "generate_answers",
    "judge",
    "judge_requests",
    "judgeable",
    "leaderboard",
    "load_chat",
    "mean_scores",
    "paper_schedule",
    "parse_verdict",
    "plot_leaderboard",
    "public_battles",
    "rater_agreement",
    "rating_gaps",
    "read_answers",
    "read_battles",
    "read_scores",
    "read_tasks",
    "reference_answers",
    "released_answers",
    "score_answers",
    "score_battles",
    "score_differences",
    "score_finding",
    "visit_bench",
    "voted_pairs",
    "wins",
    "with_image_files",
    "with_short_captions",
    "write_submission",
]
