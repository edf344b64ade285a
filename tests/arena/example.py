"""The made-up benchmark of six tasks, in the forms that a user's files have."""

from vlmbook import arena, data

MODELS = ["Newcomer", "Terse", "Rambling"]
_ROWS = data.recorded("example_answers")
TASKS = _ROWS[["family", "instruction", "caption", "reference", "image"]].drop_duplicates(ignore_index=True)
TASKS.attrs = {}


def answers(model):
    return _ROWS.loc[_ROWS["model"] == model, ["instruction", "image", "model", "answer"]].reset_index(drop=True)


def pairs():
    """Every two answers to each task."""
    battles = arena.score_battles(_ROWS.drop(columns="image").assign(score=0))
    return battles[["instruction", "family", "model_a", "model_b", "answer_a", "answer_b"]]
