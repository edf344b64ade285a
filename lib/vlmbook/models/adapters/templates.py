"""A model's own chat template: what it is shown, where its answer starts, and how that ends."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from PIL import Image

from vlmbook.data.cells import REASONING_MARKS
from vlmbook.engine.continuation import Inputs
from vlmbook.engine.packing import as_rows
from vlmbook.errors import InputError
from vlmbook.models.conversations import Message, parts_of
from vlmbook.models.recipe import Prompt

_TEXT, _ANSWER = "\ue000", "\ue001"  # private-use characters, which no template holds
_MAY_MERGE = 2  # the tokens just before a text can change with its first characters
# PaliGemma has no template. This is what its processor makes of images, a prompt and a suffix.
_PALIGEMMA = (
    "{% for m in messages %}{{ '<image>' * (m.content | selectattr('type', 'eq', 'image') | list | length) }}"
    "{% set text = m.content | selectattr('type', 'eq', 'text') | map(attribute='text') | join %}"
    "{{ text + eos_token if m.role == 'assistant' else bos_token + text + '\n' }}{% endfor %}"
)


class Template:
    """Of a processor, or of a text-only model's tokenizer."""

    def __init__(self, processor: Any, name: str) -> None:
        self.processor, self.tokenizer = processor, getattr(processor, "tokenizer", processor)
        self.sees = self.tokenizer is not processor
        self.reads_both_ways = type(processor).__name__ == "PaliGemmaProcessor"  # within its prompt
        if not (processor.chat_template or self.reads_both_ways):
            raise InputError(f"{name} has no chat template. Use its instruction-tuned version.")
        added = self.tokenizer.added_tokens_decoder
        self.controls = {token.content: index for index, token in added.items() if token.special}
        self._control = re.compile("|".join(map(re.escape, sorted(self.controls, key=len, reverse=True))) or "(?!)")
        marks = " ".join([*REASONING_MARKS, *REASONING_MARKS.values()])
        self._silent = {index for text, index in self.controls.items() if text not in marks}

    def text(self, messages: Sequence[Message], *, prompt: bool = True) -> str:
        """The conversation as the model reads it, with the generation prompt or without."""
        turns: list[Any] = []
        for message in messages:
            parts = [
                part | {"text": self.escaped(part["text"])} if "text" in part else part for part in parts_of(message)
            ]
            turns.append({**message, "content": parts if self.sees else "".join(part["text"] for part in parts)})
        own = {"chat_template": _PALIGEMMA} if self.reads_both_ways else {}
        return self.processor.apply_chat_template(turns, add_generation_prompt=prompt, tokenize=False, **own)

    def escaped(self, text: str) -> str:
        """A zero-width space keeps a text that spells "<image>" from being read as that token."""
        return self._control.sub(lambda found: f"{found[0][0]}\u200b{found[0][1:]}", text)

    def tokens(self, text: str) -> list[int]:
        return self.tokenizer.encode(text, add_special_tokens=self._adds_start(text), verbose=False)

    def inputs(self, text: str, images: Sequence[Image.Image] = (), **image_options: bool) -> Inputs:
        if images and not self.reads_both_ways:
            options = {"add_special_tokens": self._adds_start(text), "return_tensors": "pt", **image_options}
            return dict(self.processor(text=[text], images=[list(images)], **options))
        inputs = dict(self.processor.image_processor(list(images), return_tensors="pt")) if images else {}
        if images:
            text = text.replace("<image>", "<image>" * self.processor.image_seq_length)
        tokens = torch.tensor([self.tokens(text)])
        inputs |= {"input_ids": tokens, "attention_mask": torch.ones_like(tokens)}
        return inputs | ({"token_type_ids": torch.zeros_like(tokens)} if self.reads_both_ways else {})

    def _adds_start(self, text: str) -> bool:
        start = self.tokenizer.bos_token
        return self.sees and not self.reads_both_ways and not (start and text.startswith(start))

    def reply(self, prompt: str, tokens: Sequence[int]) -> str:
        """What was written, with the marks around its reasoning, even if the prompt wrote the first of them."""
        said = self.tokenizer.decode(
            [token for token in tokens if token not in self._silent], skip_special_tokens=False
        )
        return _open_reasoning(prompt) + said.strip()

    @property
    def reasons(self) -> bool:
        """Whether plain decoding would lose a mark of reasoning."""
        opens = _open_reasoning(self.text([{"role": "user", "content": _TEXT}]))
        return bool(opens) or len(self._silent) < len(self.controls)

    def around_answer(self, question: Message) -> tuple[str, int, bool]:
        """The text before an answer, the token that ends it, and whether a finished turn alone shows just those."""
        exchange: list[Message] = [question, {"role": "assistant", "content": _ANSWER}]
        asked = self.text([question])
        before, _, after = self.text(exchange, prompt=False).partition(_ANSWER)
        if before.startswith(asked):  # it may add a space, or an empty thought
            asked = before
        if mark := _open_reasoning(asked):
            asked += f"\n{REASONING_MARKS[mark]}\n\n"
        # GLM's turn is ended by the start of the next. LLaVA's template marks no end, though the model writes one.
        later = self.text([*exchange, {"role": "user", "content": _TEXT}], prompt=False).partition(_ANSWER)[2]
        closing = self._control.match(after.strip()) or self._control.match(later.strip())
        end = self.controls[closing[0]] if closing else self.tokenizer.eos_token_id
        shown = [*self.tokenizer.encode(after.strip(), add_special_tokens=False), self.tokenizer.eos_token_id][0]
        return asked, end, (asked, end) == (before, shown)


@dataclass(frozen=True)
class Answers:
    """Each text's tokens after the shared head, up to and with the token that ends the turn."""

    rows: np.ndarray
    starts: np.ndarray  # where each answer starts in its row

    def __getitem__(self, which: np.ndarray) -> "Answers":
        return Answers(self.rows[which], self.starts[which])


class Exchange:
    """One prompt, with an image or without. Its head is the same for every text, so it is run once for an image."""

    def __init__(self, template: Template, prompt: Prompt, *, blind: bool) -> None:
        self.template, self._answer = template, prompt.answer.replace("{}", _TEXT)
        parts: list[Any] = [{"type": "image"}, {"type": "text", "text": prompt.question.replace("{}", _TEXT)}]
        self._asked, self._end, self.is_plain = template.around_answer({"role": "user", "content": parts[blind:]})
        self._head_text = self._asked.partition(_TEXT)[0].rstrip(" ")
        self._head_tokens = template.tokens(self._head_text)
        self._head = self._head_tokens[:-_MAY_MERGE]
        self._tokens_of = lru_cache(2**15)(self._tokenize)  # class names come again for each image

    def head(self, images: Sequence[Image.Image], **image_options: bool) -> Inputs:
        """The model's inputs for the image, if any, and the tokens that every text shares."""
        inputs = self.template.inputs(self._head_text, images, **image_options)
        return {name: x[:, :-_MAY_MERGE] if is_per_token(name) else x for name, x in inputs.items()}

    def answers(self, texts: Sequence[str], room: int) -> tuple[Answers, np.ndarray]:
        """The texts' tokens, and whether each text was cut so that they number at most `room`."""
        sequences, starts, cut = [], [], []
        for text in texts:
            tokens, start = self._tokens_of(text)
            cut.append(len(tokens) > room)
            while len(tokens) > room:
                if not text:
                    raise InputError("The image and the question fill the model's context. Load it with tiling=False.")
                text = text[: len(text) * max(room, 0) // len(tokens)]
                tokens, start = self._tokens_of(text)
            sequences.append(tokens)
            starts.append(start)
        return Answers(as_rows(sequences), np.array(starts)), np.array(cut)

    def _tokenize(self, text: str) -> tuple[list[int], int]:
        text = self.template.escaped(text.strip())
        asked = self._asked.replace(_TEXT, text)
        whole = self.template.tokens(asked + self._answer.replace(_TEXT, text))
        # An answer's first token takes the space before it, in most vocabularies.
        before = self.template.tokens(asked.rstrip(" ")) if _TEXT in self._asked else self._head_tokens
        start = next((index for index, (a, b) in enumerate(zip(whole, before, strict=False)) if a != b), len(before))
        shared = len(self._head)
        if start <= shared or whole[:shared] != self._head:
            raise InputError(f"The text {text[:60]!r} merges with the prompt before it. Start it with a word.")
        return [*whole[shared:], self._end], start - shared


def is_per_token(name: str) -> bool:
    """Whether one of a processor's outputs has a value for each token."""
    return name in ("input_ids", "attention_mask", "cross_attention_mask") or name.endswith("token_type_ids")


def _open_reasoning(prompt: str) -> str:
    """The mark that opens reasoning, if the prompt ends with one."""
    return next((mark for mark in REASONING_MARKS if prompt.rstrip().endswith(mark)), "")
