"""Text typed after SET= as a parameter's value. The parameter's default says what kind of value is meant."""

import yaml

from vlmbook.errors import InputError
from vlmbook.workbook.results import existing


def parse(text: str, default: object) -> object:
    """The default says whether "007" is a name, and whether "a,b" is a list."""
    if text in ("None", "null"):
        return None
    match default:
        case str():
            return text
        case bool():
            return _switch(text)
        case int() | float():
            return _number(text, default)
        case list() | tuple():
            return _list(text, default[0] if default else "")
        case dict():
            return _map(text, default)
    return _anything(text)


def split_list(text: str) -> list[str]:
    """The items between commas. The path of a file with a comma in its name stays whole."""
    if "," in text and existing(text):
        return [text]
    return [item.strip() for item in text.split(",") if item.strip()]


def _list(text: str, like: object) -> object:
    is_map = text.startswith("{") and text.endswith("}") and ":" in text  # and not a prompt, as in "{}, a photo"
    if is_map or (text.startswith("[") and not existing(text)):
        return _yaml(text)
    return [parse(item, like) for item in split_list(text)]


def _map(text: str, default: dict[object, object]) -> object:
    """A map of sizes, such as `{tri_he: 60}`, also takes bare names, each of which then stands for all there is."""
    if text.startswith(("{", "[")):
        return _yaml(text)
    if default and all(isinstance(size, int | None) for size in default.values()):
        return dict.fromkeys(split_list(text))
    raise InputError(f"{text!r} is not a map. Write {{name: value}}, in quotes.")


def _switch(text: str) -> bool:
    value = _yaml(text)
    if value not in (True, False):
        raise InputError(f"{text!r} is not a value like the parameter's default. Write true or false.")
    return bool(value)


def _number(text: str, default: float) -> object:
    value = _yaml(text)
    if isinstance(value, int | float | list | dict):
        return value
    try:
        return float(text)  # YAML does not read 1e-3
    except ValueError:
        raise InputError(f"{text!r} is not a value like the parameter's default, {default!r}.") from None


def _anything(text: str) -> object:
    """With no default to go by, a number or a switch is one only if it is written as Python would print it."""
    if text.startswith(("[", "{", '"')) and not existing(text):
        return _yaml(text)
    items = split_list(text)
    if len(items) > 1 and all(map(existing, items)):
        return items
    try:
        value = yaml.safe_load(text)
    except yaml.YAMLError:
        return text
    return value if isinstance(value, int | float) and str(value).lower() == text.lower() else text


def _yaml(text: str) -> object:
    try:
        return yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise InputError(f"Cannot read the value {text!r}. Write a number, a word, [a, list] or {{a: map}}.") from error
