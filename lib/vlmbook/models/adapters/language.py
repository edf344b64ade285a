"""Language models put to other uses than answering: perplexity, embeddings from their states, and BERTScore."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np
import torch
import transformers
from PIL import Image
from torch import Tensor, nn
from torch.nn import functional as F

from vlmbook.data import provenance
from vlmbook.engine.hardware import Runtime
from vlmbook.engine.layers import Stack, Vocabulary, Weights
from vlmbook.engine.packing import EMPTY, Tree, as_rows, lengths_of, trimmed
from vlmbook.errors import InputError
from vlmbook.models import specs
from vlmbook.models.adapters import pretrained
from vlmbook.models.adapters.base import Encode, Parts, unit
from vlmbook.models.recipe import Recipe
from vlmbook.progress import progress

# The settings that Qwen3-VL-Embedding was released with.
INSTRUCTION = "Represent the user's input."
IMAGE_AREA = {"shortest_edge": 4 * 32**2, "longest_edge": 1800 * 32**2}  # in pixels, despite the names
CONTEXT = 8192

_SLOT = "\N{OBJECT REPLACEMENT CHARACTER}"


class CausalLanguageModel(pretrained.Pretrained):
    """A row is one number: the mean negative log-likelihood of the text's tokens."""

    width = 1
    shares_prefixes = True

    @staticmethod
    def load(recipe: Recipe, runtime: Runtime) -> Parts:
        return pretrained.network(transformers.AutoModelForCausalLM, recipe, runtime), pretrained.tokenizer(recipe)

    def attach(self, model: nn.Module, tokenizer: pretrained.Loaded) -> None:
        self.tokenizer = tokenizer
        self.context = model.config.max_position_embeddings
        if model.config.model_type != "gpt2":
            self.limit_to_dense_trees()

        def stock(rows: np.ndarray) -> Tensor:
            inputs = self.text_inputs(rows)
            logits = model(**inputs, use_cache=False).logits[:, :-1].float()
            losses = F.cross_entropy(logits.transpose(1, 2), inputs["input_ids"][:, 1:], reduction="none")
            return _mean(losses, inputs["attention_mask"][:, 1:])

        tuned = self.fastest("text", stock, lambda: self._shared(model), self.probe_tokens())
        window = getattr(model.config, "sliding_window", None) or self.context  # the tree's mask has none
        self.encode_tokens = lambda rows: (tuned if lengths_of(rows).max() <= window else stock)(rows)

    def tokenize(self, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        start = self.tokenizer.eos_token_id if self.tokenizer.bos_token_id is None else self.tokenizer.bos_token_id
        bodies = self.tokenizer(list(texts), add_special_tokens=False, verbose=False)["input_ids"]
        rows = as_rows([[start, *body[: self.context - 1]] for body in bodies])
        return rows, np.array([len(body) >= self.context for body in bodies])

    def _shared(self, model: nn.Module) -> Encode:
        upload, states_of = self.runtime.upload, self._decoder(model)
        vocabulary = Vocabulary(model.get_output_embeddings(), self.runtime)

        def encode(rows: np.ndarray) -> Tensor:
            rows = trimmed(rows)
            targets = rows[:, 1:].astype(np.int64)
            tree = Tree.of(np.where(targets == EMPTY, EMPTY, rows[:, :-1]))  # a last token predicts nothing
            nodes, wanted = upload(tree.paths.clip(min=0)), upload(targets.clip(min=0))
            return _mean(-vocabulary.log_probabilities(states_of(tree), nodes, wanted), upload(targets != EMPTY))

        return encode

    def _decoder(self, model: nn.Module) -> Callable[[Tree], Tensor]:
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
    def load(recipe: Recipe, runtime: Runtime) -> Parts:
        return pretrained.network(transformers.AutoModel, recipe, runtime), pretrained.tokenizer(recipe)

    def attach(self, model: nn.Module, tokenizer: pretrained.Loaded) -> None:
        self.tokenizer = tokenizer
        self.width = model.config.hidden_size
        self.context = min(model.config.max_position_embeddings, self.tokenizer.model_max_length)

        def encode(rows: np.ndarray) -> Tensor:
            inputs = self.text_inputs(rows)
            return unit((model(**inputs).last_hidden_state.float() * inputs["attention_mask"][..., None]).sum(1))

        self.encode_tokens = encode


def bertscore(
    answers: Sequence[str], references: Sequence[str], encoder: str, layer: int, *, device: str = "auto"
) -> list[float]:
    """Each answer's F1 against its reference (Zhang et al., arXiv 1904.09675), without idf or rescaling.

    Each token is matched to the nearest in the other text, by the encoder's states after `layer`.
    """
    recipe, runtime = specs.pretrained(encoder, family="encoder"), Runtime.of(device, "float32")
    provenance.note_model(encoder, revision=recipe.revision, precision="float32")
    model, tokenizer = SentenceEncoder.load(recipe, runtime)
    model.to(runtime.device).eval()
    if not 0 <= layer <= model.config.num_hidden_layers:
        raise InputError(f"{encoder} has {model.config.num_hidden_layers} layers, so it has no layer {layer}.")
    space = " " * (model.config.model_type == "roberta")  # so that the first word is tokenized like any other

    @lru_cache(maxsize=64)
    def states(text: str) -> np.ndarray:
        tokens = tokenizer(space + text.strip(), truncation=True, max_length=512, return_tensors="pt")
        with torch.inference_mode():
            hidden = model(tokens["input_ids"].to(runtime.device), output_hidden_states=True).hidden_states[layer][0]
        return unit(hidden).cpu().numpy()

    def f1(answer: str, reference: str) -> float:
        if not (answer.strip() and reference.strip()):
            return 0.0
        similarity = states(answer) @ states(reference).T
        if min(similarity.shape) <= 2:
            return 0.0
        # The two special tokens can be matched to, but are not themselves scored.
        precision, recall = similarity.max(axis=1)[1:-1].mean(), similarity.max(axis=0)[1:-1].mean()
        return float(2 * precision * recall / (precision + recall))

    pairs = list(zip(answers, references, strict=True))
    by_reference = sorted(set(pairs), key=lambda pair: pair[::-1])
    scores = {pair: f1(*pair) for pair in progress(by_reference, desc="BERTScore", unit="answer")}
    return [scores[pair] for pair in pairs]


class QwenEmbedding(pretrained.Pretrained):
    """An image or a text goes into a chat prompt, and the last token's state is its embedding."""

    image_tokens = 1800
    shares_prefixes = True

    @staticmethod
    def load(recipe: Recipe, runtime: Runtime) -> Parts:
        processor = pretrained.part(transformers.AutoProcessor, recipe)
        processor.image_processor = pretrained.image_processor(recipe)
        return pretrained.network(transformers.Qwen3VLModel, recipe, runtime), processor

    def attach(self, model: nn.Module, processor: pretrained.Loaded) -> None:
        self.processor, model = processor, model.base_model  # one in memory may come with its head
        self.tokenizer, self.width = self.processor.tokenizer, model.config.text_config.hidden_size
        self.logit_scale = 100.0  # none is published; CLIP's serves where logits are needed
        self.limit_to_dense_trees()
        self._around_text = self._prompt({"type": "text", "text": _SLOT}).split(_SLOT)
        self._image_prompt = self._prompt({"type": "image"})

        def one_image(prepared: dict[str, np.ndarray]) -> Tensor:
            inputs = {name: self.runtime.upload(value) for name, value in prepared.items()}
            return model(**inputs, use_cache=False).last_hidden_state[0, -1]

        def stock_tokens(rows: np.ndarray) -> Tensor:
            states = model.language_model(**self.text_inputs(rows), use_cache=False).last_hidden_state
            return unit(states[torch.arange(len(rows)), self.runtime.upload(lengths_of(rows) - 1)])

        def shared_tokens(rows: np.ndarray) -> Tensor:
            tree = Tree.of(rows)
            return unit(self.tree_states(model.language_model, tree)[self.runtime.upload(tree.ends)])

        self.encode_images = lambda prepared: unit(torch.stack([one_image(each) for each in prepared]))
        self.encode_tokens = self.fastest("text", stock_tokens, lambda: shared_tokens, self.probe_tokens())

    def _prompt(self, content: dict[str, str]) -> str:
        system = {"role": "system", "content": [{"type": "text", "text": INSTRUCTION}]}
        conversation = [system, {"role": "user", "content": [content]}]
        return self.processor.apply_chat_template(conversation, add_generation_prompt=True, tokenize=False)

    def prepare_image(self, image: Image.Image) -> dict[str, np.ndarray]:
        inputs = self.processor(text=[self._image_prompt], images=[image], images_kwargs={"size": IMAGE_AREA})
        return {name: np.asarray(value) for name, value in inputs.items()}

    def tokenize(self, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        before, after = self._around_text
        sequences = self.tokenizer([before + text + after for text in self.cleaned(texts)], verbose=False)["input_ids"]
        ending = len(self.tokenizer(after)["input_ids"])  # kept when a text is cut, since its last token is pooled
        kept = [s if len(s) <= CONTEXT else s[: CONTEXT - ending] + s[-ending:] for s in sequences]
        return as_rows(kept), np.array([len(sequence) > CONTEXT for sequence in sequences])
