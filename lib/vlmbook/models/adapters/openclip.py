"""open_clip's models: OpenAI's and LAION's CLIP, PE-Core, NegCLIP, CE-CLIP and any checkpoint of one's own."""

import copy
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

import numpy as np
import open_clip
import pyarrow as pa
import pyarrow.compute as pc
from open_clip.convert import convert_state_dict
from open_clip.model import convert_to_custom_text_state_dict
from open_clip.tokenizer import SimpleTokenizer, basic_clean, get_clean_fn
from open_clip.transform import PreprocessCfg, image_transform_v2
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from vlmbook.engine.hardware import Runtime
from vlmbook.engine.layers import Stack, UnknownArchitecture, Weights, affine
from vlmbook.engine.packing import EMPTY, Tree, ended_at
from vlmbook.errors import InputError, unknown
from vlmbook.models.adapters import checkpoints
from vlmbook.models.adapters.base import Encode, Parts, Tokenize, Transform, Transformed, unit, with_parts
from vlmbook.models.hub import OPEN_CLIP_CONFIG, file_of, read_config
from vlmbook.models.recipe import SIGLIP_TEXT, Recipe, is_sharded

_WEIGHT_FILES = ["open_clip_model.safetensors", "open_clip_pytorch_model.bin"]


class OpenClip(Transformed):
    @staticmethod
    def load(recipe: Recipe, runtime: Runtime) -> Parts:
        options, path = recipe.options, Path(recipe.location)
        if not (recipe.is_local and (path.is_file() or is_sharded(path))):
            path = file_of(recipe, [options["file"]] if "file" in options else _WEIGHT_FILES)
        architecture = options.get("architecture")
        if architecture and architecture not in open_clip.list_models():
            raise unknown("open_clip architecture", architecture, open_clip.list_models())
        name = architecture or f"local-dir:{file_of(recipe.base or recipe, [OPEN_CLIP_CONFIG]).parent}"
        tag = open_clip.get_pretrained_cfg(name, options["tuned_from"]) if "tuned_from" in options else {}
        with _uninitialised():
            model = open_clip.create_model(
                name,
                load_weights=False,
                pretrained_text=False,
                force_preprocess_cfg=tag | options.get("preprocessing", {}),
                **{flag: value for flag, value in options.items() if flag.startswith("force_")},
            )
        _load_into(model, path, architecture or "its config")
        return model, own_transform(model), _tokenizer(recipe, name)

    def attach(self, model: nn.Module, transform: Transform, tokenizer: SimpleTokenizer) -> None:
        self.use_transform(transform)
        self.logit_scale = float(model.logit_scale.float().exp()) if hasattr(model, "logit_scale") else 100.0
        self.tokenizer = copy.copy(tokenizer)
        context = getattr(tokenizer, "context_length", None) or 0
        # A SigLIP tokenizer lower-cases and drops punctuation in one step, which a setting cannot reach into.
        self._repairs_first = getattr(tokenizer, "clean_fn", None) is get_clean_fn("canonicalize")
        if self._repairs_first:
            self.tokenizer.clean_fn, self.settings = get_clean_fn("whitespace"), SIGLIP_TEXT | self.settings
        is_clips = type(tokenizer) is SimpleTokenizer and not self.tokenizer.reduction_fn
        self._by_words = WordTokenizer(self.tokenizer) if is_clips and context else None

        def stock_images(prepared: Sequence[np.ndarray]) -> Tensor:
            return unit(model.encode_image(self.pixels(prepared)))

        def stock_tokens(rows: np.ndarray) -> Tensor:
            padded = np.zeros((len(rows), max(rows.shape[1], context)), np.int64)
            padded[:, : rows.shape[1]] = rows.clip(min=0)
            return unit(model.encode_text(self.runtime.upload(padded)))

        self.encode_images = self.fastest("image", stock_images, lambda: self._image_pass(model), self.probe_images())
        self.encode_tokens = self.fastest("text", stock_tokens, lambda: self._text_pass(model), self.probe_tokens())
        self.shares_prefixes = "text" in self.tuned
        self.width = self.encode_tokens(self.probe_tokens()[-1:]).shape[1]

    def tokenize(self, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        texts = self.cleaned([basic_clean(text) for text in texts] if self._repairs_first else texts)
        if self._by_words:
            return self._by_words(texts)
        rows = np.asarray(self.tokenizer(texts))
        # A text fills or overflows the context if one more word changes nothing.
        return rows, (rows == np.asarray(self.tokenizer([f"{text} x" for text in texts]))).all(axis=1)

    def _image_pass(self, model: nn.Module) -> Encode:
        visual = model.visual
        if type(visual).__name__ != "VisionTransformer":
            raise UnknownArchitecture(f"it is a {type(getattr(visual, 'trunk', visual)).__name__}")
        pooled = 0 if visual.pool_type == "tok" and visual.attn_pool is None else None
        tower = with_parts(visual, transformer=Stack(map(_weights, visual.transformer.resblocks), self.runtime, pooled))
        tower.output_tokens = False
        self.image_tokens = len(visual.positional_embedding)
        return lambda prepared: unit(tower(self.pixels(prepared)))

    def _text_pass(self, model: nn.Module) -> Encode:
        text = getattr(model, "text", model)
        pooling = getattr(text, "text_pool_type", None) or getattr(text, "pool_type", None)
        is_causal = getattr(text, "attn_mask", None) is not None and getattr(text, "cls_emb", None) is None
        if not is_causal or pooling != "argmax":
            raise UnknownArchitecture("it is not causal with end-of-text pooling")
        stack = Stack(map(_weights, text.transformer.resblocks), self.runtime)
        tokens, positions = text.token_embedding.weight, text.positional_embedding
        norm, projection = text.ln_final, text.text_projection

        def encode(rows: np.ndarray) -> Tensor:
            # The highest token is pooled, and nothing after it matters.
            tree = Tree.of(ended_at(rows, rows.argmax(axis=1)))
            states = norm(stack.over_tree(tree, tokens, positions, tree.ends))
            if projection is None:
                return unit(states)
            return unit(projection(states) if isinstance(projection, nn.Linear) else states @ projection)

        return encode


class _SkipRandomFill(TorchFunctionMode):
    def __torch_function__(
        self, function: Callable[..., object], types: object, args: Sequence[object] = (), kwargs: dict | None = None
    ) -> object:
        kwargs = kwargs or {}
        if getattr(function, "__name__", "") in ("normal_", "uniform_", "kaiming_uniform_"):
            return args[0] if args else kwargs["tensor"]
        return function(*args, **kwargs)


@contextmanager
def _uninitialised() -> Iterator[None]:
    """Build a model that is about to be overwritten: draw no random weights, and do not warn that they are random."""
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with _SkipRandomFill():
            yield
    finally:
        logging.disable(before)


def _load_into(model: nn.Module, path: Path, architecture: str) -> None:
    """Every weight must be there, with its shape. open_clip would stretch a position table."""
    wanted = model.state_dict()
    weights = convert_state_dict(model, checkpoints.unwrapped(checkpoints.read_weights(path), wanted, path))
    if "positional_embedding" in wanted:  # --force-custom-text keeps the same tower under another name
        weights = {name.removeprefix("text."): value for name, value in weights.items()}
    else:
        weights = convert_to_custom_text_state_dict(weights)
    # --siglip adds one bias to all logits, which changes no ranking and no probability.
    idle = ("position_ids", "logit_bias")
    weights = {name: value for name, value in weights.items() if name in wanted or not name.endswith(idle)}
    for name in ("logit_scale", "logit_bias"):
        if name in weights and name in wanted:
            weights[name] = weights[name].reshape(wanted[name].shape)
    checkpoints.load_exactly(model, weights, path, architecture)


def _tokenizer(recipe: Recipe, name: str) -> Tokenize:
    """Under "hf-hub:", open_clip reads the config at `main`, so that is used only to fetch a tokenizer's own files."""
    source, context = recipe.base or recipe, recipe.options.get("force_context_length")
    if name.startswith("local-dir:") and not source.is_local:
        text = read_config(file_of(source, [OPEN_CLIP_CONFIG]))["model_cfg"]["text_cfg"]
        if text.get("hf_tokenizer_name"):
            name, context = f"hf-hub:{source.location}", context or text.get("context_length")
    try:
        return open_clip.get_tokenizer(name, context_length=context)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            f"The tokenizer of {recipe.name} cannot be loaded. Its config names one from the hub: "
            "in a folder, save that tokenizer's files beside the weights; otherwise, check the network."
        ) from error


def own_transform(model: nn.Module) -> Transform:
    """The evaluation transform that open_clip pairs with a model."""
    return image_transform_v2(PreprocessCfg(**model.visual.preprocess_cfg), is_train=False)


def _weights(block: nn.Module) -> Weights:
    if type(block).__name__ != "ResidualAttentionBlock" or not isinstance(block.ls_1, nn.Identity):
        raise UnknownArchitecture("its layers are not CLIP's")
    attention, mlp = block.attn, block.mlp
    return Weights(
        heads=attention.num_heads,
        norm_1=block.ln_1,
        qkv=(attention.in_proj_weight, attention.in_proj_bias),
        out=affine(attention.out_proj),
        norm_2=block.ln_2,
        up=affine(mlp.c_fc),
        activation=mlp.gelu,
        down=affine(mlp.c_proj),
    )


class WordTokenizer:
    """Gives CLIP's tokens for many texts at once. No token spans a space, so each distinct word is encoded once."""

    def __init__(self, tokenizer: SimpleTokenizer) -> None:
        self.tokenizer = tokenizer
        for_plain_words = copy.copy(tokenizer)
        without_repair = {get_clean_fn("lower"): str.lower, get_clean_fn("whitespace"): str}
        for_plain_words.clean_fn = without_repair.get(tokenizer.clean_fn, tokenizer.clean_fn)
        self._encode_word = lru_cache(2**18)(for_plain_words.encode)

    def __call__(self, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Rows of tokens, as `engine.packing` holds them, and whether each text was cut to fit."""
        # The tokenizer spends its time repairing text. Printable ASCII with no HTML entity needs none.
        plain = [text if text.isascii() and text.isprintable() and "&" not in text else "" for text in texts]
        column = pa.array(plain, pa.large_string())
        repaired = np.flatnonzero(pc.call_function("equal", [column, ""]))
        split = pc.call_function("ascii_split_whitespace", [column])
        words = split.values.dictionary_encode()

        # A text is a list of pieces. One that needs repair is a single piece, in place of its one empty word.
        piece_tokens = [self._encode_word(word) for word in words.dictionary.to_pylist()]
        pieces, text_starts = np.array(words.indices), np.asarray(split.offsets)
        pieces[text_starts[repaired]] = len(piece_tokens) + np.arange(len(repaired))
        piece_tokens += [self.tokenizer.encode(texts[index]) for index in repaired.tolist()]

        joined = pa.array(piece_tokens, pa.large_list(pa.int32())).take(pieces)
        return self._framed(np.asarray(joined.values), np.diff(np.asarray(joined.offsets)[text_starts]))

    def _framed(self, tokens: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Texts that stand end to end, each as a row between the start and end tokens."""
        room = self.tokenizer.context_length - 2
        kept = lengths.clip(max=room)
        if (lengths > room).any():
            places = np.arange(len(tokens)) - np.repeat(np.cumsum(lengths) - lengths, lengths)
            tokens = tokens[places < room]
        rows = np.full((len(lengths), kept.max() + 2), EMPTY, np.int32)
        rows[:, 0] = self.tokenizer.sot_token_id
        places = np.arange(rows.shape[1])
        rows[((places > 0) & (places <= places[:, None])).take(kept, axis=0)] = tokens
        rows[np.arange(len(rows)), kept + 1] = self.tokenizer.eot_token_id
        return rows, lengths > room
