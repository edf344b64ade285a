"""Which notebooks a run holds and with which parameters. Every name is checked before anything runs."""

import ast
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from vlmbook.data.files import bundled, existing_file
from vlmbook.data.manifests import read_yaml
from vlmbook.errors import InputError, listed, unknown
from vlmbook.models import specs
from vlmbook.workbook.keys import refuse_key
from vlmbook.workbook.results import by_method, existing, method_of
from vlmbook.workbook.settings import parse, split_list

PROFILES = "figures.yml"
ZERO_SHOT, SHIFTS, REPORT, FAILURES = "10_zero_shot", "11_effective_robustness", "40_model_report", "41_where_it_fails"


@dataclass
class Step:
    path: Path
    title: str
    defaults: dict[str, object]
    parameters: dict[str, object]

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def measures(self) -> bool:
        """The other notebooks read what these wrote, through their `results` parameter."""
        return "results" not in self.defaults

    @property
    def values(self) -> dict[str, object]:
        return self.defaults | self.parameters


def notebooks_dir() -> Path:
    """The user's own copy of the notebooks if this folder has one, else those that ship with vlmbook."""
    return next(folder for folder in (Path("notebooks"), Path(), bundled("notebooks")) if (folder / PROFILES).is_file())


def plan(
    folder: Path,
    profile: str = "default",
    only: Sequence[str] = (),
    models: Sequence[str] = (),
    settings: Sequence[str] = (),
    *,
    known: Mapping[str, str] | None = None,
) -> list[Step]:
    """`only` holds the starts of notebooks' names. `settings` holds `NAME=VALUE` or `NOTEBOOK.NAME=VALUE`.

    `known` gives the spec of each model that was measured before, so that `models` may name it alone.
    """
    profiles = read_yaml(existing_file(folder / PROFILES))
    if b"typical_seconds:" in (folder / PROFILES).read_bytes():  # only the first release's copies hold it
        raise InputError(
            f"The notebooks in {folder.resolve()} are an earlier version's, and call functions that are gone. Rename "
            f"that folder, run `vlmbook init {folder.resolve().parent}`, and carry over any changes that you made."
        )
    if profile not in profiles:
        raise unknown("profile", profile, profiles)
    notebooks = {path.stem: path for path in sorted(folder.glob("[!.]*.ipynb"))}
    entries = {str(name): parameters or {} for name, parameters in profiles[profile].items()}
    if strangers := entries.keys() - notebooks.keys():
        raise unknown(f"notebook in profile {profile!r} of {folder / PROFILES}:", min(strangers), notebooks)

    chosen = set() if only else set(entries)
    for start in (each.removesuffix(".ipynb") for each in only):
        if not (matches := _starting(start, entries) or _starting(start, notebooks)):
            raise unknown("notebook", start, notebooks)
        chosen |= matches

    def steps_of(names: Iterable[str]) -> list[Step]:
        given = {name: profiles.get("report", {}).get(name) or {} for name in (REPORT, FAILURES)} | entries
        return [_step(notebooks[name], dict(given.get(name, {}))) for name in sorted(names) if name in notebooks]

    steps, models = steps_of(chosen), [each for text in models for each in _expand(text, known or {})]
    one_test_set = _has_one_test_set(steps, settings)
    several = len({method_of(specs.name_of(spec)) for spec in models}) > 1
    if one_test_set:
        steps = steps_of(chosen | {REPORT, FAILURES})
    elif several and any(step.measures and "models" in step.defaults for step in steps):
        steps = steps_of(chosen | {REPORT})
    if models:
        steps = _with_models(steps, models, names_suffice=profile == "report")
    _apply(steps, settings, has_models=bool(models))
    if one_test_set:  # it has no shift
        steps = [step for step in steps if step.name != SHIFTS or step.parameters.keys() & {"yours", "population"}]
    for step in steps:
        for name, value in step.values.items():
            refuse_key(f"{name}={value!r}", f"The parameter `{name}` of {step.name}")
    return sorted(steps, key=lambda step: step.name in (REPORT, FAILURES))  # they read what all the others measured


def _has_one_test_set(steps: list[Step], settings: Sequence[str]) -> bool:
    for step in (step for step in steps if step.name == ZERO_SHOT):
        datasets = step.values.get("datasets")
        for target, _, text in sorted((each.partition("=") for each in settings), key=lambda parts: len(parts[0])):
            start, _, name = target.strip().rpartition(".")
            if name == "datasets" and ZERO_SHOT.startswith(start):
                datasets = parse(text, [])
        return isinstance(datasets, list | dict) and len(datasets) == 1
    return False


def _expand(text: str, known: Mapping[str, str]) -> list[str]:
    """A spec for each model that a text names: `mine=A+B` is two runs of one method, and a folder its checkpoints."""
    name, spec = specs.split_name(text)
    if not name and not specs.is_spec(spec) and spec in by_method(known):
        return [f"{each}={known[each]}" for each in known if method_of(each) == spec]
    runs = [run.strip() if specs.is_spec(run) else known.get(run.strip(), run) for run in spec.split("+")]
    if len(runs) == 1 or not specs.is_spec(runs[0]) or specs.local_path(spec):
        return specs.expand(text)
    if not name or not all(map(specs.is_spec, runs)):
        raise InputError(f"Cannot read {text!r}. Name the method, and give each run in full: mine=hf:seed1+hf:seed2.")
    if len(set(map(specs.absolute, runs))) < len(runs):
        raise InputError(f"{name} has the same run twice, which would hide the spread between runs. Give each once.")
    return [f"{name} (run {number})={run}" for number, run in enumerate(runs, 1)]


def _with_models(steps: list[Step], models: list[str], *, names_suffice: bool) -> list[Step]:
    """A report also takes the names of models that there is no need to measure, such as those of a public arena."""
    takers = _takers(steps, "models")
    for spec in models:
        if specs.split_name(spec)[0] or (any(step.measures for step in takers) and not names_suffice):
            specs.check_form(spec)
    names = list(map(specs.name_of, models))
    taken = names + list({method_of(name) for name in names if method_of(name) != name})
    if repeated := [name for name in taken if taken.count(name) > 1]:
        raise InputError(f"Two models are called {repeated[0]!r}. Name each one: NAME=SPEC.")
    loadable = list(filter(specs.is_spec, models))
    for step in takers:
        step.parameters["models"] = loadable if step.measures else models
    return steps if loadable else [step for step in takers if not step.measures]


def _starting(start: str, names: Iterable[str]) -> set[str]:
    return {name for name in names if name.startswith(start)}


def _step(path: Path, parameters: dict[str, object]) -> Step:
    try:
        cells = json.loads(path.read_bytes())["cells"]
        tagged = [cell for cell in cells if "parameters" in cell["metadata"].get("tags", ())]
        statements = ast.parse("\n".join("".join(cell["source"]) for cell in tagged)).body
    except SyntaxError as error:
        raise InputError(f"Line {error.lineno} of the parameters cell of {path} is not Python. Mend it.") from error
    except (ValueError, KeyError) as error:
        raise InputError(f"{path} is not a whole notebook. Restore it, or save it again in JupyterLab.") from error
    defaults: dict[str, object] = {}
    for statement in statements:
        if isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value:
            name = ast.unparse(statement.targets[0] if isinstance(statement, ast.Assign) else statement.target)
            defaults[name] = None
            with suppress(ValueError):  # it is computed
                defaults[name] = ast.literal_eval(statement.value)

    for name, value in parameters.items():
        if name not in defaults:
            raise unknown(f"parameter of {path.stem}:", name, defaults)
        if isinstance(value, str) and isinstance(defaults[name], list):
            parameters[name] = [value]
    heading = re.match(r"# +(?:\d+[.:·] +)?(.*)", "".join(cells[0]["source"])) if cells else None
    return Step(path, heading[1] if heading else path.stem, defaults, parameters)


def _apply(steps: list[Step], settings: Sequence[str], *, has_models: bool) -> None:
    """A setting for one notebook wins over one for all, in whichever order they are given."""
    texts: dict[tuple[str, str], str] = {}
    for setting in settings:
        target, equals, text = setting.partition("=")
        if not equals:
            raise InputError(f"The setting {setting!r} has no value. Write NAME=VALUE, in quotes if it holds a space.")
        start, _, name = target.strip().rpartition(".")
        if texts.setdefault((start, name), text) != text:
            raise InputError(f"{target} is set twice. Set it once; a list is written a,b.")
    if has_models and ("", "models") in texts:
        raise InputError("The models are given both by MODELS= and by SET=models=. Give them once.")

    for (start, name), text in sorted(texts.items(), key=lambda item: len(item[0][0])):
        if name == "output_dir":
            raise InputError("The runner sets output_dir itself. To write elsewhere, use OUTPUT=DIR or --output DIR.")
        if not (named := [step for step in steps if step.name.startswith(start)]):
            raise unknown("notebook in this run:", start, [step.name for step in steps])
        for step in _in_one_meaning(_takers(named, name), name, text):
            step.parameters[name] = parse(text, step.defaults[name])


def _takers(steps: list[Step], name: str) -> list[Step]:
    if takers := [step for step in steps if name in step.defaults]:
        return takers
    known = {known for step in steps for known in step.defaults}
    raise unknown(f"parameter of {', '.join(step.name for step in steps) or 'those notebooks'}:", name, known)


def _in_one_meaning(takers: list[Step], name: str, text: str) -> list[Step]:
    """`datasets` is a list of test sets in one notebook, and a map of graphs in another. Folders are test sets."""
    lists = [step for step in takers if isinstance(step.defaults[name], list)]
    maps = [step for step in takers if isinstance(step.defaults[name], dict)]
    if not (lists and maps):
        return takers
    paths = [existing(item) or existing(item.partition("=")[2]) for item in split_list(text)]
    if paths and all(path and path.is_dir() for path in paths):
        return lists
    first, second = ([step.name for step in steps] for steps in (lists, maps))
    raise InputError(
        f"{name} means one thing in {listed(first, quote=False)} and another in {listed(second, quote=False)}. "
        f"Say which: write {first[0][0]}.{name}= or {second[0][0]}.{name}=, or run one study with ONLY=."
    )
