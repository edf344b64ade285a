"""Run a prompt once, keep the decoder's state, and continue it: with many given texts, or with its own greedy one."""

import copy
import inspect
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
import torch
import transformers
from torch import Tensor, nn
from torch.nn import functional as F

from vlmbook.engine.hardware import Runtime
from vlmbook.engine.layers import UnknownArchitecture, Vocabulary, additive_mask
from vlmbook.engine.packing import EMPTY, Tree, visibility

Inputs = dict[str, Any]  # a processor's tensors, for one prompt
States = tuple[Tensor, np.ndarray]  # final states, and which of them each [text, place] has

# Queries and keys come in multiples of this: at some other lengths, CUDA's masked attention is wrong for heads that
# share their keys.
_ALIGNED = 8
_COPIED_TOKENS, _MOST_COPIES = 2**15, 32  # of a prefix whose state cannot branch
_MOST_WRITERS, _WRITING_BYTES = 64, 2**31  # on CUDA, a third of the free memory
_GROWTH = 32  # tokens by which the writers' keys and values grow at a time


class Prefix(NamedTuple):
    """A prompt that has been run."""

    cache: "transformers.Cache"
    length: int
    next_position: int  # less than `length` where an image's tokens share their rotary positions
    logits: Tensor  # of the token after it


@dataclass
class _Writer:
    label: str
    tokens: list[int]  # the prompt's, then those written
    start: int
    position: int  # of the token at `start`
    room: int
    rules: Any  # the model's own, such as a penalty on repetition


class Decoder:
    """The text decoder of one of transformers' models, and three ways to continue a prefix with given texts.

    "tree" merges the texts into a tree under a mask. A recurrent state cannot branch by a mask, so "rows" copies it for
    each text of a batch. "steps" does that a token at a time, for layers that take no more once they hold a state.
    """

    WAYS = ("tree", "rows", "steps")

    def __init__(self, model: nn.Module, runtime: Runtime, way: str) -> None:
        self.model, self.runtime, self.way = model, runtime, way
        self.layers = getattr(model.get_decoder(), "model", model.get_decoder())  # Llama 4's comes with its head
        self.config, self.cache_keyword = self.layers.config, _cache_keyword(self.layers)
        self.layer_types = set(getattr(self.config, "layer_types", None) or ())
        if way == "tree" and (unknown := self.layer_types - {"full_attention", "sliding_attention"}):
            raise UnknownArchitecture(f"it has {min(unknown)} layers")
        self.finish = self._after_head()
        self.vocabulary = Vocabulary(model.get_output_embeddings(), runtime, self.finish)

    def _after_head(self) -> Callable[[Tensor], Tensor]:
        """What the model does to its output layer's values. A config may name a cap or a scale that is not applied."""
        cap = getattr(self.config, "final_logit_softcapping", None) or 1
        scale = (getattr(self.config, "logit_scale", None) or 1) / (getattr(self.config, "logits_scaling", None) or 1)
        head = self.model.get_output_embeddings()
        given = torch.linspace(-60, 60, len(head.weight), device=self.runtime.device)[None, None]
        with head.register_forward_hook(lambda *_: given.clone()):
            logits = self.model(input_ids=torch.ones((1, 1), dtype=torch.long, device=given.device)).logits
        for finish in (lambda x: x, lambda x: (x / cap).tanh() * cap, lambda x: x * scale):
            if torch.allclose(finish(given), logits.float(), atol=1e-3):
                return finish
        raise UnknownArchitecture("it changes its logits in an unknown way")

    def run(self, inputs: Inputs) -> Prefix:
        """The model's own pass over a prompt that ends in text. So image tokens attend just as the model has them."""
        given: Inputs = {}
        keyword = _cache_keyword(self.model)
        # With no config, this cache keeps the keys that a sliding window has passed.
        options = {keyword: transformers.DynamicCache()} if self.way == "tree" else {}
        with self.layers.register_forward_pre_hook(lambda *call: given.update(call[2]), with_kwargs=True):
            output = self.model(**inputs, **options, **last_logits(self.model, 1), use_cache=True)
        length, positions = inputs["input_ids"].shape[1], given.get("position_ids")
        next_position = length if positions is None else int(positions.flatten()[-1]) + 1
        return Prefix(output[keyword], length, next_position, output.logits[0, -1].float())

    def states(self, prefixes: Sequence[Prefix], texts: Sequence[np.ndarray]) -> list[States]:
        """For each prefix, the final states of the rows of tokens that continue it."""
        if self.way == "tree":
            return self._trees(prefixes, list(map(Tree.of, texts)))
        return list(map(self._rows, prefixes, texts))

    def _trees(self, prefixes: Sequence[Prefix], trees: Sequence[Tree]) -> list[States]:
        """One batch, with a row for each tree. A node attends to its prefix and to its own ancestors."""
        kept, width = _aligned(max(p.length for p in prefixes)), _aligned(max(len(t.tokens) for t in trees))
        own, upload = np.arange(width), self.runtime.upload
        tokens, depths = np.zeros((2, len(trees), width), np.int64)
        # In depth-first order, a node's descendants are the run of nodes that follows it. A filler sees itself.
        last_readers = np.tile(np.concatenate([np.full(kept, -1), own]), (len(trees), 1))
        for row, (prefix, tree) in enumerate(zip(prefixes, trees, strict=True)):
            size = len(tree.tokens)
            tokens[row, :size], depths[row, :size] = tree.tokens, tree.depths
            last_readers[row, : prefix.length], last_readers[row, kept : kept + size] = width, tree.last_descendants
        visible = visibility(upload(own), upload(np.pad(own, (kept, 0))), upload(last_readers))
        places = depths + [[prefix.length] for prefix in prefixes]
        key_places = np.hstack([np.tile(np.arange(kept), (len(trees), 1)), places])

        def update(keys: Tensor, values: Tensor, layer: int, *_: object, **__: object) -> list[Tensor]:
            return [torch.cat(pair, 2) for pair in zip(_stacked(prefixes, layer, kept), (keys, values), strict=True)]

        cache = SimpleNamespace(update=update, get_seq_length=lambda *_: kept)
        positions = depths + [[prefix.next_position] for prefix in prefixes]
        states = self._forward(tokens, positions, cache, self._masks(visible, places, key_places))
        return [(each, tree.paths) for each, tree in zip(states, trees, strict=True)]

    def _rows(self, prefix: Prefix, rows: np.ndarray) -> States:
        width, parts = rows.shape[1], []
        size = min(_COPIED_TOKENS // prefix.length + 1, _MOST_COPIES)
        order = np.argsort((rows != EMPTY).sum(1))
        for batch in np.split(rows[order].astype(np.int64), range(size, len(rows), size)):
            cache, longest = copy.deepcopy(prefix.cache), (batch[-1] != EMPTY).sum()
            cache.reorder_cache(torch.zeros(len(batch), dtype=torch.long))
            positions = np.tile(prefix.next_position + np.arange(longest), (len(batch), 1))
            runs = np.array_split(np.arange(longest), longest if self.way == "steps" else 1)
            states = torch.cat([self._forward(batch[:, run].clip(min=0), positions[:, run], cache) for run in runs], 1)
            parts.append(F.pad(states, (0, 0, 0, width - longest)))
        return torch.cat(parts).flatten(0, 1), np.argsort(order)[:, None] * width + np.arange(width)

    def _forward(self, tokens: np.ndarray, positions: np.ndarray, cache: object, masks: object = None) -> Tensor:
        inputs = {"input_ids": self.runtime.upload(tokens), "position_ids": self.runtime.upload(positions)}
        cached = {self.cache_keyword: cache, "use_cache": True}
        return self.layers(**inputs, **cached, attention_mask=masks).last_hidden_state

    def _masks(self, visible: Tensor, places: np.ndarray, key_places: np.ndarray) -> Tensor | dict[str, Tensor]:
        """From [row, query, key], one mask, or one for each type of layer where some have a sliding window."""
        masks = {"full_attention": additive_mask(visible[:, None], self.runtime)}
        window = getattr(self.config, "sliding_window", None)
        if not window or self.layer_types == {"full_attention"}:
            return masks["full_attention"]
        near = self.runtime.upload(places[:, :, None] - window) < self.runtime.upload(key_places[:, None])
        masks["sliding_attention"] = additive_mask((visible & near)[:, None], self.runtime)
        return masks if self.layer_types else masks["sliding_attention"]

    def write(self, prompts: Iterable[tuple[str, Inputs, int]]) -> Iterator[tuple[str, list[int]]]:
        """For each label, prompt and most tokens: the label and the tokens of greedy `generate`, as they are finished.

        Each prompt is run alone, so that no image is padded, and then many are continued together. It needs "tree".
        """
        on_cuda = self.runtime.device.type == "cuda"
        budget = torch.cuda.mem_get_info(self.runtime.device)[0] // 3 if on_cuda else _WRITING_BYTES
        writers, prefixes = [], []
        for label, inputs, room in prompts:
            rules = greedy(self.model, inputs, room, custom_generate=_only_rules)
            prefixes.append(prefix := self.run(inputs))
            tokens = inputs["input_ids"][0].tolist()
            writers.append(_Writer(label, tokens, prefix.length, prefix.next_position, room, rules))
            token_bytes = sum(layer.keys.nbytes + layer.values.nbytes for layer in prefix.cache.layers) // prefix.length
            most_bytes = (len(writers) + 1) * max(each.start + each.room for each in writers) * token_bytes
            if len(writers) == _MOST_WRITERS or most_bytes > budget:
                yield from self._write_together(writers, prefixes)
                writers = []
        if writers:
            yield from self._write_together(writers, prefixes)

    def _write_together(self, writers: list[_Writer], prefixes: list[Prefix]) -> Iterator[tuple[str, list[int]]]:
        """Keys and values are written in place, and a row leaves the batch when it ends. This empties `prefixes`."""
        kept, upload, ends = _aligned(max(p.length for p in prefixes)), self.runtime.upload, end_tokens(self.model)
        logits = torch.stack([prefix.logits for prefix in prefixes])
        stored = [_stacked(prefixes, layer, kept) for layer in range(len(prefixes[0].cache.layers))]
        prefixes.clear()
        step, going = 0, list[int]()

        def update(keys: Tensor, values: Tensor, layer: int, *_: object, **__: object) -> list[Tensor]:
            if step % _GROWTH == 0:
                stored[layer] = [F.pad(part, (0, 0, 0, _GROWTH)) for part in stored[layer]]
            if len(going) < len(stored[layer][0]):
                stored[layer] = [part[going] for part in stored[layer]]
            stored[layer][0][:, :, kept + step], stored[layer][1][:, :, kept + step] = keys[:, :, 0], values[:, :, 0]
            return stored[layer]

        cache = SimpleNamespace(update=update, get_seq_length=lambda *_: kept + step)
        for step in count():
            for row, writer in enumerate(writers):
                if writer.rules:
                    logits[row] = writer.rules(upload(np.array([writer.tokens])), logits[row : row + 1])[0]
            going = []
            for row, (writer, token) in enumerate(zip(writers, logits.argmax(1).tolist(), strict=True)):
                writer.tokens.append(token)
                if token in ends or step + 1 == writer.room:
                    yield writer.label, writer.tokens[writer.start :]
                else:
                    going.append(row)
            if not (writers := [writers[row] for row in going]):
                return
            tokens, starts, positions = np.array([[w.tokens[-1], w.start, w.position] for w in writers]).T[..., None]
            slots = np.arange(kept + (step // _GROWTH + 1) * _GROWTH)
            visible = (slots < starts) | ((kept <= slots) & (slots <= kept + step))
            masks = self._masks(upload(visible[:, None]), starts + step, slots + (slots >= kept) * (starts - kept))
            with _attending_in_groups(self.config):
                states = self._forward(tokens, positions + step, cache, masks)[:, 0]
            logits = self.vocabulary.logits(states)


def greedy(model: nn.Module, inputs: Inputs, room: int, **options: object) -> Any:
    return model.generate(**inputs, max_new_tokens=room, do_sample=False, num_beams=1, **options)


def _only_rules(*_: object, logits_processor: object, **__: object) -> object:
    """In place of `generate`'s loop, so that it returns the rules that it has prepared and writes nothing."""
    return logits_processor


def end_tokens(model: nn.Module) -> list[int]:
    ends = model.generation_config.eos_token_id
    return ends if isinstance(ends, list) else [ends]


def last_logits(model: nn.Module, number: int) -> dict[str, int]:
    """The option, if the model has it, that spares it the logits of all earlier places."""
    return {"logits_to_keep": number} if "logits_to_keep" in inspect.signature(model.forward).parameters else {}


def _cache_keyword(model: nn.Module) -> str:
    """Releases of transformers differ in what they call it."""
    return "cache" if "cache" in inspect.signature(model.forward).parameters else "past_key_values"


@contextmanager
def setting(owner: object, name: str, value: object) -> Iterator[None]:
    usual = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, usual)


def _aligned(length: int) -> int:
    return length + -length % _ALIGNED


def _stacked(prefixes: Sequence[Prefix], layer: int, length: int) -> list[Tensor]:
    """One layer's keys and values, as [prefix, head, token, channel]."""
    pairs = [(prefix.cache.layers[layer].keys, prefix.cache.layers[layer].values) for prefix in prefixes]
    return [torch.cat([F.pad(x, (0, 0, 0, length - x.shape[2])) for x in part]) for part in zip(*pairs, strict=True)]


def _attending_in_groups(config: Any) -> Any:
    """For one new token. Under a mask, transformers would copy shared keys and values for each of their heads."""

    def attend(_: nn.Module, query: Tensor, keys: Tensor, values: Tensor, attention_mask: Tensor, **given: Any) -> Any:
        groups = query.reshape(*keys.shape[:2], -1, query.shape[3])
        mixed = F.scaled_dot_product_attention(groups, keys, values, attention_mask, scale=given.get("scaling"))
        return mixed.reshape(len(query), 1, query.shape[1], -1), None

    transformers.AttentionInterface.register("vlmbook_groups", attend)
    usual = config._attn_implementation
    return setting(config, "_attn_implementation", "vlmbook_groups" if usual == "sdpa" else usual)
