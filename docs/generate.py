"""Writes the manual's generated pages: `make docs`. A test holds the committed ones to what this writes."""

import inspect
import re
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

PARTS = [
    "vlmbook",
    *(f"vlmbook.{part}" for part in ["robustness", "arena", "composition", "standard", "models", "stats", "data"]),
]
INTRODUCTION = """# API reference

Generated from the docstrings by `make docs`. `help(name)` shows the types as well."""


def api() -> str:
    """Every exported name, with its arguments and its docstring. One that two parts export stands under the first."""
    blocks, seen = [INTRODUCTION, " · ".join(f"[{part}](#{part.replace('.', '')})" for part in PARTS)], []
    for part in PARTS:
        module = import_module(part)
        blocks += [f"## {part}", _prose(inspect.getdoc(module) or "")]
        for name in sorted(module.__all__, key=str.casefold):
            if (thing := getattr(module, name)) not in seen:
                blocks += _entries(name, thing)
                seen.append(thing)
    return "\n\n".join(blocks) + "\n"


def _entries(name: str, thing: object) -> Iterator[str]:
    """A function, or a class and its public members. Constants are described where they are used."""
    if isinstance(thing, type):
        is_error = issubclass(thing, Exception)
        yield _entry(name if is_error else name + _arguments(thing), thing)
        for member, value in vars(thing).items():
            if not member.startswith("_") and getattr(value, "__doc__", None) and not is_error:
                yield from _member(f"{name}.{member}", getattr(thing, member))
    elif callable(thing):
        yield _entry(name + _arguments(thing), thing)


def _member(name: str, thing: object) -> Iterator[str]:
    if inspect.isroutine(thing) and callable(thing):
        yield _entry(name + _arguments(thing), thing)
    elif isinstance(thing, property):
        yield _entry(name, thing)


def _entry(heading: str, thing: object) -> str:
    return f"**`{heading}`**\\\n{_prose(inspect.getdoc(thing) or '')}"


def _arguments(function: object) -> str:
    """Names and defaults, without the types."""
    signature = inspect.signature(function)
    shown = []
    for parameter in signature.parameters.values():
        if parameter.name != "self" and not parameter.name.startswith("_"):
            shown.append(parameter.replace(annotation=parameter.empty))
    text = str(signature.replace(parameters=shown, return_annotation=signature.empty))
    return re.sub(r"<[^<>]*>", "...", text)  # a default's address in memory would differ on each run


def _prose(docstring: str) -> str:
    """Outside backticks, Markdown would take `<name>` for a tag."""
    pieces = docstring.split("`")
    pieces[::2] = [piece.replace("<", r"\<") for piece in pieces[::2]]
    return "`".join(pieces)


def pages() -> dict[str, str]:
    """Each generated page, by its file's name."""
    return {"api.md": api()}


if __name__ == "__main__":
    for file, text in pages().items():
        Path(__file__).with_name(file).write_text(text, encoding="utf-8")
