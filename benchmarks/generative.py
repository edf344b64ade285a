"""From a photo and strings to a generative model's log-likelihoods, with SmolVLM-256M's real weights."""

import copy
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from random import Random

import numpy as np
import open_clip
import torch
from PIL import Image
from torch import Tensor
from torch.nn.attention import sdpa_kernel
from torch.nn.utils.rnn import pad_sequence

import vlmbook as vb
from benchmarks import timing
from vlmbook.engine.hardware import FUSED_ATTENTION
from vlmbook.models.generative import DESCRIBE, NAME, NAME_BLIND_SHARE, GenerativeModel

Jobs = dict[str, list[str]]  # each photo's texts


def run(quick: bool = False) -> list[timing.Row]:
    few, many, classes = (4, 8, 8) if quick else (60, 360, 1000)
    effort = {"sample": 1, "sizes": [8]} if quick else {"sample": 5, "sizes": [8, 32]}
    captions = list(trial_captions(1 if quick else 3, many).items())
    names = list(open_clip.IMAGENET_CLASSNAMES[:classes])
    with timing.scratch():
        model = vb.load_model("smolvlm-256m-untiled", "cpu", "float32")
        return [
            *compare(model, {path: texts[:few] for path, texts in captions[-2:]}, "35x", **effort),
            *compare(model, dict(captions[:1]), "60x", **effort),
            *compare(model, {captions[0][0]: names}, "100x", as_names=True, **effort),
        ]


def trial_captions(photos: int, count: int) -> Jobs:
    """For the first Tri-HE photos: captions of every level in a random order, each followed by its negatives."""
    from vlmbook import composition

    jobs = {}
    for graph in list(composition.scene_graphs("tri_he"))[:photos]:
        groups = []
        for seed in range(8):  # one seed gives a Tri-HE photo fewer texts than the paper has
            trials = composition.skill_trials([graph], seed, design="paper")
            groups += [[caption, *rows.negatives.explode()] for caption, rows in trials.groupby("caption")]
        Random(0).shuffle(groups)
        jobs[str(trials.path.iloc[0])] = list(dict.fromkeys(text for group in groups for text in group))[:count]
    return jobs


@sdpa_kernel(FUSED_ATTENTION)  # for the peers too: cuDNN would plan each new length afresh
def compare(
    model: GenerativeModel, jobs: Jobs, target: str | None, sample: int, sizes: Sequence[int], as_names: bool = False
) -> list[timing.Row]:
    """We score every text. A pass for each pair is timed on `sample` of them, and the other peer on the first photo
    at the best of the batch `sizes`, if there are any.
    """
    (first, texts), *_ = jobs.items()
    ours, blind = _ours_on_names(model, jobs) if as_names else _ours_on_captions(model, jobs)
    peer = Peer(model, first, as_names)

    chosen = np.random.default_rng(0).permutation(len(texts))[:sample]
    alone = timing.timed(lambda: np.array([peer.one_pass(texts[index]) for index in chosen]))
    kind = "class names" if as_names else "captions"
    work = f"{model.name}, {model.precision}, {len(texts):,} {kind} for each of {len(jobs)} photos"
    shared: timing.Row = {"work": work, "ours": ours.seconds, "peak": ours.peak}
    gap = np.abs(ours.value[chosen] - alone.value).max()
    each_pair = {
        "peer": "transformers, a pass for each pair",
        "theirs": alone.seconds / len(chosen) * len(texts) * len(jobs),
        "target": target,
        "note": f"log-likelihoods within {gap:.0e}; peer timed on {len(chosen)}",
    }
    if not sizes:
        return [shared | each_pair]

    head = timing.timed(peer.read_prompt)
    by_length = np.argsort([len(text) for text in texts])
    loop = timing.at_best_batch(peer.after_prompt, texts[: max(sizes)], sizes)
    batched = timing.timed(lambda: loop([texts[index] for index in by_length]))
    gap = np.abs(ours.value[by_length] - batched.value).max()
    fairer = {
        "peer": "transformers, the image's cache and padded batches",
        "theirs": (head.seconds + batched.seconds) * len(jobs),
        "note": f"within {gap:.0e}; the same texts with no image take us {blind:.1f} s more",
    }
    return [shared | each_pair, shared | fairer]


def _ours_on_captions(model: GenerativeModel, jobs: Jobs) -> tuple[timing.Timed[np.ndarray], float]:
    paths = [path for path, texts in jobs.items() for _ in texts]
    texts = [text for each in jobs.values() for text in each]
    seen = timing.cold(lambda: model.likelihoods(paths, texts).total)
    return seen, timing.timed(partial(model.likelihoods, None, texts)).seconds


def _ours_on_names(model: GenerativeModel, jobs: Jobs) -> tuple[timing.Timed[np.ndarray], float]:
    """The names' likelihoods with no image are computed once for a dataset, so they are timed apart."""
    names = next(iter(jobs.values()))
    blind = timing.cold(partial(model.likelihoods, None, names, NAME))
    taken_off = NAME_BLIND_SHARE * (blind.value.total + blind.value.end)
    return timing.timed(lambda: model.score_names(list(jobs), names)[0] + taken_off), blind.seconds


class Peer:
    """transformers' own passes, on the same weights and processor. It asks for no logit that it does not need."""

    def __init__(self, model: GenerativeModel, path: str | Path, as_names: bool) -> None:
        adapter = model.runner.adapter
        self.network, self.tokenizer = adapter.model, adapter.processor.tokenizer
        content = [{"type": "image"}, {"type": "text", "text": (NAME if as_names else DESCRIBE).question}]
        self.prompt = adapter.processor.apply_chat_template(
            [{"role": "user", "content": content}], add_generation_prompt=True
        )
        self.space = "" if self.prompt[-1].isspace() else " "
        self.end = self.tokenizer.eos_token if as_names else ""
        self.prompt_tokens = len(self.tokenizer.encode(self.prompt))
        images = [[Image.open(path).convert("RGB")]]
        self.process = partial(adapter.processor, images=images, return_tensors="pt", **adapter.framing)

    def _inputs(self, text: str) -> dict[str, Tensor]:
        return self.process(text=[text]).to(self.network.device, self.network.dtype)

    def _answer(self, text: str) -> Tensor:
        return torch.tensor(self.tokenizer.encode(f"{self.prompt}{self.space}{text}{self.end}")[self.prompt_tokens :])

    @torch.inference_mode()
    def one_pass(self, text: str) -> float:
        answer, inputs = (
            self._answer(text).to(self.network.device),
            self._inputs(f"{self.prompt}{self.space}{text}{self.end}"),
        )
        logits = self.network(**inputs, use_cache=False, logits_to_keep=len(answer) + 1).logits[0, :-1]
        return float(logits.float().log_softmax(1).gather(1, answer[:, None]).sum())

    @torch.inference_mode()
    def read_prompt(self) -> None:
        output = self.network(**self._inputs(self.prompt), use_cache=True, logits_to_keep=1)
        self.cache, self.first = output.past_key_values, output.logits[0, -1].float().log_softmax(0).cpu()

    def after_prompt(self, texts: Sequence[str]) -> Tensor:
        answers = pad_sequence(list(map(self._answer, texts)), batch_first=True, padding_value=-1)
        tokens = answers.clamp(min=0).to(self.network.device)
        cache = copy.deepcopy(self.cache)
        cache.batch_repeat_interleave(len(texts))
        logits = self.network(input_ids=tokens[:, :-1], past_key_values=cache).logits
        later = logits.float().log_softmax(2).gather(2, tokens[:, 1:, None])[..., 0].cpu()
        return self.first[answers[:, 0]] + (later * (answers[:, 1:] >= 0)).sum(1)
