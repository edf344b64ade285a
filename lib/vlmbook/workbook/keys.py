"""Keys come from the environment. Parameters are saved with the results, so one that holds a key is refused."""

import os
import re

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
