"""A notebook's parameters as they are typed. They are saved with the results, so one that holds a key is refused."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path

import yaml

from vlmbook.errors import InputError

_LONG = r"(?=[\w.~+=-]*\d)[\w.~+=-]{16,}"  # `key = "instruction"` is no secret
_KEY = re.compile(
    rf"""://[^\s/"']+@                                                             # a URL's login
    | ://\S*[?&][\w-]*(?i:key|token|sig|signature|secret|password|auth|code|credential)=
    | (?i:api.?(key|token)|secret.?key|passw(or)?d|authorization)["']?\s*[=:]\s*["']?(?!null\b|None\b)\w
    | (?<![A-Za-z])(?i:key|token|secret|auth)["']?\s*[=:]\s*["']?{_LONG}
    | Bearer\ [\w.~+/=-]{{8,}}
    | (?<![\w/.-])(sk-(?=[\w-]*\d)[\w-]{{14,}}(?![\w./-]) | (hf|gsk|ghp)_[A-Za-z0-9]{{20,}} | AIza[\w-]{{30,}})""",
    re.VERBOSE,
)
_KEY_VARIABLE = re.compile(r"(^|_)(KEY|APIKEY|TOKEN|SECRET|PASSWORD)$", re.IGNORECASE)


def holds_key(text: str) -> bool:
    """Whether a text such as `name=value` holds a key: by its name, its shape, its place in a URL, or its value."""
    known = [value for name, value in os.environ.items() if _KEY_VARIABLE.search(name) and re.fullmatch(_LONG, value)]
    return bool(_KEY.search(text)) or any(key in text for key in known)


def refuse_key(text: str, where: str) -> None:
    if holds_key(text):
        raise InputError(
            f"{where} holds a key or a password, which would be saved with the results. Take it out, and set it in "
            "the environment: OPENAI_API_KEY for an endpoint, or HF_TOKEN for the hub."
        )


def notebook_parameters() -> dict[str, object]:
    """The plain values defined so far in the notebook, but for keys. Before any work, those are its parameters."""
    from IPython import get_ipython

    shell, found = get_ipython(), {}
    for name, value in shell.user_ns.items() if shell else ():
        if not name.startswith("_") and name not in shell.user_ns_hidden and name != "output_dir":
            with suppress(TypeError, ValueError):
                if not holds_key(f"{name}={(text := json.dumps(value, default=os.fspath))}"):
                    found[name] = json.loads(text)
    return found


def parse(text: str, default: object) -> object:
    """The value of a text typed after SET=. The default says whether "007" is a name, and whether "a,b" is a list."""
    is_prompt = isinstance(default, list) and not (text.endswith("}") and ":" in text)  # as in "{}, a photo"
    match default:
        case _ if text in ("None", "null"):
            return None
        case str():
            return text
        case _ if text.startswith("[" if is_prompt else ("[", "{")) and not existing(text):
            return _yaml(text)
        case bool() if _yaml(text) in (True, False):
            return bool(_yaml(text))
        case bool():
            raise InputError(f"{text!r} is not a value like the parameter's default. Write true or false.")
        case int() | float():
            for number in (int, float):
                with suppress(ValueError):
                    return number(text)
            raise InputError(f"{text!r} is not a value like the parameter's default, {default!r}.")
        case list() | tuple():
            return [parse(item, default[0] if default else "") for item in split_list(text)]
        case dict():
            raise InputError(f"{text!r} is not a map. Write {{name: value}}, in quotes.")
    return _anything(text)


def _anything(text: str) -> object:
    """With no default to go by, a number or a switch is one only if it is written as Python would print it."""
    if len(items := split_list(text)) > 1 and all(map(existing, items)):
        return items
    if text.startswith('"') or re.fullmatch(r"(?i:true|false)|-?(0|[1-9]\d*)(\.(0|\d*[1-9]))?", text):
        return _yaml(text)
    return text


def _yaml(text: str) -> object:
    try:
        return yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise InputError(f"Cannot read the value {text!r}. Write a number, a word, [a, list] or {{a: map}}.") from error


def split_list(text: str) -> list[str]:
    """The items between commas. The path of a file with a comma in its name stays whole."""
    if "," in text and existing(text):
        return [text]
    return [item.strip() for item in text.split(",") if item.strip()]


def existing(text: str) -> Path | None:
    """The file or folder that a text names, if it names one."""
    with suppress(OSError, ValueError, RuntimeError):  # a prompt is too long for a path, and "~5" is nobody's home
        if text.strip() and (path := Path(text).expanduser().absolute()).exists():
            return path
    return None
