"""What a model's folder or hub repository says of it, read without importing its library."""

import hashlib
import json
import logging
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from vlmbook.errors import InputError
from vlmbook.models import hub
from vlmbook.models.recipe import Adapted, Recipe, local_revision

OPEN_CLIP_CONFIG = "open_clip_config.json"
ADAPTER_CONFIG = "adapter_config.json"
CLASS_LIST = "classes.txt"

_CONFIGS = (OPEN_CLIP_CONFIG, "config.json")
_WEIGHTS = re.compile(r"(open_clip_)?(pytorch_)?model.*\.(safetensors|bin)")
_VOCABULARY = re.compile(r"tokenizer\.json|tekken\.json|.*vocab.*|.*\.(model|tiktoken).*")
_READS_TEXT = ("dual_encoder", "blip", "qwen3_vl", "generative", "language", "chat")

Config = Mapping[str, Any]  # parsed JSON

log = logging.getLogger("vlmbook")


def pretrained(location: str, revision: str | None = None, family: str | None = None) -> Recipe:
    """A hub repository (`owner/name`, or `owner/name@revision`) or a folder, whose config names the family.

    It may hold a peft adapter, with its base's weights or with their name.
    """
    folder = Path(location).expanduser()
    if folder.is_dir():
        return _in_folder(folder.absolute(), location, family)
    if not re.fullmatch(r"\w[\w.-]*(/[\w.-]+)?(@\S+)?", location):
        raise InputError(f"{location} is neither a folder nor a hub repository (owner/name). Check the path.")
    repository, _, pinned = location.partition("@")
    names = [OPEN_CLIP_CONFIG] if family == "open_clip" else [ADAPTER_CONFIG, "config.json", OPEN_CLIP_CONFIG]
    path = hub.first_file(repository, names, pinned or revision)
    commit = path.parent.name
    if path.name == ADAPTER_CONFIG:
        return _adapted(_named_base(path, family), Recipe(location, "peft", commit, repository))
    if family is None and "_clip" in read_config(path).get("architecture", ""):
        # timm's CLIP repositories hold both configs, and their config.json describes the image tower alone.
        path = hub.first_file(repository, [OPEN_CLIP_CONFIG, path.name], pinned or revision)
    return _described(path, location, repository, commit, family)


def holds_model(folder: Path) -> bool:
    return any((folder / name).is_file() for name in (*_CONFIGS, ADAPTER_CONFIG))


def has_vocabulary(folder: Path) -> bool:
    return any(_VOCABULARY.fullmatch(file.name) for file in folder.iterdir())


def _in_folder(folder: Path, name: str, family: str | None) -> Recipe:
    revision = local_revision(folder)
    if (folder / ADAPTER_CONFIG).is_file():
        if any(_WEIGHTS.fullmatch(file.name) for file in folder.iterdir()):
            base = _described(_local_config(folder, family), name, str(folder), revision, family)
            log.warning(
                f"{name}: its adapter is applied to the weights beside it. "
                f"If those have it merged in already, move {ADAPTER_CONFIG} away."
            )
        else:
            base = _named_base(folder / ADAPTER_CONFIG, family)
        recipe = _adapted(base, Recipe(name, "peft", revision, str(folder)))
    else:
        recipe = base = _described(_local_config(folder, family), name, str(folder), revision, family)
        for inner in sorted(folder.glob(f"*/{ADAPTER_CONFIG}"))[-1:]:
            log.warning(f"{name} is loaded without the adapter in {inner.parent.name}. To apply it, name that folder.")
    # Checked here and not only when the weights load, since a store may hold the rows that an empty tokenizer gave.
    if base.family in _READS_TEXT and base.is_local and not any(map(has_vocabulary, {folder, Path(base.location)})):
        raise InputError(
            f"{folder} has no tokenizer files, so all texts would read alike. Save the tokenizer that the model was "
            "trained with beside its weights: processor.save_pretrained(folder)."
        )
    return recipe


def _named_base(path: Path, family: str | None) -> Recipe:
    config = read_config(path)
    name = config.get("base_model_name_or_path")
    if not name:
        raise InputError(f"{path} names no base model. Set base_model_name_or_path, or put its weights beside it.")
    beside = path.parent.parent / name  # peft keeps the path as it was typed, from wherever training ran
    name = str(beside) if not Path(name).expanduser().is_dir() and beside.is_dir() else name
    if Path(name).expanduser().resolve() == path.parent.resolve():
        raise InputError(f"{path} names its own folder as its base, which has no weights. Name the base model.")
    try:
        return pretrained(name, config.get("revision"), family)
    except InputError as error:
        raise type(error)(f"{path} names {name} as its base model. {error}") from error


def _adapted(base: Recipe, adapter: Recipe) -> Recipe:
    untied = " untied" if base.family in ("generative", "language", "chat") else ""  # as `lora` merges into their heads
    revision = hashlib.sha256(f"{base.revision} {adapter.revision}{untied}".encode()).hexdigest()
    return replace(base, name=adapter.name, revision=revision, adapted=Adapted(base, adapter))


def _described(path: Path, name: str, location: str, revision: str, family: str | None) -> Recipe:
    """The model whose config is at `path`."""
    config = read_config(path)
    if family is None:
        family = family_of(config)
        family = _qwen_family(name) if family == "qwen3_vl" else family
    return recipe_for(config, Recipe(name, family, revision, location), path.with_name(CLASS_LIST))


def recipe_for(config: Config, recipe: Recipe, class_list: Path | None = None) -> Recipe:
    """A recipe, with what its family and config say of its head and its positions."""
    family = recipe.family
    headless = family == "vision_encoder" or (family == "timm" and config.get("num_classes") == 0)
    if family in ("timm", "classifier") and not headless:
        classes = class_names(config) or (read_classes(class_list) if class_list else None)
        recipe = replace(recipe, source="supervised", classes=classes)
    return replace(recipe, matching_head=family == "blip", headless=headless, rotary=_may_be_rotary(config))


def _local_config(folder: Path, family: str | None) -> Path:
    for name in ["config.json"] if family == "timm" else _CONFIGS:
        if (folder / name).is_file():
            return folder / name
    raise InputError(f"{folder} has no config.json. Give the folder that save_pretrained wrote.")


def read_config(path: Path) -> Config:
    try:
        config = json.loads(path.read_bytes())
    except ValueError:
        config = None
    if not isinstance(config, dict):
        raise InputError(f"{path} is cut short, or is not a JSON object. Save or download the model again.")
    return config


def family_of(config: Config) -> str:
    if "model_cfg" in config:
        return "open_clip"
    if "pretrained_cfg" in config:
        return "timm"
    architectures = config.get("architectures") or ()
    if any("ForImageClassification" in name for name in architectures):
        return "classifier"
    if config.get("model_type") in ("blip", "qwen3_vl"):
        return config["model_type"]
    generates = any(name.endswith(("ForConditionalGeneration", "ForCausalLM")) for name in architectures)
    if generates and "vision_config" in config:
        return "generative"
    sees = any(key in config for key in ("num_channels", "patch_size", "image_size"))
    return "vision_encoder" if sees and "text_config" not in config else "dual_encoder"


def _qwen_family(location: str) -> str:
    """Qwen3-VL's embedder and its chat model have the same config, so only the name tells them apart."""
    name = Path(location).name.lower()
    if "embed" in name:
        return "qwen3_vl"
    if "instruct" in name or "thinking" in name:
        return "generative"
    log.warning(f"{location} is taken as a Qwen3-VL embedding model. For a chat model, write generative:{location}.")
    return "qwen3_vl"


def _may_be_rotary(config: Config) -> bool:
    """Older configs of some such families do not mention their positions, so those go by name."""
    text = json.dumps({key: value for key, value in config.items() if "label" not in key}, default=str)
    return bool(re.search(r'"\w*(rope_|rotary)\w*": |"model_type": "\w*(llama|falcon|qwen)', text))


def class_names(config: Config) -> tuple[str, ...] | None:
    """From timm's `label_names` or transformers' `id2label`, in the order of the logits."""
    names = config.get("label_names") or config.get("id2label") or config.get("pretrained_cfg", {}).get("label_names")
    if isinstance(names, dict):
        by_index = {str(index): name for index, name in names.items()}
        count = 1 + max((int(index) for index in by_index if index.isdigit()), default=-1)
        names = [by_index.get(str(index), f"LABEL_{index}") for index in range(count)]
    if not names or all(re.fullmatch(r"LABEL_\d+", str(name)) for name in names):  # transformers' stand-ins
        return None
    return tuple(map(str, names))


def read_classes(path: Path) -> tuple[str, ...] | None:
    """A class on each line, as in timm's class map."""
    if not path.is_file():
        return None
    try:
        lines = path.read_text(encoding="utf-8-sig").strip().splitlines()
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8, with a class on each line.") from error
    return tuple(line.strip() for line in lines) or None
