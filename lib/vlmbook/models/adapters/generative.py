"""Image-text-to-text models, which score a text by how likely they are to give it as an answer."""

import logging
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor, nn

from vlmbook.engine.continuation import TreeDecoder
from vlmbook.engine.hardware import Runtime
from vlmbook.engine.layers import Stack, UnknownArchitecture, Vocabulary
from vlmbook.engine.packing import EMPTY, Tree, lengths_of, trimmed
from vlmbook.errors import InputError
from vlmbook.models.adapters import pretrained
from vlmbook.models.adapters.base import PROBE_TEXTS, Adapter, Encode, probe_image, with_parts
from vlmbook.models.adapters.dual_encoders import layer_weights
from vlmbook.models.adapters.exchanges import Exchange, Inputs, Replies, is_per_token
from vlmbook.models.recipe import Recipe
from vlmbook.models.work import Prompt

if TYPE_CHECKING:
    from transformers import PreTrainedModel, ProcessorMixin
    from transformers.modeling_outputs import BaseModelOutput

Reader = Callable[[Replies], Tensor]  # -> [text, place]: each answer token's log-probability, and 0 elsewhere

_SMOLVLM = ("idefics3", "smolvlm")
# Those whose tree pass is tested against the stock pass.
_TUNED = (*_SMOLVLM, "llava", "qwen2_5_vl", "qwen3_vl", "gemma3")
_TILING_SWITCHES = ("do_image_splitting", "do_pan_and_scan", "crop_to_patches")

log = logging.getLogger("vlmbook")


class Generative(Adapter):
    """A row holds an answer's log-likelihood, its number of tokens, and the log-probability that it ends there."""

    width = 3

    @staticmethod
    def load(recipe: Recipe, runtime: Runtime) -> tuple["PreTrainedModel", "ProcessorMixin"]:
        from transformers import AutoModelForImageTextToText, AutoProcessor

        processor = pretrained.part(AutoProcessor, recipe)
        processor.image_processor = pretrained.image_processor(recipe)
        return pretrained.network(AutoModelForImageTextToText, recipe, runtime), processor

    def attach(self, model: "PreTrainedModel", *others: "ProcessorMixin") -> None:
        self.model, [self.processor] = model, others
        if model.config.is_encoder_decoder or not self.processor.chat_template:
            raise InputError(f"{self.name} has no chat template. Use its instruction-tuned version.")
        tiling = bool(self.recipe.options.get("tiling"))
        self.framing = self.image_options(tiling=tiling)
        if hasattr(self.processor.image_processor, "image_grid_pinpoints") and not tiling:
            log.warning(f"{self.name} cuts every image into tiles, whatever `tiling` says.")
        self.context = getattr(model.config.get_text_config(), "max_position_embeddings", 2**31)
        # A tree pays for attention between all of its nodes, so its batches are small.
        self.tokens_in_batch = 512 if self.runtime.device.type == "cpu" else 2048
        self._exchanges: dict[tuple[Prompt, bool], Exchange] = {}

        exchange = self.exchange(Prompt("What is this?"), blind=False)
        head = exchange.head(probe_image(), **self.image_options(tiling=False))
        probe, _ = exchange.replies(PROBE_TEXTS[1:], self.room_after(head))

        def on_probe(read: Reader) -> Encode:
            return lambda rows: read(Replies(rows, probe.starts))

        self.fastest("language", on_probe(self._stock(head)), lambda: on_probe(self._tune(head)), probe.rows)

    def exchange(self, prompt: Prompt, *, blind: bool) -> Exchange:
        if (prompt, blind) not in self._exchanges:
            self._exchanges[prompt, blind] = Exchange(self.processor, prompt, blind=blind)
        return self._exchanges[prompt, blind]

    def image_options(self, *, tiling: bool) -> dict[str, bool]:
        """What to tell the processor so that it cuts an image into tiles, or does not."""
        images = self.processor.image_processor
        switches = [name for name in _TILING_SWITCHES if hasattr(images, name)]
        if tiling and not switches and not hasattr(images, "image_grid_pinpoints"):
            raise InputError(f"{self.name} does not cut images into tiles. Load it without tiling=True.")
        return dict.fromkeys(switches, tiling)

    def room_after(self, head: Inputs) -> int:
        return self.context - head["input_ids"].shape[1]

    @torch.inference_mode()
    def read_head(self, head: Inputs) -> Callable[[Replies], Tensor]:
        """Look at an image, once. Returns the function from replies to their rows."""
        read = self._tree(head) if "language" in self.tuned else self._stock(head)

        def encode(replies: Replies) -> Tensor:
            each, last = read(replies), lengths_of(replies.rows) - 1
            end = each.gather(1, self.runtime.upload(last[:, None]))[:, 0]
            counts = self.runtime.upload(last - replies.starts)
            return torch.stack([each.sum(1) - end, counts.float(), end], dim=1)

        return encode

    def _on_device(self, inputs: Inputs) -> dict[str, Tensor]:
        return {name: self.runtime.upload(value) for name, value in inputs.items()}

    def _stock(self, head: Inputs) -> Reader:
        def read(replies: Replies) -> Tensor:
            rows = trimmed(replies.rows)
            each = torch.zeros(rows.shape, device=self.runtime.device)
            for index, (row, start) in enumerate(zip(rows, replies.starts.tolist(), strict=True)):
                tokens = row[row != EMPTY].astype(np.int64)
                inputs = self._on_device(_continued(head, tokens))
                logits = self.model(**inputs, use_cache=False).logits[0, start - len(tokens) - 1 : -1]
                answer = self.runtime.upload(tokens[start:, None])
                each[index, start : len(tokens)] = logits.float().log_softmax(1).gather(1, answer)[:, 0]
            return each

        return read

    def _tune(self, head: Inputs) -> Reader:
        if self.model.config.model_type not in _TUNED:
            raise UnknownArchitecture(f"it is a {self.model.config.model_type} model, so each text takes a whole pass")
        self._decoder = TreeDecoder(self._with_fused_tower(), self.runtime)
        self._vocabulary = Vocabulary(self.model.get_output_embeddings(), self.runtime)
        return self._tree(head)

    def _with_fused_tower(self) -> "PreTrainedModel":
        """SmolVLM's vision tower is half of its time. Fused layers gain on it where torch's own products are slow."""
        in_float32_on_cpu = self.runtime.onednn and self.runtime.dtype == torch.float32
        if self.model.config.model_type not in _SMOLVLM or not in_float32_on_cpu:
            return self.model
        body = self.model.base_model
        tower = with_parts(body.vision_model, encoder=_FusedEncoder(body.vision_model.encoder, self.runtime))
        return with_parts(self.model, model=with_parts(body, vision_model=tower))

    def _tree(self, head: Inputs) -> Reader:
        upload, prefix = self.runtime.upload, self._decoder.run(self._on_device(head))

        def read(replies: Replies) -> Tensor:
            rows = trimmed(replies.rows)
            tree = Tree.of(np.where(rows[:, 1:] == EMPTY, EMPTY, rows[:, :-1]))  # a last token predicts nothing
            texts, places = np.nonzero((rows != EMPTY) & (np.arange(rows.shape[1]) >= replies.starts[:, None]))
            # Only the nodes that an answer's token follows are projected to the vocabulary.
            nodes, node_of = np.unique(tree.paths[texts, places - 1], return_inverse=True)
            states = self._decoder.states(prefix, tree)[upload(nodes)]
            tokens = upload(rows[texts, places].astype(np.int64))
            each = torch.zeros(rows.shape, device=self.runtime.device)
            each[upload(texts), upload(places)] = self._vocabulary.log_probabilities(states, upload(node_of), tokens)
            return each

        return read


class _FusedEncoder(nn.Module):
    """Stands in for an encoder of SigLIP's layers. Padded images, which need a mask, still go to that one."""

    def __init__(self, stock: nn.Module, runtime: Runtime) -> None:
        super().__init__()
        self.stock, self.stack = stock, Stack(map(layer_weights, stock.layers), runtime)

    def forward(self, inputs_embeds: Tensor, attention_mask: Tensor | None = None) -> "BaseModelOutput":
        from transformers.modeling_outputs import BaseModelOutput

        if attention_mask is not None:
            return self.stock(inputs_embeds, attention_mask)
        return BaseModelOutput(last_hidden_state=self.stack(inputs_embeds))


def _continued(head: Inputs, tokens: np.ndarray) -> Inputs:
    """The inputs with more text. The head ends in text, so its last mask and type values hold for what follows."""
    longer = dict(head)
    for name in filter(is_per_token, head):
        longer[name] = np.concatenate([head[name], head[name][:, -1:].repeat(len(tokens), axis=1)], axis=1)
    longer["input_ids"][0, -len(tokens) :] = tokens
    return longer
