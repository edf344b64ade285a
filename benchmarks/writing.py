"""Greedy replies to 64 tasks, against transformers' `generate` on one at a time: a small judge, with real weights."""

from collections.abc import Sequence

import torch
from torch.nn.attention import sdpa_kernel

from benchmarks import timing
from vlmbook import arena, data
from vlmbook.engine.hardware import FUSED_ATTENTION
from vlmbook.models.adapters.generative import Generative
from vlmbook.models.conversations import Message, user
from vlmbook.models.local_chat import LocalChat

TASKS, TOKENS = 64, 128


def run(quick: bool = False) -> list[timing.Row]:
    instructions = arena.visit_bench()["instruction"].drop_duplicates()[: 2 if quick else TASKS]
    with timing.scratch():
        chat = LocalChat("HuggingFaceTB/SmolLM2-135M-Instruct", device="cpu", precision="float32")
        return [compare(chat._adapter(), [[user(text)] for text in instructions], 4 if quick else TOKENS, "3x")]


@sdpa_kernel(FUSED_ATTENTION)
def compare(adapter: Generative, tasks: Sequence[list[Message]], tokens: int, target: str) -> timing.Row:
    """We answer every task. The peer is timed on four, one from each quarter of the answers by length."""
    model, processor = adapter.model, adapter.processor

    @torch.inference_mode()
    def alone(messages: list[Message]) -> str:
        [content] = [message["content"] for message in messages]
        options = {"add_generation_prompt": True, "tokenize": True, "return_dict": True, "return_tensors": "pt"}
        if not isinstance(content, str):
            content = [{"type": "image", "image": data.open_image(content[0]["path"])}, content[1]]
            options["processor_kwargs"] = dict(adapter.framing)
        inputs = processor.apply_chat_template([{"role": "user", "content": content}], **options)
        inputs = {
            name: x.to(model.device, model.dtype if x.is_floating_point() else None) for name, x in inputs.items()
        }
        written = model.generate(**inputs, max_new_tokens=tokens, do_sample=False)[0, inputs["input_ids"].shape[1] :]
        return processor.decode(written, skip_special_tokens=True).strip()

    ours = timing.timed(lambda: dict(adapter.write(dict(enumerate(tasks)), tokens)))
    lengths = {index: len(adapter.template.tokenizer.encode(reply.raw)) for index, reply in ours.value.items()}
    by_length = sorted(lengths, key=lengths.get)
    sample = [by_length[len(tasks) * eighth // 8] for eighth in (1, 3, 5, 7)]
    theirs = timing.timed(lambda: [alone(tasks[index]) for index in sample])
    same = sum(text == ours.value[index].raw for index, text in zip(sample, theirs.value, strict=True))
    mean, sample_mean = sum(lengths.values()) / len(tasks), sum(map(lengths.get, sample)) / len(sample)
    return {
        "work": f"{adapter.name}, {len(tasks)} answers of {mean:.0f} tokens on average",
        "peer": "transformers' generate, one at a time",
        "ours": ours.seconds,
        "theirs": theirs.seconds / len(sample) * len(tasks),
        "peak": ours.peak,
        "target": target,
        "note": f"peer timed on {len(sample)} of {sample_mean:.0f} tokens on average; {same} have the same text",
    }
