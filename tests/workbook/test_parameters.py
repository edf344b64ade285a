"""Two rules for every notebook and public function: no parameter is ignored, and one string can stand for a list."""

import ast
import inspect
import json
import re
import textwrap

import pytest

from vlmbook import arena, composition, robustness
from vlmbook.data.files import bundled

NOTEBOOKS = sorted(bundled("notebooks").glob("*.ipynb"))
TAKES_TEXTS = re.compile(r"\b(Sequence|Iterable|Collection|list)\[(str|PathLike)\b")
GOES_THROUGH = {"list", "tuple", "set", "sorted", "len", "zip", "map", "enumerate", "join", "isin", "fromkeys"}


def taken_apart(node):
    """What this node would split into letters, if it were given a string."""
    match node:
        case ast.For(iter=whole) | ast.comprehension(iter=whole) | ast.Starred(value=whole):
            return [whole]
        case ast.Subscript(value=whole) | ast.Compare(ops=[ast.In() | ast.NotIn()], comparators=[whole]):
            return [whole]
        case ast.Call(func=ast.Name(id=called) | ast.Attribute(attr=called)) if called in GOES_THROUGH:
            return node.args
    return []


def names_in(expression):
    match expression:
        case ast.Name():
            return [expression]
        case ast.IfExp():
            return [*names_in(expression.body), *names_in(expression.orelse)]
        case ast.BoolOp():
            return [name for value in expression.values for name in names_in(value)]
    return []


def split_into_letters(code, parameters):
    """Those of the parameters that are taken apart before they are assigned again, as by `x = as_list(x)`."""
    nodes = list(ast.walk(ast.parse(code)))
    stored = [node for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)]
    checked = {name for name in parameters if f"isinstance({name}, " in code}
    apart = [name for node in nodes for whole in taken_apart(node) for name in names_in(whole)]
    raw = [name for name in apart if not any(new.id == name.id and new.lineno < name.lineno for new in stored)]
    return sorted({name.id for name in raw} & set(parameters) - checked)


def never_read(code, parameters):
    names = [node for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Name)]
    return sorted(set(parameters) - {name.id for name in names if isinstance(name.ctx, ast.Load)})


def test_the_checks_find_what_they_look_for():
    code = "b = as_list(b)\nfor x in a if b else []:\n    f(*b, c[0], ', '.join(d), e, x in g)"
    assert split_into_letters(code, "abcdeg") == ["a", "c", "d", "g"]
    assert never_read("h = a", "ah") == ["h"]


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_reads_every_parameter_and_takes_a_string_for_a_list(path):
    cells = ["".join(cell["source"]) for cell in json.loads(path.read_text())["cells"] if cell["cell_type"] == "code"]
    defaults, code = {}, "\n".join(cells[1:])
    exec(cells[0], {}, defaults)
    assert never_read(code, defaults) == []
    assert split_into_letters(code, [name for name, value in defaults.items() if isinstance(value, list)]) == []


@pytest.mark.parametrize("module", [robustness, arena, composition], ids=lambda module: module.__name__)
def test_a_function_reads_every_argument_and_takes_a_string_for_a_list(module):
    faults = {}
    for function in filter(inspect.isfunction, (getattr(module, name) for name in module.__all__)):
        code = textwrap.dedent(inspect.getsource(function))
        arguments = ast.parse(code).body[0].args
        types = {each.arg: ast.unparse(each.annotation) for each in arguments.args + arguments.kwonlyargs}
        lists = [name for name, kind in types.items() if TAKES_TEXTS.search(kind) and not kind.startswith("Mapping")]
        if found := never_read(code, types) + split_into_letters(code, lists):
            faults[function.__name__] = found
    assert faults == {}
