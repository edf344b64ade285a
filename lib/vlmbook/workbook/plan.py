"""Which notebooks a run holds and with which parameters. Every name is checked before anything runs."""

import ast
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from vlmbook.data.files import bundled, existing_file
from vlmbook.data.manifests import read_yaml
from vlmbook.errors import InputError, unknown
from vlmbook.models.specs import check_form, expand, is_spec, name_of

PROFILES = "figures.yml"


@dataclass(frozen=True)
class Step:
    path: Path
    title: str
    defaults: dict[str, ast.expr]
    parameters: dict[str, Any]

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def measures(self) -> bool:
        """The other notebooks read what these wrote, through their `results` parameter."""
        return "results" not in self.defaults


def notebooks_dir() -> Path:
    """The user's own copy of the notebooks if this folder has one, else those that ship with vlmbook."""
    return next(folder for folder in (Path("notebooks"), Path(), bundled("notebooks")) if (folder / PROFILES).is_file())


def plan(
    folder: Path,
    profile: str = "default",
    only: Sequence[str] = (),
    models: Sequence[str] = (),
    settings: Sequence[str] = (),
) -> list[Step]:
    """`only` holds the starts of notebooks' names. `settings` holds `NAME=VALUE` or `NOTEBOOK.NAME=VALUE`."""
    profiles = read_yaml(existing_file(folder / PROFILES))
    if profile not in profiles:
        raise unknown("profile", profile, profiles)
    notebooks = {path.stem: path for path in sorted(folder.glob("[!.]*.ipynb"))}
    listed = {str(name): parameters or {} for name, parameters in profiles[profile].items()}
    for name in listed.keys() - notebooks.keys():
        raise unknown(f"notebook in profile {profile!r} of {folder / PROFILES}:", name, notebooks)

    chosen = set() if only else set(listed)
    for start in only:
        start = start.removesuffix(".ipynb")
        matches = _starting(start, listed) or _starting(start, notebooks)
        if not matches:
            raise unknown("notebook", start, notebooks)
        chosen |= matches
    steps = [_step(notebooks[name], dict(listed.get(name, {}))) for name in sorted(chosen)]

    if models:
        steps = _for_models(steps, [each for spec in models for each in expand(spec)])
    for setting in settings:
        _apply(steps, setting)
    return steps


def _for_models(steps: list[Step], models: list[str]) -> list[Step]:
    """A report also takes the names of an arena's chat models, which there is no need to measure."""
    _assign(steps, "models", lambda _: models)
    measuring = [step for step in steps if step.measures and "models" in step.defaults]
    if len(measuring) == sum("models" in step.defaults for step in steps):
        for spec in models:
            check_form(spec)
    names = list(map(name_of, models))
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"Two models are called {repeated[0]!r}. Name each one: NAME=SPEC.")
    loadable = list(filter(is_spec, models))
    for step in measuring:
        step.parameters["models"] = loadable
    return [step for step in steps if loadable or step not in measuring]


def _starting(start: str, names: Any) -> set[str]:
    return {name for name in names if name.startswith(start)}


def _step(path: Path, parameters: dict[str, Any]) -> Step:
    try:
        cells = json.loads(path.read_bytes())["cells"]
        tagged = [cell for cell in cells if "parameters" in cell["metadata"].get("tags", ())]
        statements = ast.parse("\n".join("".join(cell["source"]) for cell in tagged)).body
    except (ValueError, KeyError, SyntaxError) as error:
        raise InputError(
            f"Cannot read the parameters of {path}: {error}. Open it in JupyterLab and mend it."
        ) from error
    defaults: dict[str, ast.expr] = {}
    for statement in statements:
        if isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value:
            target = statement.targets[0] if isinstance(statement, ast.Assign) else statement.target
            defaults[ast.unparse(target)] = statement.value
    for name in parameters.keys() - defaults.keys():
        raise unknown(f"parameter of {path.stem}:", name, defaults)
    heading = re.match(r"# +(.*)", "".join(cells[0]["source"])) if cells else None
    return Step(path, heading[1] if heading else path.stem, defaults, parameters)


def _apply(steps: list[Step], setting: str) -> None:
    target, equals, text = setting.partition("=")
    if not equals:
        raise InputError(f"The setting {setting!r} has no value. Write NAME=VALUE, in quotes if it holds a space.")
    start, _, name = target.strip().rpartition(".")
    _assign([step for step in steps if step.name.startswith(start)], name, lambda default: _value(text, default))


def _assign(steps: list[Step], name: str, value: Any) -> None:
    takers = [step for step in steps if name in step.defaults]
    if not takers:
        known = {known for step in steps for known in step.defaults}
        raise unknown(f"parameter of {', '.join(step.name for step in steps) or 'those notebooks'}:", name, known)
    for step in takers:
        step.parameters[name] = value(step.defaults[name])


def _value(text: str, default: ast.expr) -> Any:
    """Typed text as a parameter's value. The default says whether "007" is a name, and whether "a,b" is a list."""
    if text in ("None", "null"):
        return None
    if isinstance(default, ast.Constant) and isinstance(default.value, str):
        return text
    if isinstance(default, ast.List) and not text.startswith(("[", "{")):
        like = default.elts[0] if default.elts else ast.Constant("")
        return [_value(item, like) for item in split_list(text)]
    try:
        value = yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise InputError(f"Cannot read the value {text!r}. Write a number, a word, [a, list] or {{a: map}}.") from error
    if isinstance(default, ast.Constant) and default.value is None and str(value).lower() != text.lower():
        return value if text.startswith(("[", "{", '"')) else text  # 007, 1.10 and "no" are names
    if isinstance(value, bool | int | float) or text.startswith(("[", "{")):
        return value
    if isinstance(default, ast.Constant) and default.value is not None:  # a number or a switch
        try:
            return float(text)  # YAML does not read 1e-3
        except ValueError:
            raise InputError(f"{text!r} is not a value like the parameter's default, {default.value!r}.") from None
    return text


def split_list(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]
