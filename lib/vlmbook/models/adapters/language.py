"""Text-only models: causal ones for perplexity, and sentence encoders."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np
from torch import Tensor, nn
from torch.nn import functional as F

from vlmbook.engine.hardware import Runtime
from vlmbook.engine.layers import Stack, Vocabulary, Weights
from vlmbook.engine.packing import EMPTY, Tree, as_rows, trimmed
from vlmbook.models.adapters import pretrained
from vlmbook.models.adapters.base import Encode, unit
from vlmbook.models.recipe import Recipe

if TYPE_CHECKING:
    from transformers import PreTrainedModel, PreTrainedTokenizerBase


class CausalLanguageModel(pretrained.Pretrained):
    """A row is one number: the mean negative log-likelihood of the text's tokens."""

    width = 1
    shares_prefixes = True

    @staticmethod
    def load(recipe: Recipe, runtime: Runtime) -> tuple["PreTrainedModel", "PreTrainedTokenizerBase"]:
        from transformers import AutoModelForCausalLM

        return pretrained.network(AutoModelForCausalLM, recipe, runtime), pretrained.tokenizer(recipe)

    def attach(self, model: "PreTrainedModel", *others: "PreTrainedTokenizerBase") -> None:
        [self.tokenizer] = others
        self.context = model.config.max_position_embeddings
        if model.config.model_type != "gpt2":
            self.limit_to_dense_trees()

        def stock(rows: np.ndarray) -> Tensor:
            inputs = self.text_inputs(rows)
            logits = model(**inputs, use_cache=False).logits[:, :-1].float()
            losses = F.cross_entropy(logits.transpose(1, 2), inputs["input_ids"][:, 1:], reduction="none")
            return _mean(losses, inputs["attention_mask"][:, 1:])

        self.encode_tokens = self.fastest("text", stock, lambda: self._shared(model), self.probe_tokens())

    def tokenize(self, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        start = self.tokenizer.eos_token_id if self.tokenizer.bos_token_id is None else self.tokenizer.bos_token_id
        bodies = self.tokenizer(list(texts), add_special_tokens=False, verbose=False)["input_ids"]
        rows = as_rows([[start, *body[: self.context - 1]] for body in bodies])
        return rows, np.array([len(body) >= self.context for body in bodies])

    def _shared(self, model: "PreTrainedModel") -> Encode:
        upload, states_of = self.runtime.upload, self._decoder(model)
        vocabulary = Vocabulary(model.get_output_embeddings(), self.runtime)

        def encode(rows: np.ndarray) -> Tensor:
            rows = trimmed(rows)
            targets = rows[:, 1:].astype(np.int64)
            tree = Tree.of(np.where(targets == EMPTY, EMPTY, rows[:, :-1]))  # a last token predicts nothing
            nodes, wanted = upload(tree.paths.clip(min=0)), upload(targets.clip(min=0))
            return _mean(-vocabulary.log_probabilities(states_of(tree), nodes, wanted), upload(targets != EMPTY))

        return encode

    def _decoder(self, model: "PreTrainedModel") -> Callable[[Tree], Tensor]:
        decoder = model.base_model
        if model.config.model_type != "gpt2":
            return lambda tree: self.tree_states(decoder, tree)
        stack = Stack(map(_gpt2_weights, decoder.h), self.runtime)
        norm, tables = decoder.ln_f, (decoder.wte.weight, decoder.wpe.weight)
        return lambda tree: norm(stack.over_tree(tree, *tables, np.arange(len(tree.tokens))))


def _mean(losses: Tensor, real: Tensor) -> Tensor:
    return (losses * real).sum(1, keepdim=True) / real.sum(1, keepdim=True)


def _gpt2_weights(block: nn.Module) -> Weights:
    attention, mlp = block.attn, block.mlp
    qkv, out, up, down = ((c.weight.T, c.bias) for c in (attention.c_attn, attention.c_proj, mlp.c_fc, mlp.c_proj))
    return Weights(attention.num_heads, block.ln_1, qkv, out, block.ln_2, up, mlp.act, down)


class SentenceEncoder(pretrained.Pretrained):
    @staticmethod
    def load(recipe: Recipe, runtime: Runtime) -> tuple["PreTrainedModel", "PreTrainedTokenizerBase"]:
        from transformers import AutoModel

        return pretrained.network(AutoModel, recipe, runtime), pretrained.tokenizer(recipe)

    def attach(self, model: "PreTrainedModel", *others: "PreTrainedTokenizerBase") -> None:
        [self.tokenizer] = others
        self.width = model.config.hidden_size
        self.context = min(model.config.max_position_embeddings, self.tokenizer.model_max_length)

        def encode(rows: np.ndarray) -> Tensor:
            inputs = self.text_inputs(rows)
            return unit((model(**inputs).last_hidden_state.float() * inputs["attention_mask"][..., None]).sum(1))

        self.encode_tokens = encode
