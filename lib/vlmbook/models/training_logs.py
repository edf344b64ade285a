"""What a checkpoint's weights cannot tell, such as its activation and preprocessing, as its training logged it."""

import ast
import hashlib
import json
import logging
from pathlib import Path
from typing import NamedTuple

from vlmbook.data.manifests import read_yaml
from vlmbook.errors import InputError, unknown
from vlmbook.models.hub import CLASS_LIST, OPEN_CLIP_CONFIG, first_file, read_classes, read_config
from vlmbook.models.recipe import Options, Recipe

AS_LOGGED = "auto"  # in place of an architecture
NO_PARENT = "default"  # in place of a tag: the architecture as open_clip builds it when no tag is given

PREPROCESSING = ("mean", "std", "interpolation", "resize_mode")

_SIZES = ("force_image_size", "force_context_length")
_UNDERSTOOD = (*_SIZES, "force_quick_gelu", "force_custom_text", "force_patch_dropout")
_TIMM_ARGUMENTS = {"gp": "global_pool", "bn_eps": "bn_eps"}  # as it logs them, and as create_model takes them
_TIMM_PREPROCESSING = ("input_size", "img_size", "crop_pct", "mean", "std", "interpolation")


class _Params(NamedTuple):
    path: Path
    given: dict[str, str]  # the arguments that have a value
    before_2_29: bool

    def value(self, name: str) -> object:
        text = self.given[name]
        try:
            return ast.literal_eval(text) if text[0] in "[(0123456789" else text
        except (ValueError, SyntaxError):
            raise InputError(f"{self.path}: {name} is {text!r}. Give a number or a list, as training did.") from None


def open_clip_run(checkpoint: Path, architecture: str) -> tuple[Options, Recipe | None]:
    """How open_clip built the model that it trained, and the repository or folder whose config it used, if any.

    This comes from the files beside the checkpoint or, without any, from the parent that `ARCH@TAG` names.
    """
    params = _read_params(checkpoint)
    architecture, _, parent = architecture.partition("@")
    if params is None:
        if architecture == AS_LOGGED:
            raise InputError(f"{checkpoint} has no params.txt beside it or its folder. Name its architecture.")
        return _as_tuned_from(architecture, parent or NO_PARENT), None
    if parent:
        raise InputError(f"{params.path} says how {checkpoint.name} was trained. Leave out @{parent}.")
    if params.path.name == OPEN_CLIP_CONFIG and architecture == _plain(architecture):
        architecture = AS_LOGGED
    given = params.given
    for flag in given:
        if flag.startswith("force_") and flag not in _UNDERSTOOD and given[flag] != "False":
            logging.getLogger("vlmbook").warning(f"{params.path} sets {flag}, which is not applied here.")

    # Until 2.29, open_clip built OpenAI's models from their weights: with QuickGELU, whatever the name or the flags.
    from_openai = params.before_2_29 and given.get("pretrained", "").lower() == "openai"
    forced = from_openai or given.get("force_quick_gelu") == "True"
    found: Options = {name: params.value(name) for name in _SIZES if name in given and not from_openai}
    if preprocessing := {key: params.value(f"image_{key}") for key in PREPROCESSING if f"image_{key}" in given}:
        found["preprocessing"] = preprocessing

    base = None
    if given["model"].startswith(("hf-hub:", "local-dir:")):
        base, quick = _starting_point(params)
        found |= {"config": base.options["config"], "force_quick_gelu": forced}
        trained = forced or quick
    else:
        logged = given["model"].replace("/", "-")
        trained = forced or logged.endswith("-quickgelu")
        if architecture == AS_LOGGED:
            architecture = _plain(logged) + "-quickgelu" * trained
        if architecture != logged and (inherited := _renamed(logged, architecture, given.get("pretrained", ""))):
            found["preprocessing"] = inherited | preprocessing
        found["architecture"] = architecture
        if "pretrained" in given:
            found["tuned_from"] = given["pretrained"]
    if architecture != AS_LOGGED:
        check_activation(f"{checkpoint} (see {params.path})", architecture, trained=trained)
    return found, base


def _read_params(checkpoint: Path) -> _Params | None:
    """Training's `params.txt`, beside the file or its `checkpoints` folder; else the config of a published model."""
    folders = [checkpoint.absolute().parent, checkpoint.resolve().parent]
    places = [folder.parent for folder in folders if folder.name == "checkpoints"] + folders
    for path in filter(Path.is_file, (place / "params.txt" for place in places)):
        # Training writes it in the machine's own encoding. The arguments that matter here are ASCII.
        lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
        logged = {name: value.strip() for name, _, value in (line.partition(":") for line in lines)}
        given = {name: value for name, value in logged.items() if value not in ("", "None")}
        if "model" in given:
            return _Params(path, given, before_2_29="cache_dir" not in logged)  # that release added --cache-dir
    config = next(filter(Path.is_file, (folder / OPEN_CLIP_CONFIG for folder in folders)), None)
    return _Params(config, {"model": f"local-dir:{config.parent}"}, before_2_29=False) if config else None


def possible_parents(checkpoint: Path, architecture: str) -> dict[str, str]:
    """An `ARCH@TAG` for each way that a checkpoint may have been trained, described. Empty if that is known."""
    if "@" in architecture or architecture == AS_LOGGED or _read_params(checkpoint):
        return {}
    import open_clip

    ways: dict[str, list[str]] = {}
    for name in filter(open_clip.list_models().__contains__, [architecture, f"{architecture}-quickgelu"]):
        for tag in [NO_PARENT, *open_clip.list_pretrained_tags_by_model(name)]:
            options = _as_tuned_from(name, tag)
            activation = "QuickGELU" if options["architecture"].endswith("-quickgelu") else "GELU"
            changes = [f"{key} {value}" for key, value in options.get("preprocessing", {}).items()]
            ways.setdefault(", ".join([activation, *(changes or ["CLIP's preprocessing"])]), []).append(f"{name}@{tag}")
    return {parents[0]: way for way, parents in ways.items()}


def _as_tuned_from(architecture: str, parent: str) -> Options:
    """A tag's activation and preprocessing, without its name, so that all parents that agree share rows."""
    if parent == NO_PARENT:
        return {"architecture": architecture}
    tag = published(architecture, parent)
    name = _plain(architecture) + "-quickgelu" * bool(tag.get("quick_gelu"))
    return {"architecture": name} | ({"preprocessing": changes} if (changes := _unusual(tag)) else {})


def _unusual(tag: Options) -> Options:
    """Where a published model's preprocessing is not open_clip's default."""
    from open_clip.transform import PreprocessCfg

    default = vars(PreprocessCfg())
    return {key: tag[key] for key in PREPROCESSING if tag.get(key, default[key]) != default[key]}


def published(architecture: str, tag: str) -> Options:
    """What open_clip records of a published model."""
    import open_clip

    if architecture not in open_clip.list_models():
        raise unknown("open_clip architecture", architecture, open_clip.list_models())
    found = open_clip.get_pretrained_cfg(architecture, tag) or open_clip.get_pretrained_cfg(_plain(architecture), tag)
    if not found:
        raise unknown(f"tag for {architecture}", tag, open_clip.list_pretrained_tags_by_model(architecture))
    return found


def _starting_point(params: _Params) -> tuple[Recipe, bool]:
    """The model that `--model hf-hub:...` or `local-dir:...` named, and whether it uses QuickGELU."""
    scheme, _, location = params.given["model"].partition(":")
    if scheme == "hf-hub":
        path = first_file(location, [OPEN_CLIP_CONFIG])
    else:
        path = Path(location).expanduser().absolute() / OPEN_CLIP_CONFIG
        location = str(path.parent)
        if not path.is_file():
            raise InputError(f"The run was built from {path}, which is gone. Correct `model` in {params.path}.")
    config = read_config(path)
    digest = hashlib.sha256(json.dumps(config, sort_keys=True).encode()).hexdigest()
    base = Recipe(location, "open_clip", path.parent.name, location, {"config": digest})
    return base, bool(config.get("model_cfg", {}).get("quick_gelu"))


def _plain(architecture: str) -> str:
    return architecture.removesuffix("-quickgelu")


def _renamed(logged: str, named: str, parent: str) -> Options:
    """The parent's preprocessing, if its tag is not listed under the new name, as with --force-quick-gelu.

    Models whose weights have the same shapes can differ in their heads, pooling or tokenizer. So only a config of the
    user's own may go by another model's name.
    """
    from open_clip import get_pretrained_cfg, list_models

    if _plain(logged) != _plain(named) and logged in list_models():
        raise InputError(f"params.txt says that this run was trained as {logged}. Use that in place of {named}.")
    return {} if get_pretrained_cfg(named, parent) else _unusual(get_pretrained_cfg(logged, parent))


def check_activation(weights: str, architecture: str, *, trained: bool) -> None:
    """The wrong activation loads without complaint and costs points of accuracy, so it is an error here."""
    if (built := "quickgelu" in architecture) != trained:
        right = f"{architecture}-quickgelu" if trained else _plain(architecture)
        raise InputError(
            f"QuickGELU mismatch: {weights} was trained {'with' if trained else 'without'} QuickGELU, "
            f"but {architecture} is built {'with' if built else 'without'} it. Use the architecture {right}."
        )


def timm_run(checkpoint: Path, architecture: str) -> tuple[Options, tuple[str, ...] | None]:
    """A timm checkpoint's options and class names, from the `args.yaml` and the `classes.txt` beside it."""
    log = checkpoint.with_name("args.yaml")
    logged = read_yaml(log) if log.is_file() else {}
    if not logged and "." not in architecture:
        _check_one_normalisation(checkpoint, architecture)
    trained = logged.get("model", architecture)
    if architecture not in (trained, trained.partition(".")[0]):
        raise InputError(f"{checkpoint} was trained as {trained} (see {log}). Use that in place of {architecture}.")
    arguments = dict(logged.get("model_kwargs") or {})
    arguments |= {name: logged[flag] for flag, name in _TIMM_ARGUMENTS.items() if logged.get(flag)}
    preprocessing = {key: logged[key] for key in _TIMM_PREPROCESSING if logged.get(key)}
    classes = read_classes(checkpoint.with_name(CLASS_LIST))
    if not classes and str(logged.get("class_map")).endswith(".txt"):
        classes = read_classes(Path(logged["class_map"]))
    return {"architecture": trained, "arguments": arguments, "preprocessing": preprocessing}, classes


def _check_one_normalisation(checkpoint: Path, architecture: str) -> None:
    import timm

    ways: dict[str, str] = {}
    for name in timm.list_pretrained(f"{architecture}.*"):
        config = timm.get_pretrained_cfg(name)
        ways.setdefault(f"mean {tuple(config.mean)}, std {tuple(config.std)}", name)
    if len(ways) > 1:
        raise InputError(
            f"{checkpoint} has no args.yaml beside it, and the published {architecture} models normalise images in "
            "different ways. Name the one that it was tuned from, or one like it:"
            + "".join(f"\n  timm:{name}/{checkpoint}  ({way})" for way, name in ways.items())
        )
