"""A transformers chat model run in this process, with images or without. Its replies are stored like an endpoint's."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

from vlmbook import data
from vlmbook.data import provenance
from vlmbook.errors import InputError
from vlmbook.models import specs
from vlmbook.models.chat import Ask, Chat, ChatClient, ChatFailure, Message


class LocalChat(Chat):
    """A hub repository or a folder, decoded greedily. Its weights load only while there is something to ask.

    `processor_options` go to its processor: `{"do_image_splitting": False}` makes SmolVLM many times quicker.
    """

    def __init__(
        self,
        model: str,
        *,
        max_tokens: int = 1024,
        device: str = "auto",
        precision: str = "auto",
        processor_options: Mapping[str, Any] | None = None,
    ) -> None:
        from vlmbook.engine.hardware import choose_precision

        self.name = model.removeprefix("hf:")
        self.recipe = specs.pretrained(self.name, family="chat")
        self.max_tokens, self.processor_options = max_tokens, dict(processor_options or {})
        self.device, self.precision = device, choose_precision(precision, device, wide_range=True)
        provenance.note_model(self.name, revision=self.recipe.revision, precision=self.precision)

    def _identity(self) -> Any:
        settings = {"max_tokens": self.max_tokens, "processor": self.processor_options}
        return {"weights": self.recipe.revision, "precision": self.precision} | settings

    @contextmanager
    def _session(self) -> Iterator[Ask]:
        import transformers

        from vlmbook.engine.hardware import Runtime
        from vlmbook.models.adapters.pretrained import network, part, tokenizer

        runtime = Runtime.of(self.device, self.precision)
        sees = type(part(transformers.AutoConfig, self.recipe)) in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING
        if sees:
            processor = part(transformers.AutoProcessor, self.recipe, **self.processor_options)
        else:
            processor = tokenizer(self.recipe)
        if not processor.chat_template:
            raise InputError(f"{self.name} has no chat template. Use its instruction-tuned version.")
        loader = transformers.AutoModelForImageTextToText if sees else transformers.AutoModelForCausalLM
        yield partial(self._ask, network(loader, self.recipe, runtime).to(runtime.device).eval(), processor, sees)

    def _ask(self, model: Any, processor: Any, sees: bool, messages: list[Message]) -> str | ChatFailure:
        if sees:
            messages = [message | {"content": _parts(message["content"])} for message in messages]
        elif not all(isinstance(message["content"], str) for message in messages):
            raise InputError(f"{self.name} is a text-only model and cannot see images. Choose a vision model.")
        inputs = processor.apply_chat_template(
            messages, add_generation_prompt=True, tokenize=True, return_dict=True, return_tensors="pt"
        )
        inputs = {
            name: x.to(model.device, model.dtype if x.is_floating_point() else None) for name, x in inputs.items()
        }
        length = inputs["input_ids"].shape[1]
        context = getattr(model.config.get_text_config(), "max_position_embeddings", None) or float("inf")
        if length >= context:
            return ChatFailure(f"the prompt has {length:,} tokens, and the model's context holds {context:,}")
        tokens = model.generate(
            **inputs, max_new_tokens=min(self.max_tokens or context, context - length), do_sample=False
        )
        return str(processor.decode(tokens[0, length:], skip_special_tokens=True)).strip()


def load_chat(model: str, base_url: str | None = None, **options: Any) -> Chat:
    """The model at an OpenAI-compatible `base_url` or, without one, a transformers model in this process."""
    return ChatClient(model, base_url, **options) if base_url else LocalChat(model, **options)


def _parts(content: str | list[dict[str, Any]]) -> list[dict[str, Any]]:
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return [{"type": "image", "image": data.open_image(p["path"])} if p["type"] == "image" else p for p in content]
