"""Models with a chat template, which score a text by how likely they are to give it as an answer, and write answers."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import torch
import transformers
from torch import Tensor, nn
from torch.nn.attention import sdpa_kernel

from vlmbook.data import open_image
from vlmbook.engine.continuation import Decoder, Inputs, end_tokens, greedy, last_logits, setting
from vlmbook.engine.hardware import FUSED_ATTENTION, Runtime, ahead
from vlmbook.engine.layers import Stack, UnknownArchitecture
from vlmbook.engine.packing import EMPTY, as_rows, lengths_of, token_batches, trimmed
from vlmbook.errors import InputError
from vlmbook.models.adapters import pretrained
from vlmbook.models.adapters.base import Adapter, Parts, probe_image, with_parts
from vlmbook.models.adapters.dual_encoders import layer_weights
from vlmbook.models.adapters.templates import Answers, Exchange, Template, is_per_token
from vlmbook.models.conversations import ChatFailure, Message, Reply, images_of, user
from vlmbook.models.recipe import Prompt, Recipe

_SMOLVLM = ("idefics3", "smolvlm")
_TILING_SWITCHES = ("do_image_splitting", "do_pan_and_scan", "crop_to_patches", "split_image")
_TILE_LIMITS = ("image_grid_pinpoints", "max_patches", "max_image_tiles", "max_num_tiles", "max_slice_nums")
# Two branches from a shared start, of which one is longer than a recurrent layer's chunk, and a text apart.
_PROBE = [
    "a photo of a red cube on a hill, under a grey and windy sky",
    "a photo of a red cube, " + "beside two small dogs and a hen, " * 8,
    "three children draw a map of their town with chalk",
]
_PROBE_WINDOW = 8  # a real one is longer than any prompt that is quick to run
_TOLERANCE = {torch.float32: 2e-4, torch.float16: 0.02, torch.bfloat16: 0.06}

log = logging.getLogger("vlmbook")


def configured(recipe: Recipe, tiling: bool | None = None) -> Recipe:
    """The recipe, with what its processor and template settle among the options that key its rows and replies."""
    processor: Any = recipe.held[1] if recipe.held else _processor(recipe)
    template, options = Template(processor, recipe.name), dict(recipe.options)
    if template.reasons:
        options["reasoning"] = "marked"
    if recipe.family == "chat":
        return replace(recipe, options=options)
    if not Exchange(template, Prompt("What is this?"), blind=False).is_plain:
        options["answer"] = "after the generation prompt"
    named = options.pop("tiling", tiling)  # a registry's name may settle it
    if tiling not in (None, named):
        raise InputError(f"{recipe.name} stands for tiling={named}. Name the model without that, or leave tiling= out.")
    tiling = named
    untiled = _switches(processor, False)
    if not untiled and tiling == (never := not any(hasattr(processor.image_processor, n) for n in _TILE_LIMITS)):
        habit = "does not cut images into tiles" if never else "cuts every image into tiles"
        raise InputError(f"{recipe.name} {habit}. Load it without tiling={tiling}.")
    if untiled and tiling is None:  # a processor's default may stand in its files or in its code
        prompt, wide = template.text([user("?", ["image"])]), [probe_image().resize((1536, 512))]
        usual, whole = (template.inputs(prompt, wide, **each)["input_ids"] for each in ({}, untiled))
        tiling = usual.shape != whole.shape
    return replace(recipe, options=options | ({"tiling": True} if tiling and untiled else {}))


def _switches(processor: Any, tiling: bool) -> dict[str, bool]:
    """What to tell the processor so that it cuts an image into tiles, or does not."""
    return {name: tiling for name in _TILING_SWITCHES if hasattr(getattr(processor, "image_processor", None), name)}


def _processor(recipe: Recipe) -> Any:
    if type(pretrained.part(transformers.AutoConfig, recipe)) not in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING:
        if recipe.family == "chat":
            return pretrained.tokenizer(recipe)
        raise InputError(f"{recipe.name} is not one of transformers' image-text-to-text models.")
    processor = pretrained.part(transformers.AutoProcessor, recipe, **recipe.options.get("processor", {}))
    if recipe.family != "chat":
        processor.image_processor = pretrained.image_processor(recipe)
    return processor


class Generative(Adapter):
    """A row holds an answer's log-likelihood, its number of tokens, and the log-probability that it ends there."""

    width = 3

    @staticmethod
    def load(recipe: Recipe, runtime: Runtime) -> Parts:
        processor = _processor(recipe)
        sees = hasattr(processor, "tokenizer")
        loader = transformers.AutoModelForImageTextToText if sees else transformers.AutoModelForCausalLM
        return pretrained.network(loader, recipe, runtime), processor

    def attach(self, model: nn.Module, processor: Any) -> None:
        if model.config.is_encoder_decoder:
            raise InputError(f"{self.name} is an encoder-decoder model. Choose a decoder with a chat template.")
        self.model, self.processor, self.template = model, processor, Template(processor, self.name)
        self.exchange = cache(lambda prompt, blind: Exchange(self.template, prompt, blind=blind))
        tiling = bool(self.recipe.options.get("tiling"))
        self.framing = {} if self.recipe.family == "chat" else _switches(processor, tiling)
        self.context = getattr(model.config.get_text_config(), "max_position_embeddings", None) or 2**31
        # A tree pays for attention between all of its nodes, so it is small. It takes several to fill a GPU.
        self.tokens_in_batch, self.trees_in_batch = (512, 1) if self.runtime.device.type == "cpu" else (2048, 8)
        self.decoder = self._fastest_decoder()

    def _fastest_decoder(self) -> Decoder | None:
        """The first way to continue a prompt that agrees with a whole pass for each text."""
        images = [probe_image()] * self.template.sees
        prompt = self.template.text([user("What is this?", ["image"] * len(images))])
        head = self.template.inputs(prompt, images, **_switches(self.processor, False))
        texts = [self.template.tokenizer.encode(text, add_special_tokens=False) for text in _PROBE]
        probe = Answers(as_rows(texts)[:, : max(self.room_after(head), 3)], np.ones(len(texts), int))
        config, reason = self.model.config.get_text_config(), "its prompt is read in both directions"
        with ExitStack() as stack:
            for name in ("sliding_window", "attention_chunk_size"):
                if _PROBE_WINDOW < (getattr(config, name, None) or 0) < self.context:
                    stack.enter_context(setting(config, name, _PROBE_WINDOW))
            expected = self._stock(self._on_device(head), probe)
            if not expected.isfinite().all():
                raise InputError(f"{self.name} gave values that are not finite. Check its weights and its precision.")
            for way in () if self.template.reads_both_ways else Decoder.WAYS:
                try:
                    decoder = Decoder(self._with_fused_tower(), self.runtime, way)
                    [found] = self._continued(decoder, [(decoder.run(self._on_device(head)), probe)])
                    error = float(((found - expected).norm(dim=1) / expected.norm(dim=1).clamp(min=1e-3)).max())
                    if error < _TOLERANCE[self.runtime.dtype]:
                        self.tuned.add("language")
                        return decoder
                    reason = f"the tuned pass differs from it by {error:.2%}"
                except (UnknownArchitecture, AttributeError, LookupError, RuntimeError, TypeError, ValueError) as fault:
                    reason = str(fault) if isinstance(fault, UnknownArchitecture) else "its layers are of no known kind"
        log.warning(f"{self.name} runs its library's stock pass for each text, which is slower: {reason}.")
        return None

    def _with_fused_tower(self) -> nn.Module:
        """SmolVLM's vision tower is half of its time. Fused layers gain on it where torch's own products are slow."""
        in_float32_on_cpu = self.runtime.onednn and self.runtime.dtype == torch.float32
        if self.model.config.model_type not in _SMOLVLM or not in_float32_on_cpu:
            return self.model
        body = self.model.base_model
        tower = with_parts(body.vision_model, encoder=_FusedEncoder(body.vision_model.encoder, self.runtime))
        return with_parts(self.model, model=with_parts(body, vision_model=tower))

    def room_after(self, head: Inputs) -> int:
        return self.context - head["input_ids"].shape[1]

    def _on_device(self, inputs: Inputs) -> Inputs:
        device, dtype = self.runtime.device, self.runtime.dtype
        tensors = {name: x for name, x in inputs.items() if isinstance(x, Tensor)}
        return inputs | {name: x.to(device, dtype if x.is_floating_point() else None) for name, x in tensors.items()}

    def score(self, images: Sequence[tuple[Inputs, Answers]]) -> Tensor:
        """The rows of each head's answers, one head after another. A head is run once."""
        parts, order, done = [], [], 0
        for head, answers in images:
            start = self.decoder.run(self._on_device(head)) if self.decoder else self._on_device(head)
            batches = token_batches(answers.rows, self.tokens_in_batch, shares_prefixes=True)
            parts += [(start, answers[batch]) for batch in batches]
            order += [done + batch for batch in batches]
            done += len(answers.rows)
        rows, upload = [], self.runtime.upload
        for first in range(0, len(parts), self.trees_in_batch):
            packed: list[Any] = parts[first : first + self.trees_in_batch]
            found = self._continued(self.decoder, packed) if self.decoder else [self._stock(*part) for part in packed]
            for each, (_, answers) in zip(found, packed, strict=True):
                last = lengths_of(answers.rows) - 1
                end = each.gather(1, upload(last[:, None]))[:, 0]
                rows.append(torch.stack([each.sum(1) - end, upload(last - answers.starts).float(), end], dim=1))
        return torch.cat(rows)[upload(np.argsort(np.concatenate(order)))]

    def _stock(self, head: Inputs, answers: Answers) -> Tensor:
        """[text, place]: each answer token's log-probability, and 0 elsewhere, from a whole pass for each text."""
        rows = trimmed(answers.rows)
        each = torch.zeros(rows.shape, device=self.runtime.device)
        for index, (row, start) in enumerate(zip(rows, answers.starts.tolist(), strict=True)):
            tokens = self.runtime.upload(row[row != EMPTY].astype(np.int64))
            inputs, scored = dict(head), len(tokens) - start
            for name in filter(is_per_token, head):  # the head ends in text, so its last values hold for what follows
                inputs[name] = torch.cat([head[name], *[head[name][:, -1:]] * len(tokens)], dim=1)
            inputs["input_ids"][0, -len(tokens) :] = tokens
            if self.template.reads_both_ways:
                inputs["token_type_ids"][0, -scored:] = 1
            logits = self.model(**inputs, **last_logits(self.model, scored + 1), use_cache=False).logits
            chances = logits[0, -scored - 1 : -1].float().log_softmax(1)
            each[index, start : len(tokens)] = chances.gather(1, tokens[start:, None])[:, 0]
        return each

    def _continued(self, decoder: Decoder, parts: Sequence[tuple[Any, Answers]]) -> list[Tensor]:
        """As `_stock`, for each prefix and its answers."""
        upload, results, texts = self.runtime.upload, [], [trimmed(answers.rows) for _, answers in parts]
        read = [np.where(rows[:, 1:] == EMPTY, EMPTY, rows[:, :-1]) for rows in texts]  # a last token predicts nothing
        found = decoder.states([prefix for prefix, _ in parts], read)
        for (_, answers), rows, (states, paths) in zip(parts, texts, found, strict=True):
            which, places = np.nonzero((rows != EMPTY) & (np.arange(rows.shape[1]) >= answers.starts[:, None]))
            # Only the states that an answer's token follows are projected to the vocabulary.
            nodes, node_of = np.unique(paths[which, places - 1], return_inverse=True)
            tokens = upload(rows[which, places].astype(np.int64))
            each = torch.zeros(rows.shape, device=self.runtime.device)
            chances = decoder.vocabulary.log_probabilities(states[upload(nodes)], upload(node_of), tokens)
            results.append(each.index_put((upload(which), upload(places)), chances))
        return results

    @torch.inference_mode()
    def write(
        self, conversations: Mapping[str, Sequence[Message]], max_tokens: int | None
    ) -> Iterator[tuple[str, Reply | ChatFailure]]:
        """Each conversation's label and greedy reply, as they are finished."""
        if not self.template.sees and any(map(images_of, conversations.values())):
            raise InputError(f"{self.name} is a text-only model and cannot see images. Choose a vision model.")
        texts = {label: self.template.text(messages) for label, messages in conversations.items()}
        too_long: dict[str, ChatFailure] = {}

        def prepare(label: str) -> tuple[str, Inputs]:
            images = list(map(open_image, images_of(conversations[label])))
            return label, self.template.inputs(texts[label], images, **self.framing)

        def prompts() -> Iterator[tuple[str, Inputs, int]]:
            with closing(ahead(prepare, sorted(texts, key=lambda label: len(texts[label])), 4, threads=1)) as ready:
                for label, inputs in ready:
                    if (room := self.room_after(inputs)) > 0:
                        yield label, self._on_device(inputs), min(max_tokens or room, room)
                    else:
                        sizes = f"{self.context - room:,} tokens, and the model's context holds {self.context:,}"
                        too_long[label] = ChatFailure(f"the prompt has {sizes}")

        if self.decoder and self.decoder.way == "tree":
            written = self.decoder.write(prompts())
        else:
            written = (
                (label, greedy(self.model, inputs, room)[0, inputs["input_ids"].shape[1] :].tolist())
                for label, inputs, room in prompts()
            )
        with sdpa_kernel(FUSED_ATTENTION):
            for label, tokens in written:
                stopped = tokens[-1] in end_tokens(self.model)
                yield label, Reply(self.template.reply(texts[label], tokens), "stop" if stopped else "length")
        yield from too_long.items()


class _FusedEncoder(nn.Module):
    """Stands in for an encoder of SigLIP's layers. Padded images, which need a mask, still go to that one."""

    def __init__(self, stock: nn.Module, runtime: Runtime) -> None:
        super().__init__()
        self.stock, self.stack = stock, Stack(map(layer_weights, stock.layers), runtime)

    def forward(self, inputs_embeds: Tensor, attention_mask: Tensor | None = None) -> Any:
        from transformers.modeling_outputs import BaseModelOutput

        if attention_mask is not None:
            return self.stock(inputs_embeds, attention_mask)
        return BaseModelOutput(last_hidden_state=self.stack(inputs_embeds))
