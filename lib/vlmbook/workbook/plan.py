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
from vlmbook.errors import InputError, unknown
from vlmbook.models import specs
from vlmbook.workbook.parameters import parse, refuse_key
from vlmbook.workbook.results import by_method, method_of

PROFILES = "figures.yml"
ZERO_SHOT, SHIFTS, REPORT, FAILURES = "10_zero_shot", "11_effective_robustness", "40_model_report", "41_where_it_fails"
RENEW = "If an earlier vlmbook made this copy of the notebooks, rename its folder and run `vlmbook init .` beside it."

Setting = tuple[str, str, str]  # the start of the notebooks' names, a parameter, and its value as it was typed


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
    if profile not in profiles:
        raise unknown("profile", profile, profiles)
    notebooks = {path.stem: path for path in sorted(folder.glob("[!.]*.ipynb"))}
    entries = {str(name): parameters for name, parameters in profiles[profile].items()}
    if strangers := entries.keys() - notebooks.keys():
        raise unknown(f"notebook in profile {profile!r} of {folder / PROFILES}:", min(strangers), notebooks)
    given = {name: profiles.get("report", {}).get(name) for name in (REPORT, FAILURES)} | entries

    def steps_of(names: Iterable[str]) -> list[Step]:
        return [_step(notebooks[name], dict(given.get(name) or {})) for name in sorted(notebooks.keys() & names)]

    chosen = {name for start in only for name in _starting(start, entries, notebooks)} or set(entries)
    steps, typed = steps_of(chosen), _settings(settings, has_models=bool(models))
    models = [each for text in models for each in _expand(text, known or {})]
    one_test_set = any(step.name == ZERO_SHOT and _has_one_test_set(step, typed) for step in steps)
    several = len({method_of(specs.name_of(spec)) for spec in models}) > 1
    if one_test_set:
        steps += steps_of({REPORT, FAILURES} - chosen)
    elif several and any(step.measures and "models" in step.defaults for step in steps):
        steps += steps_of({REPORT} - chosen)
    if models:
        steps = _with_models(steps, models, names_suffice=profile == "report")
    for start, name, text in typed:
        if not (named := [step for step in steps if step.name.startswith(start)]):
            raise unknown("notebook in this run:", start, [step.name for step in steps])
        for step in _takers(named, name):
            step.parameters[name] = parse(text, step.defaults[name])
    if one_test_set:  # it has no shift
        steps = [step for step in steps if step.name != SHIFTS or step.parameters.keys() & {"yours", "population"}]
    for step in steps:
        for name, value in step.values.items():
            refuse_key(f"{name}={value!r}", f"The parameter `{name}` of {step.name}")
    return sorted(steps, key=lambda step: (step.name in (REPORT, FAILURES), step.name))  # they read all the others


def _starting(start: str, in_profile: Iterable[str], notebooks: Iterable[str]) -> list[str]:
    for names in (in_profile, notebooks):
        if found := [name for name in names if name.startswith(start.removesuffix(".ipynb"))]:
            return found
    raise unknown("notebook", start, notebooks)


def _step(path: Path, parameters: dict[str, object]) -> Step:
    try:
        cells = json.loads(path.read_bytes())["cells"]
        tagged = [cell for cell in cells if "parameters" in cell["metadata"].get("tags", ())]
        statements = ast.parse("\n".join("".join(cell["source"]) for cell in tagged)).body
    except (SyntaxError, ValueError, KeyError) as error:
        raise InputError(f"Cannot read the parameters of {path}: {error}. Mend it in JupyterLab.") from error
    defaults: dict[str, object] = {}
    for statement in statements:
        if isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value:
            name = ast.unparse(statement.targets[0] if isinstance(statement, ast.Assign) else statement.target)
            defaults[name] = None
            with suppress(ValueError):  # it is computed
                defaults[name] = ast.literal_eval(statement.value)

    for name, value in parameters.items():
        if name not in defaults:
            raise InputError(f"{unknown(f'parameter of {path.stem}:', name, defaults)} {RENEW}")
        if isinstance(value, str) and isinstance(defaults[name], list):
            parameters[name] = [value]
    heading = re.match(r"# +(?:\d+[.:·] +)?(.*)", "".join(cells[0]["source"])) if cells else None
    return Step(path, heading[1] if heading else path.stem, defaults, parameters)


def _settings(settings: Sequence[str], *, has_models: bool) -> list[Setting]:
    """A setting for one notebook wins over one for all, so it comes later, in whichever order they were given."""
    texts: dict[tuple[str, str], str] = {}
    for setting in settings:
        target, equals, text = setting.partition("=")
        start, _, name = target.strip().rpartition(".")
        if not equals:
            raise InputError(f"The setting {setting!r} has no value. Write NAME=VALUE, in quotes if it holds a space.")
        if texts.setdefault((start, name), text) != text:
            raise InputError(f"{target} is set twice. Set it once; a list is written a,b.")
        if name == "output_dir":
            raise InputError("The runner sets output_dir itself. To write elsewhere, use OUTPUT=DIR or --output DIR.")
    if has_models and ("", "models") in texts:
        raise InputError("The models are given both by MODELS= and by SET=models=. Give them once.")
    return sorted(((start, name, text) for (start, name), text in texts.items()), key=lambda each: len(each[0]))


def _has_one_test_set(step: Step, settings: list[Setting]) -> bool:
    typed = [parse(text, []) for start, name, text in settings if name == "datasets" and step.name.startswith(start)]
    datasets = typed[-1] if typed else step.values.get("datasets")
    return isinstance(datasets, list | dict) and len(datasets) == 1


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


def _takers(steps: list[Step], name: str) -> list[Step]:
    if takers := [step for step in steps if name in step.defaults]:
        return takers
    known = {known for step in steps for known in step.defaults}
    raise unknown(f"parameter of {', '.join(step.name for step in steps) or 'those notebooks'}:", name, known)
