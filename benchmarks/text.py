"""From strings to embeddings and perplexities, where prefixes are shared."""

import copy
from collections.abc import Sequence
from functools import partial

import numpy as np
import open_clip
import torch
from torch import nn
from torch.nn import functional as F

import vlmbook as vb
from benchmarks import timing
from vlmbook.models import load_language_model

TOKENIZER = open_clip.get_tokenizer("ViT-B-32")
GPT2 = "openai-community/gpt2"


def run(quick: bool = False) -> list[dict]:
    captions = trial_captions(4 if quick else 200)
    with timing.scratch() as folder:
        spec, stock = timing.random_clip("ViT-B-32", folder)
        rows = []
        for precision in timing.cpu_precisions():
            model = vb.load_model(spec, "cpu", precision)
            rows += prompts(model, stock, 2 if quick else 1000, 16 if quick else 1024, sizes=[8, 32, 128], turns=8)
            rows.append(hard_negatives(model, stock, captions))
        return [*rows, perplexity(captions)]


def trial_captions(count: int) -> list[str]:
    """Skill trials from the tri_he scene graphs: each one's caption, then its four negatives."""
    from vlmbook import composition

    trials = composition.skill_trials(composition.scene_graphs("tri_he"), design="paper")
    return [
        text
        for trial in trials.sample(count, random_state=0).itertuples()
        for text in (trial.caption, *trial.negatives)
    ]


def padded(stock: nn.Module) -> timing.Encode:
    return lambda texts: stock.encode_text(TOKENIZER(list(texts)).to(stock.logit_scale.device))


def trimmed(stock: nn.Module) -> timing.Encode:
    """open_clip's text tower with each batch cut after its last end-of-text token."""

    def encode(texts: Sequence[str]) -> torch.Tensor:
        tokens = TOKENIZER(list(texts)).to(stock.logit_scale.device)
        ends = tokens.argmax(1)
        length = int(ends.max()) + 1
        x = stock.token_embedding(tokens[:, :length]) + stock.positional_embedding[:length]
        x = stock.transformer(x, attn_mask=stock.attn_mask[:length, :length])
        return stock.ln_final(x[torch.arange(len(x)), ends]) @ stock.text_projection

    return encode


def prompts(
    model: vb.Model, stock: nn.Module, classes: int, sample: int, sizes: Sequence[int], turns: int = 1
) -> list[dict]:
    """We embed every prompt. A peer's time is that of a random sample, scaled up.

    Each does its work in `turns` parts, one after the other, so that drift in the machine's speed falls on all alike.
    """
    texts = sorted(timing.imagenet_prompts(classes))
    same, shuffled = (
        copy.deepcopy(stock).to(getattr(torch, model.precision)),
        np.random.default_rng(0).permutation(texts),
    )
    peers = [
        ("open_clip", padded(same), sample, "20x"),
        ("open_clip, padding trimmed", trimmed(same), 4 * sample, "2x"),
    ]
    if model.precision != "float32":
        peers.append(("open_clip's default, float32", padded(stock), sample, "50x"))
    loops = [timing.at_best_batch(encode, shuffled[: 2 * max(sizes)].tolist(), sizes) for _, encode, _, _ in peers]
    work = [(model.embed_texts, texts)]
    work += [(loop, shuffled[:count]) for loop, (_, _, count, _) in zip(loops, peers, strict=True)]
    rounds = [
        [timing.cold(partial(embed, np.array_split(items, turns)[turn].tolist())) for embed, items in work]
        for turn in range(turns)
    ]
    ours, *others = map(timing.joined, zip(*rounds, strict=True))
    rows = []
    for (peer, _, count, target), theirs in zip(peers, others, strict=True):
        chosen = np.searchsorted(texts, shuffled[:count])
        rows.append(
            {"work": f"{len(texts):,} ImageNet prompts, ViT-B-32, {model.precision}", "peer": peer, "target": target}
            | {"ours": ours.seconds, "theirs": theirs.seconds * len(texts) / len(chosen), "peak": ours.peak}
            | {"note": f"{timing.agreement(ours.value[chosen], theirs.value)}; peer timed on {len(chosen):,}"}
        )
    return rows


def hard_negatives(model: vb.Model, stock: nn.Module, captions: list[str]) -> dict:
    same = copy.deepcopy(stock).to(getattr(torch, model.precision))
    loop = timing.at_best_batch(padded(same), captions[:128], [8, 32, 128])
    ours, theirs = timing.in_turns(lambda: model.embed_texts(captions), lambda: loop(captions), rounds=3)
    length = float((TOKENIZER(captions).argmax(1) + 1).float().mean())
    return (
        {"work": f"{len(captions) // 5} captions with four negatives each, ViT-B-32, {model.precision}"}
        | {"peer": "open_clip", "target": "8x", "ours": ours.seconds, "theirs": theirs.seconds, "peak": ours.peak}
        | {"note": f"{timing.agreement(ours.value, theirs.value)}; {length:.0f} tokens a caption"}
    )


def perplexity(captions: list[str]) -> dict:
    from transformers import AutoModelForCausalLM, AutoTokenizer

    model = load_language_model(GPT2, "cpu")
    stock, tokenizer = AutoModelForCausalLM.from_pretrained(GPT2), AutoTokenizer.from_pretrained(GPT2)
    tokenizer.pad_token = tokenizer.eos_token

    def encode(texts: Sequence[str]) -> torch.Tensor:
        inputs = tokenizer([tokenizer.bos_token + text for text in texts], padding=True, return_tensors="pt")
        logits = stock(**inputs, use_cache=False).logits
        targets = inputs.input_ids.masked_fill(inputs.attention_mask == 0, -100).roll(-1, 1)
        targets[:, -1] = -100
        losses = F.cross_entropy(logits.flatten(0, 1), targets.flatten(), reduction="none").view_as(targets)
        return (losses.sum(1) / (targets >= 0).sum(1)).exp()

    loop = timing.at_best_batch(encode, captions[:120], [5, 20, 60])
    ours, theirs = timing.in_turns(lambda: model.perplexity(captions), lambda: loop(captions), rounds=1)
    return (
        {"work": "GPT-2 perplexity of those captions, float32", "peer": "transformers, padded batches"}
        | {"target": "1.5x", "ours": ours.seconds, "theirs": theirs.seconds, "peak": ours.peak}
        | {"note": f"largest relative difference {np.abs(ours.value / theirs.value - 1).max():.0e}"}
    )
