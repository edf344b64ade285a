"""From a spec, such as `siglip2-base` or `open_clip:ViT-B-32/epoch_9.pt`, to the exact weights that it names."""

import logging
import re
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from vlmbook import data
from vlmbook.data.files import bundled, existing_file, file_hash
from vlmbook.data.manifests import MODEL_REGISTRY, read_yaml
from vlmbook.errors import InputError, unknown
from vlmbook.models import hub, training_logs
from vlmbook.models.hub import OPEN_CLIP_CONFIG, holds_model, pretrained
from vlmbook.models.recipe import Options, Recipe, is_sharded, local_revision

_FORMS = (
    "A model is a registry name, open_clip:ARCH/TAG, open_clip:ARCH/CHECKPOINT, hf:REPO_OR_FOLDER, "
    "generative:REPO_OR_FOLDER, timm:NAME or timm:ARCH/CHECKPOINT."
)
_LOCAL_FORMS = ("hf:", "generative:", "timm:", "open_clip:local-dir:", "timm:[^/:]+/", "open_clip:[^/:]+/")

CHECKPOINTS = (".pt", ".pth", ".bin", ".ckpt", ".safetensors", ".tar")  # timm writes .pth.tar

_STEP = re.compile(r"(?<![a-z])(?:steps?|iter(?:ation)?s?|checkpoint)[=_ -]?(\d+)(?!\.?\d)(k(?![a-z]))?", re.I)
_EPOCH = re.compile(r"(?<![a-z])(?:epochs?|ep)([=_ -]?)(\d+)", re.I)
_NOT_A_COUNT = re.compile(r"\d+\.\d+|\de-\d+|-v\d+$")  # a metric, a learning rate, Lightning's version


@cache
def registry() -> dict[str, Options]:
    """The models that have a short name."""
    return read_yaml(bundled("data_manifests") / f"{MODEL_REGISTRY}.yml")


def split_name(spec: str) -> tuple[str | None, str]:
    """`mine=open_clip:...` calls a model "mine" in tables and figures."""
    named = re.fullmatch(r"([^=:]+)=(.+)", spec.strip())
    return (named[1].strip(), named[2].strip()) if named else (None, spec.strip())


def name_of(spec: str) -> str:
    """What a spec's model is called in tables and figures."""
    name, spec = split_name(spec)
    return name or re.sub(r"^(open_clip:(hf-hub:|local-dir:)?|hf:|generative:|timm:)", "", spec)


def is_spec(spec: str) -> bool:
    """Whether this has the form of a spec. No weights are looked for."""
    spec = split_name(spec)[1]
    return spec in registry() or bool(re.match(r"(open_clip|hf|generative|timm):.", spec))


def check_form(spec: str) -> None:
    if not is_spec(spec):
        raise InputError(f"{unknown('model', split_name(spec)[1], registry())} {_FORMS}")


def local_path(spec: str) -> Path | None:
    """The file or folder on this machine that a spec names, if any."""
    found = _split_local(spec)
    return found[1] if found else None


def absolute(spec: str) -> str:
    """A spec without its name, written so that it names the same weights from any folder."""
    found = _split_local(spec)
    return f"{found[0]}{found[1]}" if found else split_name(spec)[1]


def _split_local(spec: str) -> tuple[str, Path] | None:
    bare = split_name(spec)[1]
    for form in _LOCAL_FORMS:
        with suppress(OSError, ValueError, RuntimeError):  # text that can be no path
            if (parts := re.fullmatch(f"({form})(.+)", bare)) and (path := Path(parts[2]).expanduser()).exists():
                return parts[1], path.absolute()
    return None


def expand(spec: str) -> list[str]:
    """A training run's folder as a spec for each of its checkpoints, called "RUN step N". Other specs are as given.

    The forms are `open_clip:ARCH/FOLDER`, `timm:ARCH/FOLDER`, and `hf:FOLDER` with a subfolder for each checkpoint.
    """
    start, folder = _split_local(spec) or ("", None)
    if folder is None or not folder.is_dir() or is_sharded(folder):
        return [spec]
    if start.endswith("/"):  # open_clip's, timm's or Lightning's files, or FSDP's sharded folders
        found = (folder / "checkpoints" if (folder / "checkpoints").is_dir() else folder).glob("[!.]*")
        paths = sorted(path for path in found if is_sharded(path) or (path.suffix in CHECKPOINTS and path.is_file()))
    elif holds_model(folder) or not (paths := sorted(filter(holds_model, folder.glob("[!.]*/")))):
        return [spec]
    return [f"{name}={start}{path}" for name, path in _named(folder, paths, split_name(spec)[0]).items()]


def resolve(spec: str) -> Recipe:
    check_form(spec)
    name, spec = name_of(spec), split_name(spec)[1]
    scheme, _, rest = spec.partition(":")
    if spec in registry():
        recipe = _registered(spec, **registry()[spec])
    elif scheme == "timm":
        recipe = _timm(rest)
    elif scheme in ("hf", "generative"):
        recipe = pretrained(rest, family=None if scheme == "hf" else scheme)
    elif rest.startswith(("hf-hub:", "local-dir:")):
        recipe = pretrained(rest.partition(":")[2], family="open_clip")
    else:
        recipe = _open_clip(*rest.partition("/")[::2])
    return replace(recipe, name=name)


def candidates(spec: str) -> dict[str, str]:
    """If nothing says how an open_clip checkpoint was trained, a spec for each way that it may have been, described."""
    lone = re.fullmatch(r"open_clip:([^/:]+)/(.+)", split_name(spec)[1])
    if not (lone and (path := local_path(spec))):
        return {}
    parents = training_logs.possible_parents(path, lone[1])
    return {f"open_clip:{parent}/{lone[2]}": way for parent, way in parents.items()}


def _registered(
    name: str,
    source: str,
    repository: str | None = None,
    revision: str | None = None,
    dataset: str | None = None,
    matching_head: bool = False,
    about: str = "",
    **options: str | Options,
) -> Recipe:
    if dataset:
        [path] = data.fetch_all(dataset).values()
        return Recipe(name, "open_clip", file_hash(path), str(path), options, source)
    assert repository is not None
    if "architecture" in options:
        commit = hub.first_file(repository, [str(options.get("file", OPEN_CLIP_CONFIG))], revision).parent.name
        return Recipe(name, "open_clip", commit, repository, options, source)
    recipe = pretrained(repository, revision)
    return replace(recipe, name=name, source=source, matching_head=matching_head, options=recipe.options | options)


def _timm(model: str) -> Recipe:
    """A name or repository on the hub, a folder, or an architecture and a checkpoint."""
    architecture, _, weights = model.partition("/")
    path = Path(weights).expanduser()
    if (Path(model).expanduser() / "config.json").is_file():
        return pretrained(model, family="timm")
    if not (path.is_file() or path.suffix in CHECKPOINTS or "/" in weights):
        return pretrained(model if weights else f"timm/{model}", family="timm")
    path = existing_file(path).absolute()
    options, classes = training_logs.timm_run(path, architecture)
    return Recipe(model, "timm", file_hash(path), str(path), options, "supervised", classes=classes)


def _open_clip(architecture: str, weights: str) -> Recipe:
    name, path = f"{architecture}/{weights}", Path(weights).expanduser()
    if path.is_file() or (weights and is_sharded(path)):
        options, base = training_logs.open_clip_run(path, architecture)
        return Recipe(name, "open_clip", local_revision(path), str(path.absolute()), options, base=base)
    if not weights or "/" in weights or path.suffix or path.is_dir():
        found = f"{path} is not a file" if weights else f"open_clip:{architecture} names no weights"
        raise InputError(f"{found}. Write open_clip:ARCH/TAG or open_clip:ARCH/CHECKPOINT_FILE.")

    tag = training_logs.published(architecture, weights)
    training_logs.check_activation(name, architecture, trained=bool(tag.get("quick_gelu")))
    preprocessing = {key: tag[key] for key in training_logs.PREPROCESSING if key in tag}
    options = {"architecture": architecture, "preprocessing": preprocessing}
    if not tag.get("hf_hub"):
        from open_clip import download_pretrained

        with hub.reaching(name):
            path = Path(download_pretrained(tag))
        return Recipe(name, "open_clip", file_hash(path), str(path.absolute()), options)
    repository, _, file = tag["hf_hub"].rpartition("/")
    options |= {"file": file} if file else {}
    commit = hub.first_file(repository, [file or OPEN_CLIP_CONFIG]).parent.name
    return Recipe(name, "open_clip", commit, repository, options)


def _named(folder: Path, paths: list[Path], run: str | None) -> dict[str, Path]:
    """The checkpoints in order, each called "RUN step N", or "RUN epoch N" where Lightning gives no step."""
    run = run or re.sub(r"[=:]", "-", (folder.parent if folder.name == "checkpoints" else folder).name)
    stems = {path: path.stem if path.suffix in CHECKPOINTS else path.name for path in paths}
    counts = {path: _labelled(stem) for path, stem in stems.items()}
    counts |= _unlabelled({path: stem for path, stem in stems.items() if counts[path] is None})
    in_order: dict[tuple[str, int], Path] = {}
    for path, count in counts.items():
        if count is None:
            logging.getLogger("vlmbook").warning(f"{path} has no step in its name, so it is left out.")
        elif (other := in_order.setdefault(count, path)) != path:
            raise InputError(f"{other} and {path.name} have the same number. Move one away, or name each by its step.")
    if not in_order:
        raise InputError(f"{folder} holds no numbered checkpoint, such as epoch_1.pt. Name a checkpoint's file.")
    return {f"{run} {unit} {number}": path for (unit, number), path in sorted(in_order.items())}


def _labelled(stem: str) -> tuple[str, int] | None:
    if step := _STEP.search(stem):
        return "step", int(step[1]) * (1000 if step[2] else 1)
    if epoch := _EPOCH.search(stem):
        return "epoch" if epoch[1] == "=" else "step", int(epoch[2])
    return None


def _unlabelled(stems: dict[Path, str]) -> dict[Path, tuple[str, int]]:
    """Of the whole numbers in each name, the last that is not the same in all, as a seed or a model's size would be."""
    numbers = {path: re.findall(r"\d+", _NOT_A_COUNT.sub("", stem)) for path, stem in stems.items()}
    numbers = {path: found for path, found in numbers.items() if found}
    from_the_end = zip(*map(reversed, numbers.values()), strict=False)
    place = next((-index for index, column in enumerate(from_the_end, 1) if len(set(column)) > 1), -1)
    return {path: ("step", int(found[place])) for path, found in numbers.items()}
