"""Answers scored against a reference, by a text metric or by a model that grades them."""

import math
import re
from collections import Counter
from collections.abc import Sequence

import pandas as pd

from vlmbook.arena.battles import answers_in, by_pair, one_version
from vlmbook.arena.judging import NOT_ORDERS, conversation
from vlmbook.data.results import stamp
from vlmbook.errors import InputError, Unreachable, unknown
from vlmbook.models.conversations import Chat, Request

ANSWER = ["instruction", "image", "model"]
GRADE = "You check whether a response to an instruction agrees in substance with a correct reference. " + NOT_ORDERS


def words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.lower())


def bleu(answers: Sequence[str], references: Sequence[str]) -> list[float]:
    """NLTK's sentence BLEU-4, smoothed so that answers with no 4-gram in common still differ."""
    from nltk.translate.bleu_score import SmoothingFunction, sentence_bleu

    pairs, smoothing = zip(answers, references, strict=True), SmoothingFunction().method3
    return [sentence_bleu([words(r)], words(a), smoothing_function=smoothing) for a, r in pairs]


def meteor(answers: Sequence[str], references: Sequence[str]) -> list[float]:
    """NLTK's METEOR, which needs WordNet."""
    from nltk.corpus import wordnet
    from nltk.translate.meteor_score import single_meteor_score

    try:
        wordnet.ensure_loaded()
    except (LookupError, PermissionError) as error:  # NLTK refuses a copy made of hard links, as conda's is
        raise Unreachable("METEOR needs WordNet. Install it with: python -m nltk.downloader wordnet") from error
    return [single_meteor_score(words(r), words(a)) for a, r in zip(answers, references, strict=True)]


def rouge_l(answers: Sequence[str], references: Sequence[str]) -> list[float]:
    """The F1 of the longest common subsequence of words."""
    pairs = zip(map(words, answers), map(words, references), strict=True)
    return [2 * _common_subsequence(a, r) / max(1, len(a) + len(r)) for a, r in pairs]


def cider(answers: Sequence[str], references: Sequence[str]) -> list[float]:
    """CIDEr-D, as in the COCO evaluation, with document frequencies from the distinct references."""
    grams = {text: _ngrams(words(text)) for text in {*answers, *references}}
    documents = set(references)
    frequency = Counter(gram for text in documents for counts in grams[text] for gram in counts)

    def weighted(counts: Counter[tuple[str, ...]]) -> dict[tuple[str, ...], float]:
        return {gram: count * math.log(len(documents) / max(1, frequency[gram])) for gram, count in counts.items()}

    def score(answer: str, reference: str) -> float:
        similarity = 0.0
        for a, r in zip(map(weighted, grams[answer]), map(weighted, grams[reference]), strict=True):
            overlap = sum(min(a[gram], r[gram]) * r[gram] for gram in a if gram in r)
            similarity += overlap / (math.hypot(*a.values()) * math.hypot(*r.values()) or 1) / 4
        return 10 * similarity * math.exp(-((grams[answer][1].total() - grams[reference][1].total()) ** 2) / 72)

    return [score(answer, reference) for answer, reference in zip(answers, references, strict=True)]


METRICS = {"BLEU-4": bleu, "ROUGE-L": rouge_l, "METEOR": meteor, "CIDEr": cider}


def score_answers(
    answers: pd.DataFrame,
    reference: str | None,
    metric: str | Chat,
    *,
    encoder: str = "FacebookAI/roberta-large",
    layer: int = 17,
) -> pd.DataFrame:
    """Scores for a table of answers, or for the answers in battles. `score_battles` then makes the metric a judge.

    reference: the model whose answers are the references, or None for the column `reference`. Its own answers, and
        those to an instruction that it did not answer, get no row.
    metric: "BLEU-4", "ROUGE-L", "METEOR", "CIDEr", "BERTScore", or a chat model that grades each answer 1 or 0.
    encoder, layer: BERTScore's.
    """
    if isinstance(metric, str) and metric not in (*METRICS, "BERTScore"):
        raise unknown("metric", metric, [*METRICS, "BERTScore"])
    if {"answer_a", "answer_b"} <= set(answers):
        answers = answers_in(by_pair(one_version(answers)))
    elif "answer" not in answers:
        raise InputError("Text metrics need the answers. Add the column answer, or to battles answer_a and answer_b.")
    answers = answers.assign(image=answers.get("image", answers.get("task", "")))
    answers = _with_references(answers.drop_duplicates(ANSWER), reference)
    texts = answers["answer"].tolist(), answers["reference"].tolist()
    if not isinstance(metric, str):
        values, metric = _grades(metric, answers), f"grade by {metric.name}"
    elif metric == "BERTScore":
        from vlmbook.models.adapters.language import bertscore

        values = bertscore(*texts, encoder, layer)
    else:
        values = list(METRICS[metric](*texts))
    item = (answers["image"] + " " + answers["instruction"].astype(str)).str.strip()
    scores = answers[ANSWER].assign(dataset="", item=item, metric=metric, score=values).reset_index(drop=True)
    return stamp(scores)


def _grades(chat: Chat, answers: pd.DataFrame) -> list[float]:
    """A grade is the reply's first word, so the rest may be cut off. An unclear or failed one is missing."""
    question = "Is the response correct? Begin your reply with Yes or No."
    fields = answers[["instruction", "reference", "answer"]].set_axis(["Instruction", "Reference", "Response"], axis=1)
    asked = [conversation(GRADE, each, question) for each in fields.to_dict("records")]
    replies = chat.complete(Request(messages, lambda reply: reply.ending != "refusal") for messages in asked)
    said = [re.match(r"\W*(yes|no)\b", reply.lower()) if isinstance(reply, str) else None for reply in replies]
    return [float(word[1] == "yes") if word else math.nan for word in said]


def _with_references(answers: pd.DataFrame, reference: str | None) -> pd.DataFrame:
    if reference is None:
        if "reference" not in answers:
            raise InputError("Text metrics need references. Add the column reference, or name the model that has them.")
        return answers[answers["reference"].fillna("") != ""]
    answers = answers[[*ANSWER, "answer"]]
    own = answers["model"] == reference
    if not own.any():
        raise unknown("reference", reference, answers["model"].unique())
    return answers[~own].merge(answers[own].drop(columns="model").rename(columns={"answer": "reference"}))


def _ngrams(tokens: list[str]) -> list[Counter[tuple[str, ...]]]:
    return [Counter(zip(*(tokens[start:] for start in range(n)), strict=False)) for n in (1, 2, 3, 4)]


def _common_subsequence(one: list[str], other: list[str]) -> int:
    """The bit-parallel method: one integer holds a whole row of the usual table."""
    places: dict[str, int] = {}
    for position, word in enumerate(one):
        places[word] = places.get(word, 0) | 1 << position
    row = full = (1 << len(one)) - 1
    for word in other:
        matches = row & places.get(word, 0)
        row = ((row + matches) | (row - matches)) & full
    return len(one) - row.bit_count()
