"""A transformers chat model run in this process, with images or without. Its replies are stored like an endpoint's."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from vlmbook.data import provenance
from vlmbook.errors import InputError
from vlmbook.models import specs
from vlmbook.models.chat import ChatClient
from vlmbook.models.conversations import Chat, ChatFailure, Reply, Request, any_ending
from vlmbook.models.generative import GenerativeModel
from vlmbook.models.loading import load_model
from vlmbook.models.model import Model
from vlmbook.progress import progress


class LocalChat(Chat):
    """A hub repository or a folder, decoded greedily in batches. Its weights load only while there is something to ask.

    `processor_options` go to its processor: `{"do_image_splitting": False}` makes SmolVLM many times quicker.
    `complete` gives what was written within `max_tokens`; a judge's verdict must still be whole.
    """

    accepts = staticmethod(any_ending)

    def __init__(
        self,
        model: str,
        *,
        max_tokens: int = 1024,
        device: str = "auto",
        precision: str = "auto",
        processor_options: Mapping[str, object] | None = None,
    ) -> None:
        from vlmbook.engine.hardware import choose_precision
        from vlmbook.models.adapters.generative import configured

        self.name, self.max_tokens = model.removeprefix("hf:"), max_tokens
        recipe = specs.pretrained(self.name, family="chat")
        self.recipe = configured(replace(recipe, options={"processor": dict(processor_options or {})}))
        self.device, self.precision = device, choose_precision(precision, device, wide_range=True)
        provenance.note_model(self.name, revision=recipe.revision, precision=self.precision)

    def _identity(self) -> object:
        settings = {"precision": self.precision, "max_tokens": self.max_tokens}
        return {"weights": self.recipe.revision} | settings | self.recipe.options

    def _adapter(self) -> Any:
        from vlmbook.models.adapters import build

        return build(self.recipe, self.device, self.precision)

    def _send(self, pending: dict[str, Request], *, resuming: bool) -> dict[str, Reply | ChatFailure]:
        written = self._adapter().write(pending, self.max_tokens)
        done = progress(written, desc=self.name, total=len(pending), unit="reply")
        return {key: self._kept(key, pending[key], reply) for key, reply in done}


class LoadedChat(LocalChat):
    """A generative model, or its spec, as a chat model. It shares that model's weights and its tiling."""

    def __init__(self, model: str | Model, *, max_tokens: int = 1024, **hardware: Any) -> None:
        model = load_model(model, **hardware)
        if not (isinstance(model, GenerativeModel) and model.sees):
            raise InputError(f"{model.name} does not write answers from images. Choose a generative model.")
        self.model, self.name, self.max_tokens = model, model.name, max_tokens

    def _identity(self) -> object:
        weights = self.model.runner.recipe.identity("replies", self.model.precision)
        return {"weights": weights, "max_tokens": self.max_tokens, "tiling": self.model.tiling}

    def _adapter(self) -> Any:
        return self.model.runner.adapter


def load_chat(model: str | Model, base_url: str | None = None, **options: Any) -> Chat:
    """The model at an OpenAI-compatible `base_url` or, without one, a transformers model in this process.

    That is a repository (owner/name), a folder, a spec, or a generative model that `load_model` gave. Any other name
    is looked for at OPENAI_BASE_URL.

    >>> judge = arena.load_chat("my-judge", "http://127.0.0.1:8000/v1", max_tokens=2048)
    """
    if not isinstance(model, str) or (not base_url and specs.is_spec(model) and not model.startswith("hf:")):
        return LoadedChat(model, **options)
    runs_here = "/" in model or model.startswith("hf:") or Path(model).expanduser().is_dir()
    if runs_here and not base_url:
        return LocalChat(model, **options)
    if not (base_url or os.environ.get("OPENAI_BASE_URL")):
        raise InputError(
            f"{model!r} is neither a folder nor a hub repository (owner/name), so it needs the URL of the endpoint "
            "that serves it, such as http://127.0.0.1:8000/v1. Give that (in a notebook, as judge_url, chat_url or "
            "reader_url), or set OPENAI_BASE_URL."
        )
    return ChatClient(model, base_url, **options)
