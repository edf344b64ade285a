"""open_clip's models: OpenAI's and LAION's CLIP, PE-Core, NegCLIP, CE-CLIP and any checkpoint of one's own."""

import copy
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn

from vlmbook.engine.hardware import Runtime
from vlmbook.engine.layers import Stack, UnknownArchitecture, Weights, affine
from vlmbook.engine.packing import Tree, ended_at
from vlmbook.engine.words import WordTokenizer
from vlmbook.errors import InputError, unknown
from vlmbook.models import hub
from vlmbook.models.adapters import checkpoints
from vlmbook.models.adapters.base import Adapter, Encode, Parts, Pixels, Transform, unit, with_parts
from vlmbook.models.configs import OPEN_CLIP_CONFIG, read_config
from vlmbook.models.recipe import SIGLIP_TEXT, Recipe, is_sharded

if TYPE_CHECKING:
    from open_clip import SimpleTokenizer

Tokenize = Callable[[list[str]], Tensor]

_WEIGHT_FILES = ["open_clip_model.safetensors", "open_clip_pytorch_model.bin"]


class OpenClip(Adapter):
    _repairs_first = False

    @staticmethod
    def load(recipe: Recipe, runtime: Runtime) -> Parts:
        import open_clip

        options, path = recipe.options, _weights_path(recipe)
        architecture = options.get("architecture")
        if architecture and architecture not in open_clip.list_models():
            raise unknown("open_clip architecture", architecture, open_clip.list_models())
        name = architecture or f"local-dir:{_config_path(recipe.base or recipe).parent}"
        tag = open_clip.get_pretrained_cfg(name, options["tuned_from"]) if "tuned_from" in options else {}
        with checkpoints.uninitialised():
            model = open_clip.create_model(
                name,
                load_weights=False,
                pretrained_text=False,
                force_preprocess_cfg=tag | options.get("preprocessing", {}),
                **{flag: value for flag, value in options.items() if flag.startswith("force_")},
            )
        checkpoints.load_into(model, path, architecture or "its config")
        return model, own_transform(model), _tokenizer(recipe, name)

    def attach(self, model: nn.Module, transform: Transform, tokenizer: Tokenize) -> None:
        self.tokenizer: SimpleTokenizer = tokenizer
        self._take_over_cleaning()
        self.pixels = Pixels(transform, self.runtime)
        self.logit_scale = float(model.logit_scale.float().exp()) if hasattr(model, "logit_scale") else 100.0
        is_clips = type(self.tokenizer).__name__ == "SimpleTokenizer" and not getattr(tokenizer, "reduction_fn", None)
        self._by_words = WordTokenizer(self.tokenizer) if is_clips and self._context else None

        def stock_images(prepared: Sequence[np.ndarray]) -> Tensor:
            return unit(model.encode_image(self.pixels.batch(prepared)))

        def stock_tokens(rows: np.ndarray) -> Tensor:
            padded = np.zeros((len(rows), max(rows.shape[1], self._context or 0)), np.int64)
            padded[:, : rows.shape[1]] = rows.clip(min=0)
            return unit(model.encode_text(self.runtime.upload(padded)))

        self.encode_images = self.fastest("image", stock_images, lambda: self._image_pass(model), self.probe_images())
        self.encode_tokens = self.fastest("text", stock_tokens, lambda: self._text_pass(model), self.probe_tokens())
        self.shares_prefixes = "text" in self.tuned
        self.width = self.encode_tokens(self.probe_tokens()[-1:]).shape[1]

    def _take_over_cleaning(self) -> None:
        """A SigLIP tokenizer lower-cases and drops punctuation in one step, which a setting cannot reach into."""
        from open_clip.tokenizer import get_clean_fn

        if getattr(self.tokenizer, "clean_fn", None) is get_clean_fn("canonicalize"):
            self.tokenizer = copy.copy(self.tokenizer)
            self.tokenizer.clean_fn = get_clean_fn("whitespace")
            self.settings = SIGLIP_TEXT | self.settings
            self._repairs_first = True

    def cleaned(self, texts: Sequence[str]) -> list[str]:
        from open_clip.tokenizer import basic_clean

        return super().cleaned([basic_clean(text) for text in texts] if self._repairs_first else texts)

    def prepare_image(self, image: Image.Image) -> np.ndarray:
        return self.pixels.prepare(image, self.settings)

    @property
    def _context(self) -> int | None:
        return getattr(self.tokenizer, "context_length", None)

    def tokenize(self, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        texts = self.cleaned(texts)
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
        return lambda prepared: unit(tower(self.pixels.batch(prepared)))

    def _text_pass(self, model: nn.Module) -> Encode:
        text = getattr(model, "text", model)
        pooling = getattr(text, "text_pool_type", None) or getattr(text, "pool_type", None)
        if (
            getattr(text, "attn_mask", None) is None
            or pooling != "argmax"
            or getattr(text, "cls_emb", None) is not None
        ):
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


def _weights_path(recipe: Recipe) -> Path:
    if not recipe.is_local:
        names = [recipe.options["file"]] if "file" in recipe.options else _WEIGHT_FILES
        return hub.first_file(recipe.location, names, recipe.revision)
    path = Path(recipe.location)
    return checkpoints.in_folder(path, _WEIGHT_FILES) if path.is_dir() and not is_sharded(path) else path


def _config_path(recipe: Recipe) -> Path:
    if recipe.is_local:
        return Path(recipe.location, OPEN_CLIP_CONFIG)
    return hub.file(recipe.location, OPEN_CLIP_CONFIG, recipe.revision)


def _tokenizer(recipe: Recipe, name: str) -> Tokenize:
    """Under "hf-hub:", open_clip reads the config at `main`, so that is used only to fetch a tokenizer's own files."""
    import open_clip

    source, context = recipe.base or recipe, recipe.options.get("force_context_length")
    if name.startswith("local-dir:") and not source.is_local:
        text = read_config(_config_path(source))["model_cfg"]["text_cfg"]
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
    from open_clip.transform import PreprocessCfg, image_transform_v2

    return image_transform_v2(PreprocessCfg(**model.visual.preprocess_cfg), is_train=False)


def _weights(block: nn.Module) -> Weights:
    if type(block).__name__ != "ResidualAttentionBlock" or not isinstance(block.ls_1, torch.nn.Identity):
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
