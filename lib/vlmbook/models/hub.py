"""Models in Hugging Face's layout, in a folder or on the hub: their files, and what their configs say.

No model's library is imported. A commit's file that is on this machine is used without asking the network. A branch
can move, so the hub is asked where it stands.
"""

import hashlib
import json
import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from vlmbook.data.downloads import CONNECT_SECONDS
from vlmbook.errors import InputError, Unreachable
from vlmbook.models.recipe import Adapted, Options, Recipe, local_revision

OPEN_CLIP_CONFIG = "open_clip_config.json"
ADAPTER_CONFIG = "adapter_config.json"
CLASS_LIST = "classes.txt"

_CONFIGS = (OPEN_CLIP_CONFIG, "config.json")
_WEIGHTS = re.compile(r"(open_clip_)?(pytorch_)?model.*\.(safetensors|bin)")
_VOCABULARY = re.compile(r"tokenizer\.json|tekken\.json|.*vocab.*|.*\.(model|tiktoken).*")
_READS_TEXT = ("dual_encoder", "blip", "qwen3_vl", "generative", "language", "chat")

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
    path = first_file(repository, names, pinned or revision)
    commit = path.parent.name
    if path.name == ADAPTER_CONFIG:
        return _adapted(_named_base(path, family), Recipe(location, "peft", commit, repository))
    if family is None and "_clip" in read_config(path).get("architecture", ""):
        # timm's CLIP repositories hold both configs, and their config.json describes the image tower alone.
        with suppress(InputError):
            path = first_file(repository, [OPEN_CLIP_CONFIG], pinned or revision)
    return _described(path, location, repository, commit, family)


def holds_model(folder: Path) -> bool:
    return any((folder / name).is_file() for name in (*_CONFIGS, ADAPTER_CONFIG))


def _in_folder(folder: Path, name: str, family: str | None) -> Recipe:
    revision, has_adapter = local_revision(folder), (folder / ADAPTER_CONFIG).is_file()
    if has_adapter and not _has_file(folder, _WEIGHTS):
        base = _named_base(folder / ADAPTER_CONFIG, family)
    else:
        config = _first_in(folder, ["config.json"] if family == "timm" else _CONFIGS)
        base = _described(config, name, str(folder), revision, family)
        if has_adapter:
            log.warning(
                f"{name}: its adapter is applied to the weights beside it. "
                f"If those have it merged in already, move {ADAPTER_CONFIG} away."
            )
        elif inner := max(folder.glob(f"*/{ADAPTER_CONFIG}"), default=None):
            log.warning(f"{name} is loaded without the adapter in {inner.parent.name}. To apply it, name that folder.")
    # Checked here and not only when the weights load, since a store may hold the rows that an empty tokenizer gave.
    reads_text = base.family in _READS_TEXT and base.is_local
    if reads_text and not (_has_file(folder, _VOCABULARY) or _has_file(Path(base.location), _VOCABULARY)):
        raise InputError(
            f"{folder} has no tokenizer files, so all texts would read alike. Save the tokenizer that the model was "
            "trained with beside its weights: processor.save_pretrained(folder)."
        )
    return _adapted(base, Recipe(name, "peft", revision, str(folder))) if has_adapter else base


def _has_file(folder: Path, pattern: re.Pattern[str]) -> bool:
    return any(pattern.fullmatch(file.name) for file in folder.iterdir())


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
    untied = " untied" if base.family in ("generative", "language", "chat") else ""  # their heads are untied to merge
    revision = hashlib.sha256(f"{base.revision} {adapter.revision}{untied}".encode()).hexdigest()
    return replace(base, name=adapter.name, revision=revision, adapted=Adapted(base, adapter))


def _described(path: Path, name: str, location: str, revision: str, family: str | None) -> Recipe:
    """The model whose config is at `path`."""
    config = read_config(path)
    if family is None:
        family = family_of(config)
        family = _qwen_family(location) if family == "qwen3_vl" else family
    recipe = recipe_for(config, Recipe(name, family, revision, location))
    if recipe.kind != "classifier":
        return recipe
    return replace(recipe, source="supervised", classes=recipe.classes or read_classes(path.with_name(CLASS_LIST)))


def recipe_for(config: Options, recipe: Recipe) -> Recipe:
    """A recipe, with what its family and config say of its head and its positions."""
    family = recipe.family
    headless = family == "vision_encoder" or (family == "timm" and config.get("num_classes") == 0)
    classes = class_names(config) if family in ("timm", "classifier") and not headless else None
    # Older configs of some families do not mention their rotary positions, so those go by name.
    text = json.dumps({key: value for key, value in config.items() if "label" not in key}, default=str)
    rotary = bool(re.search(r'"\w*(rope_|rotary)\w*": |"model_type": "\w*(llama|falcon|qwen)', text))
    return replace(recipe, matching_head=family == "blip", headless=headless, classes=classes, rotary=rotary)


def read_config(path: Path) -> Options:
    try:
        config = json.loads(path.read_bytes())
    except ValueError:
        config = None
    if not isinstance(config, dict):
        raise InputError(f"{path} is cut short, or is not a JSON object. Save or download the model again.")
    return config


def family_of(config: Options) -> str:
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
    name = Path(re.sub(r"/checkpoint-\d+$", "", location)).name.lower()
    if "embed" in name:
        return "qwen3_vl"
    if "instruct" in name or "thinking" in name:
        return "generative"
    raise InputError(
        f"{location} may be Qwen3-VL's chat model or its embedder. For the first, write generative:{location}. "
        "For the second, put 'embed' in the name of its folder."
    )


def class_names(config: Options) -> tuple[str, ...] | None:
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


def file_of(recipe: Recipe, names: Sequence[str]) -> Path:
    """The first of these files that a model's folder, or its repository at its revision, has."""
    if not recipe.is_local:
        return first_file(recipe.location, names, recipe.revision)
    return _first_in(Path(recipe.location), names)


def _first_in(folder: Path, names: Sequence[str]) -> Path:
    for name in names:
        if (folder / name).is_file():
            return folder / name
    raise InputError(f"{folder} has no {' or '.join(names)}. Give the folder that the whole model was saved in.")


def first_file(repository: str, names: Sequence[str], revision: str | None = None) -> Path:
    """The first of these files that a repository has. Its folder is named after the commit."""
    from huggingface_hub import try_to_load_from_cache

    revision = revision or "main"
    with reaching(repository):
        paths = (try_to_load_from_cache(repository, name, revision=revision) for name in names)
        cached = next((Path(path) for path in paths if isinstance(path, str)), None)
        if cached and re.fullmatch(r"[0-9a-f]{40}", revision):
            return cached
        if cached is None or _answers(repository, revision, cached.name):
            return _download(repository, names, revision)
    log.warning(
        f"The hub did not say where {repository}@{revision} stands, so the copy on this machine is used "
        f"(commit {cached.parent.name[:10]}). A later push is not in it."
    )
    return cached


def _answers(repository: str, branch: str, name: str) -> bool:
    """Whether the hub can be asked about a file. One that it says is absent counts."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url
    from huggingface_hub.errors import HTTPError, RemoteEntryNotFoundError

    url = hf_hub_url(repository, name, revision=branch)
    try:
        return bool(get_hf_file_metadata(url, timeout=CONNECT_SECONDS).commit_hash)
    except (OSError, HTTPError) as error:
        return isinstance(error, RemoteEntryNotFoundError)


def _download(repository: str, names: Sequence[str], revision: str) -> Path:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import LocalEntryNotFoundError, RemoteEntryNotFoundError

    for name in names:
        try:
            return Path(hf_hub_download(repository, name, revision=revision))
        except RemoteEntryNotFoundError:
            continue
        except LocalEntryNotFoundError as error:
            # A mirror of the hub answers with a bare status, which does not tell an absent file from an absent model.
            answer = getattr(error.__cause__, "response", None)
            if name == names[-1] or getattr(answer, "status_code", None) != 404:
                raise
    raise InputError(f"{repository} has no {' or '.join(names)}. Is it a model of the kind that you meant?")


@contextmanager
def reaching(model: str) -> Iterator[None]:
    """Say what to do if a download fails."""
    # The hub's own HTTPError: which HTTP client it comes from differs between the hub's releases.
    from huggingface_hub.errors import HFValidationError, HTTPError, RepositoryNotFoundError, RevisionNotFoundError

    try:
        yield
    except (RepositoryNotFoundError, HFValidationError) as error:
        raise InputError(f"The hub has no model {model!r}. Check the name; if it is private, log in.") from error
    except RevisionNotFoundError as error:
        raise InputError(f"{model} has no such branch, tag or commit. Check what follows the @.") from error
    except (OSError, HTTPError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise Unreachable(
            f"The model {model} is not on this machine and could not be downloaded ({reason}). "
            "Check the name and the network, or copy it here and use hf:FOLDER."
        ) from error
