"""Progress bars that suit where they run: widgets in JupyterLab, text in a terminal, none in a log."""

import os
import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

if TYPE_CHECKING:
    from tqdm import tqdm


def headless() -> bool:
    """Whether the notebook is run by a program, such as papermill or nbval, with nobody at its controls."""
    return os.environ.get("VLMBOOK_HEADLESS", "0") not in ("", "0")


def progress(items: Iterable[object] | None = None, **options: object) -> "tqdm":
    """A tqdm bar, drawn once the work has taken two seconds. Under `make figures` it goes to the runner's terminal."""
    if not headless():
        from tqdm.auto import tqdm as for_people

        watched = "ipykernel" in sys.modules or sys.stderr.isatty()
        return for_people(items, disable=not watched, delay=2, leave=False, **options)

    from tqdm import tqdm

    terminal = _terminal()
    return tqdm(items, disable=not terminal, file=terminal, delay=2, leave=False, **options)


@cache
def _terminal() -> TextIO | None:
    try:
        return Path(os.environ["VLMBOOK_TERMINAL"]).open("w", encoding="utf-8")
    except (KeyError, OSError):
        return None
